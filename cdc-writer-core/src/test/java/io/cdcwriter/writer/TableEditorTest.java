package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.clickhouse.CdcMeters;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Request;
import io.cdcwriter.testkit.Requires;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("lts")
class TableEditorTest extends WriterTestBase {
  private static final List<Field> WIDE_KEY = List.of(new Field("id", "Int64"));

  private TableEditor editor(CdcWriter cdc) {
    return cdc.editor(t(), options -> {});
  }

  private void create(String columns) {
    db.execute(
        "CREATE TABLE t (id Int32, %s, _v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) ORDER BY id"
            .formatted(columns));
  }

  private List<String> tables() {
    return select(
        "SELECT replaceRegexpOne(name, '_[0-9]{8}', '') FROM system.tables WHERE database = currentDatabase() AND name NOT LIKE '%_writer_state%' AND name NOT LIKE '%_receipts' ORDER BY name");
  }

  private record Cast(String from, String value, String to, String shown) {}

  private void assertCasts(boolean inKey, Cast... casts) {
    List<String> columns = new ArrayList<>();
    List<Field> fields = new ArrayList<>();
    for (Cast cast : casts) {
      columns.add("c" + fields.size() + " " + cast.from);
      fields.add(new Field("c" + fields.size(), cast.to));
    }
    String names = String.join(", ", fields.stream().map(Field::name).toList());
    db.execute(
        "CREATE TABLE t (%s) ENGINE = MergeTree ORDER BY (%s) SETTINGS allow_nullable_key = 1 COMMENT 'Created by cdc-writer'"
            .formatted(String.join(", ", columns), inKey ? names : ""),
        "INSERT INTO t SELECT " + String.join(", ", Stream.of(casts).map(Cast::value).toList()));
    TableEditor editor = editor(writer());
    editor.changeTypes(fields);
    editor.changeTypes(fields);
    assertThat(db.value("SELECT " + names + " FROM t FORMAT TSVRaw").split("\t"))
        .containsExactly(Stream.of(casts).map(Cast::shown).toArray(String[]::new));
  }

  private static final Cast[] EXACT = {
    new Cast("Int32", "-5", "Int64", "-5"),
    new Cast("Int64", "9007199254740995", "Float64", "9007199254740996"),
    new Cast("UInt64", "18446744073709551615", "Float64", "18446744073709552000"),
    new Cast("Int64", "-9223372036854775807", "Decimal(30, 2)", "-9223372036854775807"),
    new Cast("Int16", "-7", "String", "-7"),
    new Cast("Float32", "0.1", "Float64", "0.10000000149011612"),
    new Cast("Bool", "true", "Int16", "1"),
    new Cast("Decimal(8, 2)", "'19.99'", "Decimal(20, 6)", "19.99"),
    new Cast("Decimal(8, 2)", "'19.90'", "String", "19.90"),
    new Cast("Decimal(70, 30)", "'-0.5'", "String", "-0.5" + "0".repeat(29)),
    new Cast("Decimal(8, 0)", "'100'", "String", "100"),
    new Cast("Decimal(30, 20)", "'0.3'", "Float64", "0.3"),
    new Cast("Date32", "'1965-03-04'", "DateTime64(6, 'UTC')", "1965-03-04 00:00:00.000000"),
    new Cast("Date32", "'2299-12-31'", "DateTime64(3, 'UTC')", "2299-12-31 00:00:00.000"),
    new Cast(
        "DateTime64(3, 'UTC')",
        "'1965-03-04 01:02:03.456'",
        "DateTime64(9, 'UTC')",
        "1965-03-04 01:02:03.456000000"),
    new Cast(
        "UUID",
        "'00000000-0000-0000-0000-00000000000a'",
        "String",
        "00000000-0000-0000-0000-00000000000a"),
    new Cast("Nullable(Date32)", "NULL", "DateTime64(6, 'UTC')", "\\N"),
    new Cast("Nullable(Int64)", "NULL", "Float64", "\\N"),
    new Cast("Nullable(Decimal(8, 2))", "NULL", "String", "\\N"),
    new Cast(
        "Array(Nullable(Decimal(8, 2)))",
        "['1.50', NULL]",
        "Array(Nullable(String))",
        "['1.50',NULL]"),
    new Cast(
        "Array(Array(Date32))",
        "[['1965-03-04'], []]",
        "Array(Array(DateTime64(3, 'UTC')))",
        "[['1965-03-04 00:00:00.000'],[]]"),
  };

