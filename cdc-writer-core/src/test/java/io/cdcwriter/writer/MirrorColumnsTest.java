package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableOptions;
import io.cdcwriter.TableWriter;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The columns that a declared schema is given, at creation and later. */
@Tag("lts")
class MirrorColumnsTest extends WriterTestBase {
  private static final Field TAGS = new Field("tags", "Variant(Array(Nullable(String)))");

  private CdcWriter cdc;
  private TableWriter table;
  private SourceSchema schema;
  private long version;

  private void declare(Field... fields) {
    List<Field> all = new ArrayList<>(List.of(new Field("id", "Int32")));
    all.addAll(List.of(fields));
    schema = new SourceSchema(all, List.of("id"));
  }

  private void create(Consumer<TableOptions> options) {
    cdc = writerWithSink();
    table = cdc.table(t(), t -> options.accept(t.createIfMissing(schema)));
  }

  private void create(Field... fields) {
    declare(fields);
    create(t -> {});
  }

  private void send(Object... namesAndValues) {
    table.write(upsert(++version, namesAndValues).withSchema(schema));
    cdc.flush();
  }

  private void patch(Object... namesAndValues) {
    table.write(Change.patch(++version, row(namesAndValues)).withSchema(schema));
    cdc.flush();
  }

  private List<String> alarms() {
    return table.findings().stream()
        .filter(finding -> finding.code() == Finding.Code.BACKFILL_NEEDED)
        .map(Finding::evidence)
        .toList();
  }

  @Test
  void inANewTableTheSourceKeepsItsNamesEvenInTheKey() {
    schema =
        new SourceSchema(
            List.of(
                new Field("_version", "Int32"),
                new Field("_part", "Int32"),
                new Field("_deleted", "Bool"),
                new Field("_row_exists", "Bool")),
            List.of("_version", "_part"));
    create(t -> {});
    send("_version", 7, "_part", 1, "_deleted", false, "_row_exists", false);
    send("_version", 7, "_part", 2, "_deleted", false, "_row_exists", false);
    patch("_version", 7, "_part", 1, "_deleted", true);
    table.write(Change.delete(++version, row("_version", 7, "_part", 2)));
    cdc.flush();

    assertThat(finalRows("_version, source__part, _deleted, source__row_exists, _cdc_version"))
        .containsExactly("7 1 true false 3");
  }

  @Test
  void aFieldThatIsAddedUnderATakenNameGetsAColumnOfItsOwn() {
    create(new Field("a", "Int8"), new Field("m.x", "Array(Int8)"));
    declare(
        new Field("a", "Int8"),
        new Field("A", "Int8"),
        new Field("m.x", "Array(Int8)"),
        new Field("m.y", "Array(Int8)"),
        new Field("m.z", "Array(Int8)"),
        new Field("m", "Int8"),
        new Field("_version", "Int32"),
        new Field("_DELETED", "Bool"));
    Map<String, Object> row = row("id", 1, "a", 1, "A", 2, "m", 3, "_version", 9, "_DELETED", true);
    row.putAll(row("m.x", List.of(1), "m.y", List.of(1, 2), "m.z", List.of()));
    table.write(Change.upsert(++version, row).withSchema(schema));
    cdc.flush();
    patch("id", 1, "_version", 2);

    String columns =
        "a, A, source_m, `m.x`, `source2_m.y`, `source3_m.z`, source__version, _DELETED";
    assertThat(finalRows(columns)).containsExactly("1 2 3 [1] [1,2] [] 2 true");
    row.put("_version", 2);
    assertThat(cdc.audit(t()).verify(SourceRows.of(List.of(row))).isEqual()).isTrue();
  }

  record Own(int id, long _version, boolean _deleted) {}

  @Test
  void aRowMayStillCarryTheEnginesVersionAndFlag() {
    create();
    table.write(Change.upsert(new Own(1, 5, false)));
    table.write(Change.upsert(new Own(2, 5, false)));
    table.write(Change.upsert(6, new Own(2, 6, true)));
    cdc.flush();
    declare(new Field("_version", "Int64"), new Field("_deleted", "UInt8"));
    table.write(Change.upsert(row("id", 3, "_version", 7, "_deleted", 0)).withSchema(schema));
    table.write(upsert(8, "id", 4, "_deleted", 1).withSchema(schema));
    cdc.flush();

    assertThat(finalRows("*")).containsExactly("1 5 0", "3 7 0");
  }

