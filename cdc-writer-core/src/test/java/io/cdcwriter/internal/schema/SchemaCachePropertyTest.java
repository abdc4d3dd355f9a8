package io.cdcwriter.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class SchemaCachePropertyTest {
  private static final TableName TABLE = new TableName("d", "t");

  private final Set<String> serverColumns = new TreeSet<>();
  private final AtomicInteger reads = new AtomicInteger();

  private Schema load(TableName name) {
    reads.incrementAndGet();
    String create =
        serverColumns.stream()
            .map(column -> ", `" + column + "` Int8")
            .collect(Collectors.joining("", "CREATE TABLE d.t (`id` Int8", ")"));
    Definition table =
        DefinitionParser.parse(
            new Row(
                List.of(
                    "d", "t", "uuid", create, "Null", "Null", "", "", "", "", List.of(),
                    List.of())),
            new ServerTypes("26.1"));
    TableLocation place = TableLocation.local(name);
    return new Schema(
        0,
        new Target(place, table, 0, 0, null, List.of()),
        ZoneOffset.UTC,
        "26.1",
        Map.of(place, Set.of(create)));
  }

  /**
   * Uses the cache as a table's worker does: a re-read per unproven field, and one per fence miss.
   */
  @Property(seed = "5", tries = 300)
  void noColumnIsLostAndReadsAreBounded(
      @ForAll @Size(max = 200) List<@IntRange(max = 39) Integer> steps) {
    serverColumns.clear();
    reads.set(0);
    SchemaCache cache = new SchemaCache(this::load);
    cache.get(TABLE);
    int allowedReads = 1;
    Set<String> provenInModel = new HashSet<>();
    Set<String> cachedInModel = new HashSet<>();
    for (int step : steps) {
      String column = "c" + step % 4;
      if (step < 4) {
        if (!serverColumns.remove(column)) {
          serverColumns.add(column);
        }
        continue;
      }
      boolean stale = !cachedInModel.equals(serverColumns);
      boolean isFence = step < 8;
      boolean unproven =
          !isFence && !cachedInModel.contains(column) && !provenInModel.contains(column);
      if (unproven || (isFence && stale)) {
        allowedReads++;
        cachedInModel = new HashSet<>(serverColumns);
        provenInModel = stale ? new HashSet<>() : provenInModel;
        provenInModel.add(isFence ? "" : column);
      }
      List<String> field = List.of(step % 8 < 4 ? column : column.toUpperCase(Locale.ROOT));
      Schema schema = cache.get(TABLE);
      if (isFence && stale) {
        schema = cache.reload(TABLE);
      } else if (!isFence
          && !schema.columns().containsKey(column)
          && !cache.isProven(schema, field)) {
        schema = cache.reload(TABLE);
        cache.prove(schema, field);
      }
      if (isFence || unproven) {
        assertThat(schema.columns().keySet())
            .containsAll(serverColumns)
            .hasSize(serverColumns.size() + 1);
      }
      assertThat(reads).hasValue(allowedReads);
    }
  }

  @Example
  void theVersionRisesOnlyWithAChange() {
    SchemaCache cache = new SchemaCache(this::load);
    Schema first = cache.get(TABLE);
    assertThat(cache.reload(TABLE)).isSameAs(first);

    serverColumns.add("a");
    assertThat(cache.reload(TABLE).version()).isGreaterThan(first.version());
  }

  @Example
  void concurrentMissesCauseOneLoad() {
    SchemaCache cache = new SchemaCache(this::load);
    List<CompletableFuture<Schema>> misses =
        IntStream.range(0, 16)
            .mapToObj(
                i ->
                    CompletableFuture.supplyAsync(
                        () -> cache.get(TABLE), task -> new Thread(task).start()))
            .toList();

    assertThat(misses.stream().map(CompletableFuture::join).distinct()).hasSize(1);
    assertThat(reads).hasValue(1);
  }

  @Example
  void aFailedOrForgottenLoadIsNotRemembered() {
    SchemaCache cache = new SchemaCache(name -> reads.getAndIncrement() == 0 ? fail() : load(name));
    assertThatThrownBy(() -> cache.get(TABLE)).hasMessage("unreachable");
    assertThat(cache.get(TABLE).columns()).containsOnlyKeys("id");

    serverColumns.add("a");
    cache.forget(TABLE);
    assertThat(cache.get(TABLE).columns()).containsOnlyKeys("id", "a");
  }

  private static Schema fail() {
    throw new IllegalStateException("unreachable");
  }
}