  @Test
  void castsKeysExactly() {
    assertCasts(true, EXACT);
    assertThat(tables()).containsExactly("t", "t_before");
  }

  @Test
  void castsInPlaceWhereTheServerIsExact() {
    String flagged = "Tuple(is_not_null Bool, value Array(Nullable(Int32)))";
    assertCasts(
        false,
        Stream.concat(
                Stream.of(EXACT).limit(8),
                Stream.of(
                    new Cast("Int8", "0", "Nullable(Int8)", "0"),
                    new Cast("LowCardinality(String)", "'a'", "Nullable(Date32)", "a"),
                    new Cast(
                        "DateTime64(3, 'UTC')",
                        "'1965-03-04 01:02:03.456'",
                        "DateTime64(6, 'UTC')",
                        "1965-03-04 01:02:03.456000"),
                    new Cast(
                        flagged,
                        "(true, [1, NULL])",
                        "Variant(Array(Nullable(Int64)))",
                        "(true,[1,NULL])"),
                    new Cast("Array(Int32)", "[1]", "Array(Nullable(String))", "['1']")))
            .toArray(Cast[]::new));
    assertThat(tables()).containsExactly("t");
  }

  @Test
  void castsNullableArraysInEachFormAndTimes() {
    String flagged = "Tuple(is_not_null Bool, value Array(Nullable(Decimal(5, 2))))";
    String texts = "Variant(Array(Nullable(String)))";
    List<Cast> casts = new ArrayList<>();
    casts.add(new Cast(flagged, "(true, ['1.50', NULL])", texts, "(true,['1.50',NULL])"));
    casts.add(new Cast(flagged, "(false, [])", texts, "(false,[])"));
    if (db.server().isAtLeast("26.11")) {
      String ints = "Variant(Array(Nullable(Int32)))";
      casts.add(new Cast(ints, "[1, NULL]::Array(Nullable(Int32))", texts, "['1',NULL]"));
      casts.add(new Cast(ints, "[]::Array(Nullable(Int32))", texts, "[]"));
      casts.add(new Cast(ints, "NULL", "Variant(Array(Nullable(Int64)))", "\\N"));
      casts.add(
          new Cast("Nullable(Time64(3))", "'-838:59:58.123'", "Time64(9)", "-838:59:58.123000000"));
    }
    assertCasts(false, casts.toArray(Cast[]::new));
  }

  @Test
  void rowsThatAreOlderThanAColumnKeepItsValue() {
    create("s String");
    db.execute(
        "ALTER TABLE t MODIFY SETTING min_bytes_for_wide_part = 0",
        "INSERT INTO t (id) VALUES (1)",
        "ALTER TABLE t ADD COLUMN f Float32 DEFAULT '0.1', ADD COLUMN b Bool DEFAULT 'true', ADD COLUMN n Int8, ADD COLUMN d Decimal(5, 2) DEFAULT '19.9'");
    TableEditor editor = editor(writer());
    editor.changeTypes(List.of(new Field("f", "Float64"), new Field("b", "Int16")));
    assertThat(finalRows("f, b")).containsExactly("0.10000000149011612 1");
    editor.changeTypes(List.of(new Field("n", "Nullable(Int8)")));
    editor.changeTypes(List.of(new Field("d", "String")));
    db.execute("INSERT INTO t (id, n) VALUES (2, 2)");
    assertThat(finalRows("n, d")).containsExactly("0 19.90", "2 19.90");
  }

  @Test
  void leavesWhatNeedsNoChangeAndItsWriterOpen() {
    createVersioned("s String, f Float64, x Int8", "ORDER BY (id, s)");
    CdcWriter cdc = writer();
    TableWriter table = cdc.table(t());
    proxy.forgetRequests();
    cdc.editor(t(), t -> t.exclude("x"))
        .changeTypes(
            List.of(
                new Field("ID", "Int64"),
                new Field("s", "Date32"),
                new Field("f", "Decimal(9, 2)"),
                new Field("x", "Int64"),
                new Field("missing", "Int8")));
    assertThat(proxy.requests()).hasSizeLessThan(4);
    assertThat(cdc.table(t())).isSameAs(table);
  }