  @Test
  void aNullableArrayIsAPlainOneWithAFlagThatPatchesKeep() {
    create(
        TAGS,
        new Field("tags_is_not_null", "Int8"),
        new Field("at", "Variant(Tuple(x Int8, y Int8))"));
    send("id", 1, "tags", List.of("a"), "at", null);
    send("id", 2, "tags", List.of(), "at", List.of(0, 0));
    send("id", 3, "tags", null, "at", null);
    send("id", 4, "tags", List.of("a"));
    for (int id = 1; id <= 3; id++) {
      patch("id", id, "tags_is_not_null", 5);
    }
    patch("id", 4, "tags", null);

    assertThat(finalRows("id, has(tags, 'a'), tags_is_not_null_, tags_is_not_null, at_is_not_null"))
        .containsExactly(
            "1 1 true 5 false", "2 0 true 5 true", "3 0 false 5 false", "4 0 false 0 false");
    assertThat(finalRows("arrayJoin(tags)")).containsExactly("a");
  }

  @Test
  void verifyAndRepairTellNullFromEmpty() {
    create(TAGS);
    send("id", 1, "tags", null);
    send("id", 2, "tags", List.of());
    SourceRows swapped =
        SourceRows.of(List.of(row("id", 1, "tags", List.of()), row("id", 2, "tags", null)));
    TableAudit audit = cdc.audit(t());

    assertThat(audit.verify(swapped).isEqual()).isFalse();
    audit.repair(swapped, Repair.preview().apply());
    assertThat(finalRows("id, tags_is_not_null")).containsExactly("1 true", "2 false");
    assertThat(audit.verify(swapped).isEqual()).isTrue();
  }

  @Test
  void anArrayGainsItsFlagAndWiderElementsAtOnce() {
    create(new Field("n", "Array(Int32)"));
    send("id", 1, "n", List.of());
    declare(new Field("n", "Variant(Array(Int64))"), TAGS);
    table.write(upsert(++version, "id", 2, "n", null, "tags", List.of()).withSchema(schema));
    send("id", 3, "n", List.of(1L << 40), "tags", null);

    assertThat(finalRows("id, n, n_is_not_null, tags_is_not_null"))
        .containsExactly("1 [] true false", "2 [] false true", "3 [1099511627776] true false");
  }

  @Test
  void nullWhenBadClearsTheFlag() {
    declare(new Field("n", "Variant(Array(Int8))"));
    create(t -> t.nullWhenBad("n"));
    send("id", 1, "n", List.of(1));
    send("id", 2, "n", List.of(1000));

    assertThat(finalRows("id, n, n_is_not_null")).containsExactly("1 [1] true", "2 [] false");
    assertThat(cdc.stats().tables().get(t()).changedValues()).isEqualTo(1);
  }

  @Test
  void olderRowsHoldTheDeclaredDefaultOrNullAndOnlyADoubtRaisesAnAlarm() {
    create();
    declare(new Field("early", "Int8"));
    send("id", 1, "early", 1);
    assertThat(alarms()).isEmpty();

    declare(
        new Field("early", "Int8"),
        new Field("unknown", "LowCardinality(String)"),
        new Field("none", "Nullable(Int8)", Field.NULL),
        new Field("zero", "Nullable(Int8)", 0),
        new Field("list", "Variant(Array(Int8))", List.of(1)));
    send("id", 2, "early", 1, "unknown", "u", "none", 2, "zero", null, "list", null);

    assertThat(finalRows("id, unknown, none, zero, list, list_is_not_null"))
        .containsExactly("1 \\N \\N 0 [1] true", "2 u 2 \\N [] false");
    assertThat(alarms()).singleElement().asString().contains("`unknown`", "cannot know");
  }

  @Test
  void infinityIsTheFarEndOfItsColumnAndCounted() {
    create(
        new Field("d", "Date"),
        new Field("at", "Array(DateTime('UTC'))"),
        new Field("fine", "DateTime64(6, 'UTC')"),
        new Field("s", "String"));
    List<Object> ends = List.of(Instant.MIN, LocalDateTime.MAX);
    send("id", 1, "d", LocalDate.MAX, "at", ends, "fine", OffsetDateTime.MAX, "s", LocalDate.MIN);
    send("id", 2, "d", LocalDate.MAX.minusDays(1));
    send("id", 3, "d", "infinity");

    assertThat(finalRows("id, d, at, substring(toString(fine), 3), s"))
        .containsExactly(
            "1 2149-06-06 ['1970-01-01 00:00:00','2106-02-07 06:28:15']"
                + " 99-12-31 23:59:59.999999 -infinity");
    assertThat(cdc.stats().tables().get(t()).changedValues()).isEqualTo(4);
    assertThat(letterVersions()).containsExactly(2L, 3L);
  }
}
