package io.cdcwriter.internal.codec.column;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.internal.codec.column.Samples.Sample;
import io.cdcwriter.internal.codec.column.Samples.TypeSampler;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;
import net.jqwik.api.lifecycle.AfterProperty;

/** After a lost reply the writer seeks its rows by value, and stops if it misses any. */
@Tag("lts")
class RetriedValuesPropertyTest {
  private final Server server = new Server();

  @AfterProperty
  void dropDatabase() {
    server.close();
  }

  @Property(tries = 40, seed = "1")
  void rowsOfAnyTypeAreFoundInAMergedPart(@ForAll Random random) {
    TypeSampler type = new NestedSamples(random).any(random.nextInt(4));
    assertStoredOnce(
        type.text(), Stream.generate(type.samples()).limit(20).map(Sample::value).toList(), "");
  }

  @Example
  void soAreValuesThatAPartMayLayOutAnew() {
    List<Object> zeros = new ArrayList<>(Collections.nCopies(200, 0.0));
    zeros.addAll(List.of(-0.0, Double.NaN));
    assertStoredOnce("Float64", zeros, "");
    assertStoredOnce("Dynamic(max_types=1)", List.of(1, "a", 0.5, List.of(1), true), "");
    List<Object> documents =
        List.of("{\"z\":1,\"a\":{\"b\":[{\"y\":1,\"x\":\"s\"}]}}", "{\"q\":1.0,\"z\":\"t\"}", "{}");
    assertStoredOnce("JSON(max_dynamic_paths=1)", documents, "");
    assertStoredOnce("Array(JSON)", List.of(documents), "");
    Map<String, Object> wide = new HashMap<>();
    Stream.iterate(0, i -> i + 1).limit(200).forEach(i -> wide.put("k" + i, i));
    String buckets =
        Server.isAtLeast("26.11") ? ", map_serialization_version = 'with_buckets'" : "";
    assertStoredOnce("Map(String, Int64)", List.of(wide), buckets);
  }

  private void assertStoredOnce(String type, List<Object> values, String settings) {
    if (!Server.has(type)) {
      return;
    }
    server.create(
        type,
        "MergeTree ORDER BY n"
            + " SETTINGS non_replicated_deduplication_window = 100, min_bytes_for_wide_part = 0"
            + settings);
    try (FaultProxy proxy = FaultProxy.to(server.db.url());
        CdcWriter cdc =
            ClickHouseCdc.builder()
                .url(proxy.url())
                .credentials(server.db.user(), server.db.password())
                .linger(Duration.ofHours(1))
                .backoff(Duration.ofMillis(1), Duration.ofMillis(1))
                .build()) {
      proxy.once(
          FaultProxy.inserts(),
          exchange -> {
            exchange.forward(exchange.request());
            server.db.execute("OPTIMIZE TABLE t FINAL");
          });
      List<Integer> statuses = new CopyOnWriteArrayList<>();
      proxy.always(
          FaultProxy.parameterIs("log_comment", "cdc-writer look-up"),
          Fault.rewriteReply(
              reply -> {
                statuses.add(reply.status());
                return reply;
              }));
      TableWriter table = cdc.table(server.db.table("t"));
      for (int n = 0; n < values.size(); n++) {
        Map<String, Object> row = new HashMap<>(Map.of("n", n));
        row.put("v", values.get(n));
        table.write(Change.upsert(row));
      }
      assertThatCode(cdc::flush).as(type).doesNotThrowAnyException();
      assertThat(statuses).as("the look-up of %s", type).containsExactly(200);
    }
    assertThat(server.print("n"))
        .as(type)
        .isEqualTo(IntStream.range(0, values.size()).mapToObj(String::valueOf).toList());
  }
}