  @Test
  @Requires({Feature.INSERTER_USER, Feature.CLUSTER_ONE})
  void refusesBeforeAnyDamage() {
    db.execute(
        "CREATE TABLE t (id Int32, n Int32, f Float64, at DateTime64(3, 'UTC')) ENGINE = ReplacingMergeTree ORDER BY cityHash64(id)",
        "INSERT INTO t VALUES (1, 1, 1, '2299-01-01 00:00:00')",
        "CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT n + 1 AS m FROM t");
    TableEditor editor = editor(writer());
    List<Field> wider = List.of(new Field("n", "Int64"));
    assertStops("hash", () -> editor.changeTypes(WIDE_KEY));
    assertStops("in a view", () -> editor.changeTypes(List.of(new Field("n", "String"))));
    assertStops("no exact cast", () -> editor.changeTypes(List.of(new Field("f", "String"))));
    assertStops(
        "does not fit", () -> editor.changeTypes(List.of(new Field("at", "DateTime64(9, 'UTC')"))));
    assertStops("view", () -> editor.renameColumn("n", "o"));
    assertStops("Drop the view", () -> editor.renameTo("u"));
    assertStops("neverWiden", () -> writer().editor(t(), t -> t.neverWiden()).changeTypes(wider));
    assertStops(
        "MODIFY COLUMN `n` Int64",
        () -> editor(open(builder().allowDdl(false))).changeTypes(wider));
    assertStops(
        ".* TO <user>", () -> editor(open(builder().credentials("inserter", "pw"))).copyTo("u"));
    db.execute("CREATE TABLE d AS t ENGINE = Distributed(one, currentDatabase(), t)");
    assertStops(
        "on every shard", () -> writer().editor(db.table("d"), t -> {}).renameColumn("f", "g"));
    assertThat(tables()).noneMatch(name -> name.matches("_cdc.*|t_.*|u"));
  }

