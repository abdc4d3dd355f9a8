package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import java.util.ArrayList;
import java.util.List;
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
    db.execute(
        "CREATE TABLE t (%s) ENGINE = MergeTree ORDER BY (%s) SETTINGS allow_nullable_key = 1"
            .formatted(
                String.join(", ", columns),
                inKey ? String.join(", ", fields.stream().map(Field::name).toList()) : ""),
        "INSERT INTO t SELECT " + String.join(", ", Stream.of(casts).map(Cast::value).toList()));
    editor(writer()).changeTypes(fields);
    String shown = String.join(", ", fields.stream().map(Field::name).toList());
    assertThat(db.value("SELECT " + shown + " FROM t FORMAT TSVRaw").split("\t"))
        .containsExactly(Stream.of(casts).map(Cast::shown).toArray(String[]::new));
    editor(writer()).changeTypes(fields);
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
        .isEqualTo(before.replace("ENGINE = id", "ENGINE = id"));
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
  void copiesAndRenames() {
    create("s String");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "s", "a"), upsert(5, "id", 2, "s", "b"));
    cdc.table(t()).write(Change.delete(6, row("id", 3)));
    assertThat(editor(cdc).hasChangesAfter(Version.of(5))).isTrue();
    assertThat(editor(cdc).hasChangesAfter(Version.of(6))).isFalse();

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