  private static void assertStops(String reason, Runnable call) {
    assertThatThrownBy(call::run)
        .isInstanceOf(TableStoppedException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void closesOnlyItsOwnWriterAndThrowsOnlyItsOwnStop() {
    create("s String");
    db.execute("CREATE TABLE u AS t");
    CdcWriter cdc = writer();
    Offsets<Integer> offsets = cdc.offsets();
    SimpleMeterRegistry registry = new SimpleMeterRegistry();
    cdc.table(t()).write(upsert(1, "id", 1, "s", "a"));
    offsets.mark(1);
    cdc.table(db.table("u")).write(upsert(1, "id", "bad"));
    try (CdcMeters meters = new CdcMeters(cdc)) {
      meters.bindTo(registry);
      assertStops("was refused", () -> cdc.editor(db.table("u"), t -> {}).changeTypes(WIDE_KEY));
      editor(cdc).renameColumn("s", "r");
      await("its meters to go", () -> registry.find("cdc.writer.rows").meters().size() == 1);
    }
    assertThat(offsets.safe()).contains(1);
    assertThat(cdc.stats().tables()).containsOnlyKeys(db.table("u"));
    assertThat(cdc.table(t(), t -> t.immutable("r"))).isNotNull();
  }

  private static Predicate<Request> exchange() {
    return FaultProxy.sqlContains("EXCHANGE TABLES");
  }

  @Test
  void takesOverWhatOthersWriteDuringARebuild() {
    create("s String");
    db.execute(
        "CREATE TABLE log (s String) ENGINE = MergeTree ORDER BY s" + WINDOW,
        "CREATE MATERIALIZED VIEW logs TO log AS SELECT s FROM t WHERE NOT _del",
        "SYSTEM STOP MERGES t",
        "INSERT INTO t VALUES (1, 'cut', 1, 0), (2, 'b', 6, 0), (3, '', 6, 1)",
        "INSERT INTO t VALUES (3, 'tie', 6, 0)");
    CdcWriter other = open(builder().url(db.url()));
    SourceSchema grown = new SourceSchema(List.of(new Field("x", "Nullable(Int8)")), List.of());
    proxy.once(
        exchange(),
        Fault.runBefore(
            () ->
                write(
                    other,
                    Change.truncate(5),
                    Change.delete(7, row("id", 2)),
                    upsert(8, "id", 4, "s", "late", "x", 1).withSchema(grown))));

    editor(writer()).changeTypes(WIDE_KEY);

    write(other, upsert(2, "id", 5, "s", "early"), upsert(9, "id", 1L << 40, "s", "big"));
    assertThat(finalRows("s, x")).containsExactly("big \\N", "late 1", "tie \\N");
    assertThat(rows("s", "log")).containsExactly("b", "big", "cut", "late", "tie");
    assertThat(tables()).containsExactly("log", "logs", "t", "t_before");
  }

  @Test
  void waitsForAMutationAndForAnInsertThatIsUnderWay() {
    create("s String");
    db.execute("INSERT INTO t VALUES (1, 'a', 1, 0)");
    List<CompletableFuture<Void>> slow = new ArrayList<>();
    proxy.once(
        FaultProxy.sqlContains("CREATE TABLE"),
        Fault.runAfter(
            () ->
                proxy.once(
                    FaultProxy.sqlContains(" FINAL"),
                    Fault.runAfter(
                        () -> db.execute("ALTER TABLE t UPDATE s = 'mutated' WHERE 1")))));
    proxy.once(
        exchange(),
        Fault.runBefore(
            () -> {
              slow.add(
                  CompletableFuture.runAsync(
                      () -> db.execute("INSERT INTO t SELECT 2, 'slow', 2, sleep(1)")));
              await(
                  "the insert",
                  () ->
                      !db.rows(
                                  "SELECT 1 FROM system.processes WHERE query_kind = 'Insert' AND current_database = currentDatabase() AND elapsed > 0.1")
                              .isEmpty()
                          || slow.get(0).isDone());
            }));

    editor(writer()).changeTypes(WIDE_KEY);

    slow.get(0).join();
    assertThat(finalRows("s")).containsExactly("mutated", "slow");
  }

  /** Each run gets one statement further, and then hears nothing more from the server. */
  @Test
  void aCrashAfterAnyStatementLosesAndDoublesNoRow() {
    Predicate<Request> changes =
        request -> request.sql().matches("(?s)(CREATE|INSERT|EXCHANGE|ALTER|DROP|RENAME) .*");
    for (int step = 1; ; step++) {
      String name = "t" + step;
      db.execute(
          "CREATE TABLE " + name + " (id Int32) ENGINE = MergeTree ORDER BY id",
          "INSERT INTO " + name + " VALUES (1), (1)");
      AtomicInteger done = new AtomicInteger();
      int last = step;
      Runnable late = () -> db.execute("INSERT INTO " + name + " VALUES (1), (2)");

      proxy.always(request -> done.get() == last, Fault.reset());
      proxy.always(
          changes,
          Fault.runAfter(
              () -> {
                if (done.incrementAndGet() == 2) {
                  late.run();
                }
              }));
      TableEditor dying =
          open(builder().retryFor(Duration.ofMillis(1))).editor(db.table(name), t -> {});
      Throwable death = catchThrowable(() -> dying.renameColumn("id", "k"));
      proxy.heal();
      if (step < 2) {
        late.run();
      }
      writer().editor(db.table(name), t -> {}).renameColumn("id", "k");

      assertThat(rows("k", name)).as(name).containsExactly("1", "1", "1", "2");
      if (death == null) {
        break;
      }
      assertThat(((CdcException) death).isRetriable()).as(death.toString()).isTrue();
    }
    assertThat(tables()).noneMatch(name -> name.startsWith("_cdc"));
  }

  @Test
  void aProcessThatIsOvertakenUndoesNothing() {
    create("s String");
    db.execute("INSERT INTO t VALUES (1, 'a', 1, 0)");
    CdcWriter other = open(builder().url(db.url()));
    proxy.once(
        exchange(),
        Fault.runBefore(
            () -> {
              editor(other).changeTypes(WIDE_KEY);
              editor(other).renameColumn("s", "r");
              write(other, upsert(2, "id", 1L << 40, "r", "b"));
            }));
    editor(writer()).changeTypes(WIDE_KEY);
    assertThat(finalRows("id, r")).containsExactly("1 a", "1099511627776 b");
    assertThat(tables()).containsExactly("t", "t_before");
  }

  @Test
  void copiesEachRowOfAnAppendOnlyTableOnceAndWidensForIt() {
    db.execute(
        "CREATE TABLE t (n Int8) ENGINE = MergeTree ORDER BY ()",
        "CREATE TABLE u (n Nullable(Int32)) ENGINE = MergeTree ORDER BY ()",
        "INSERT INTO u VALUES (1), (1), (300), (NULL)");
    CdcWriter other = open(builder().url(db.url()));
    proxy.once(
        FaultProxy.sqlContains("INSERT INTO `" + db.name() + "`.`t`"),
        Fault.runBefore(() -> editor(other).copyFrom("u", Version.of(0))));
    editor(writer()).copyFrom("u", Version.of(0));
    assertThat(rows("n", "t")).containsExactly("1", "1", "300", "\\N");
    assertThat(tables()).containsExactly("t", "u");
  }

  @Test
  void rebuildsUnderTheSameDefinitionWithTombstonesTruncateAndViews() {
    db.execute(
        """
        CREATE TABLE t (id Int32 COMMENT 'key' CODEC(ZSTD(3)), s String, at DateTime DEFAULT now(), m Int64 MATERIALIZED id * 2,
          _v UInt64, _del UInt8, INDEX i id TYPE minmax GRANULARITY 1, CONSTRAINT c CHECK id >= 0)
        ENGINE = ReplacingMergeTree(_v, _del) PARTITION BY id % 2 ORDER BY id TTL at + INTERVAL 1 YEAR
        SETTINGS non_replicated_deduplication_window = 77 COMMENT 'ENGINE = id'
        """,
        "CREATE TABLE log (s String) ENGINE = MergeTree ORDER BY s" + WINDOW,
        "CREATE MATERIALIZED VIEW logs TO log AS SELECT s FROM t WHERE NOT _del");
    String show =
        "SELECT create_table_query FROM system.tables WHERE database = currentDatabase() AND name = 't' FORMAT TSVRaw";
    String before = db.value(show);
    CdcWriter cdc = writer();
    write(
        cdc,
        upsert(1, "id", 9, "s", "cut"),
        Change.truncate(5),
        upsert(6, "id", 1, "s", "a"),
        Change.delete(9, row("id", 2)));
    TableWriter old = cdc.table(t());
    old.write(upsert(7, "id", 3, "s", "queued"));

    editor(cdc).changeTypes(WIDE_KEY);
    editor(cdc).renameColumn("id", "ORDER");

    assertThat(
            db.value(show)
                .replace("`ORDER` Int64", "`id` Int32")
                .replaceAll("`?ORDER`?(?! BY)", "id"))
        .isEqualTo(before);
    assertThatThrownBy(() -> old.write(upsert(8, "id", 1)))
        .hasMessageContaining("Open the table again");
    write(
        cdc,
        upsert(8, "ORDER", 2, "s", "lost"),
        upsert(4, "ORDER", 7, "s", "early"),
        upsert(10, "ORDER", 1L << 40, "s", "big"));
    assertThat(finalRows("s, `ORDER`")).containsExactly("a 1", "big 1099511627776", "queued 3");
    assertThat(rows("s", "log")).containsExactly("a", "big", "cut", "lost", "queued");
    assertThat(tables()).containsExactly("log", "logs", "t", "t_before", "t_before_2");
  }

  @Test
  void aColumnThatIsRenamedAsideComesBackEmpty() {
    create("a String");
    CdcWriter cdc = writer();
    cdc.table(t()).write(upsert(1, "id", 1, "a", "old"));
    editor(cdc).renameColumn("a", "aside");
    SourceSchema schema = new SourceSchema(List.of(new Field("a", "Nullable(String)")), List.of());
    write(cdc, upsert(2, "id", 2, "a", "new").withSchema(schema));
    editor(cdc).renameColumn("a", "aside");
    editor(cdc).renameColumn("missing", "other");

    assertThat(finalRows("id, aside, a")).containsExactly("1 old \\N", "2  new");
    assertThat(editor(cdc).describe().orElseThrow().columns())
        .containsExactly(
            new Field("id", "Int32"),
            new Field("aside", "String"),
            new Field("a", "Nullable(String)"));
  }

  @Test
  void goesByFieldsAndTakesFlagsAlong() {
    String ints = "Variant(Array(Int32))";
    SourceSchema schema =
        new SourceSchema(
            List.of(
                new Field("id", "Int32"),
                new Field("_part", "Int8"),
                new Field("a", ints),
                new Field("b", "Array(Int8)")),
            List.of("id"));
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.createIfMissing(schema));
    write(
        cdc,
        upsert(1, "id", 1, "_part", 1, "a", List.of(1), "b", List.of()),
        upsert(2, "id", 2, "_part", 2, "a", null, "b", List.of(2)));
    TableEditor editor = editor(cdc);
    assertThat(editor.describe().orElseThrow().columns()).isEqualTo(schema.fields());

    editor.renameColumn("a", "c");
    editor.renameColumn("_part", "_version");
    List<Field> changed =
        List.of(
            new Field("_version", "Int64"),
            new Field("c", "Variant(Array(String))"),
            new Field("b", "Variant(Array(Int8))"));
    editor.changeTypes(changed);
    write(cdc, upsert(3, "id", 3));

    assertThat(editor.describe().orElseThrow().columns()).containsAll(changed).hasSize(4);
    assertThat(finalRows("source__version, length(c), c_is_not_null, b, b_is_not_null"))
        .containsExactly("0 0 false [] false", "1 1 true [] true", "2 0 false [2] true");
  }

  @Test
  void copiesNullBetweenTheFormsOfAnArray() {
    create("a Tuple(is_not_null Bool, value Array(Int8)), b Array(Int8)");
    db.execute("INSERT INTO t VALUES (1, (false, []), [], 1, 0), (2, (true, [2]), [2], 2, 0)");
    String type = "Variant(Array(Int32))";
    SourceSchema schema =
        new SourceSchema(
            List.of(new Field("id", "Int32"), new Field("a", type), new Field("b", type)),
            List.of("id"));
    CdcWriter cdc = writer();

    cdc.editor(db.table("u"), t -> t.createAppendOnlyIfMissing(schema))
        .copyFrom("t", Version.of(0));
    db.execute("TRUNCATE TABLE t");
    editor(cdc).copyFrom("u", Version.of(0));

    assertThat(rows("*", "u")).containsExactly("1 [] false [] true 1", "2 [2] true [2] true 2");
    assertThat(finalRows("id, a, b, b_is_not_null, _v"))
        .containsExactly("1 (false,[]) [] true 1", "2 (true,[2]) [2] true 2");
  }

  @Test
  void copiesAndRenames() {
    create("s String");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "s", "a"), upsert(5, "id", 2, "s", "b"));
    cdc.table(t()).write(Change.delete(6, row("id", 3)));
    assertThat(editor(cdc).highestVersion()).contains(Version.of(6));

    editor(cdc).copyTo("kept");
    write(cdc, upsert(7, "id", 4, "s", "c"));
    editor(cdc).copyTo("kept");
    editor(cdc).renameTo("kept");
    editor(cdc).renameTo("u");
    editor(cdc).renameTo("v");
    assertThat(editor(cdc).describe()).isEmpty();
    create("s String, other Int8");
    editor(cdc).copyFrom("u", Version.of(1));
    editor(cdc).copyFrom("u", Version.of(1));

    assertThat(rows("id, s", "kept FINAL")).containsExactly("1 a", "2 b");
    assertThat(rows("id, s, _v, _del", "t")).containsExactly("2 b 5 0", "3  6 1", "4 c 7 0");
    assertThat(tables()).containsExactly("kept", "t", "u");
  }

  @Test
  void movesLiveRowsUnderANewKey() {
    create("s Nullable(String), n Int8");
    CdcWriter cdc = writer();
    write(
        cdc,
        upsert(0, "id", 1, "s", "a", "n", 1),
        upsert(2, "id", 2, "s", "b", "n", 1),
        Change.delete(6, row("id", 3)));
    List<Field> fields =
        List.of(
            new Field("id", "Int64"),
            new Field("s", "String"),
            new Field("n", "Int8"),
            new Field("x", "Int8"));
    editor(cdc).renameTo("aside");

    for (String key : List.of("n", "x")) {
      TableEditor editor =
          cdc.editor(db.table(key), t -> t.createIfMissing(new SourceSchema(fields, List.of(key))));
      assertThatThrownBy(() -> editor.copyFrom("aside", Version.of(0)))
          .isInstanceOf(TableStoppedException.class)
          .hasMessageContaining("new snapshot");
    }
    TableEditor editor =
        cdc.editor(t(), t -> t.key("s").createIfMissing(new SourceSchema(fields, List.of())));
    editor.copyFrom("aside", Version.of(0));

    assertThat(rows("s, id, _version, _deleted", "t")).containsExactly("a 1 0 0", "b 2 2 0");
    assertThat(editor.describe().orElseThrow().createdByWriter()).isTrue();
  }
}
