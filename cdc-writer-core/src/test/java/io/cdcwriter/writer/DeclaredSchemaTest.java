package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableWriter;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("lts")
class DeclaredSchemaTest extends WriterTestBase {
  record Customer(long id, Integer score, String name) {}

  private static SourceSchema schema(Field... fields) {
    return new SourceSchema(
        Stream.concat(Stream.of(new Field("id", "Int64")), Stream.of(fields)).toList(),
        List.of("id"));
  }

  private List<String> columns() {
    return select(
        "SELECT name, type FROM system.columns WHERE database = currentDatabase() AND table = 't' ORDER BY position");
  }

  @Test
  void createsAVersionedTableWithTheSourcesKeyAndNullability() {
    CdcWriter cdc = writer();
    TableWriter table =
        cdc.table(t(), t -> t.createIfMissing(schema(new Field("score", "Nullable(Int32)"))));
    write(
        cdc,
        upsert(1, "id", 1, "score", null),
        upsert(2, "id", 2, "score", 0),
        upsert(3, "id", 3),
        Change.delete(4, row("id", 3)));

    assertThat(finalRows("id, score")).containsExactly("1 \\N", "2 0");
    assertThat(columns())
        .containsExactly("id Int64", "score Nullable(Int32)", "_version UInt128", "_deleted UInt8");
    assertThat(table.findings()).isEmpty();
  }

  @Test
  void aTableWithoutAKeyIsCreatedOnlyAsAppendOnly() {
    SourceSchema keyless = new SourceSchema(List.of(new Field("s", "String")), List.of());
    CdcWriter cdc = writer();
    assertThatThrownBy(() -> cdc.table(t(), t -> t.createIfMissing(keyless)))
        .hasMessageContaining("no key");

    cdc.table(t(), t -> t.createAppendOnlyIfMissing(keyless));
    write(cdc, upsert(1, "s", "a"), upsert(2, "s", "b"), upsert(3, "s", "a"));
    assertThat(rows("s", "t")).containsExactly("a", "a", "b");
  }

  @Test
  void aDeclaredTypeCannotInjectSql() {
    SourceSchema hostile = schema(new Field("x", "Int8) ENGINE = Memory --"));
    assertThatThrownBy(() -> writer().table(t(), t -> t.createIfMissing(hostile)))
        .isInstanceOf(CdcException.class)
        .hasMessageContaining("the field `x` is malformed");
    assertThat(columns()).isEmpty();
  }

  @Test
  void anAddedColumnGivesOldRowsTheSourcesDefaultOrReportsABackfill() {
    createVersioned("s String");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1));
    SourceSchema grown =
        schema(
            new Field("s", "String"),
            new Field("tier", "String", "it's basic"),
            new Field("raw", "String", new byte[] {-1}),
            new Field("since", "Nullable(DateTime64(3, 'UTC'))", Instant.ofEpochMilli(1500)),
            new Field("n", "Nullable(Int32)"));
    write(
        cdc,
        upsert(2, "id", 2),
        upsert(3, "id", 3, "tier", "gold", "raw", "", "since", null, "n", null).withSchema(grown));

    assertThat(finalRows("id, tier, hex(raw), since, n"))
        .containsExactly(
            "1 it\\'s basic FF 1970-01-01 00:00:01.500 \\N",
            "2 it\\'s basic FF 1970-01-01 00:00:01.500 \\N",
            "3 gold  \\N \\N");
    assertThat(cdc.table(t()).findings())
        .singleElement()
        .satisfies(
            finding -> {
              assertThat(finding.code()).isEqualTo(Finding.Code.BACKFILL_NEEDED);
              assertThat(finding.evidence()).contains("`n`");
            });
  }

  @Test
  void aRecordAddsColumnsButNeverWidensThem() {
    createVersioned("score Int8");
    write(
        writerWithSink(),
        Change.upsert(1, new Customer(1, 5, "Ada")),
        Change.upsert(2, new Customer(2, 300, "")),
        Change.upsert(3, new Customer(3, null, "")));

    assertThat(finalRows("id, score, name")).containsExactly("1 5 Ada");
    assertThat(letterVersions()).containsExactly(2L, 3L);
  }

  @Test
  void ourOwnTableFollowsTheSourcesTypes() {
    CdcWriter cdc = writer();
    cdc.table(
        t(),
        t ->
            t.createIfMissing(
                schema(new Field("n", "Int32"), new Field("at", "DateTime64(3, 'UTC')"))));
    write(cdc, upsert(1, "id", 1, "n", 7, "at", Instant.ofEpochMilli(1)));
    SourceSchema wider =
        schema(new Field("n", "Nullable(Int64)"), new Field("at", "DateTime64(6, 'UTC')"));
    write(
        cdc, upsert(2, "id", 2, "n", null, "at", Instant.ofEpochSecond(0, 1000)).withSchema(wider));

    assertThat(finalRows("id, n, at"))
        .containsExactly("1 7 1970-01-01 00:00:00.001000", "2 \\N 1970-01-01 00:00:00.000001");
  }

  @Test
  void anotherTableIsWidenedOnlyWhenAValueNeedsIt() {
    createVersioned("n Int32, m Int32");
    SourceSchema wider = schema(new Field("n", "Int64"), new Field("m", "Int64"));
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.neverWiden("m"));
    write(cdc, upsert(1, "id", 1, "n", 1, "m", 1).withSchema(wider));
    assertThat(columns()).contains("n Int32");

    write(cdc, upsert(2, "id", 2, "n", 5_000_000_000L).withSchema(wider));
    assertThat(finalRows("id, n")).containsExactly("1 1", "2 5000000000");
    assertThat(stopOn(cdc, upsert(3, "id", 3, "m", 5_000_000_000L).withSchema(wider)))
        .hasMessageContaining("MODIFY COLUMN `m` Int64");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Nullable(String)", "String"})
  void aRenameKeepsTheOldColumnAndItsFixMovesTheValues(String oldType) {
    createVersioned("a " + oldType);
    CdcWriter cdc = writer();
    write(
        cdc,
        upsert(1, "id", 1, "a", "x").withSchema(schema(new Field("a", oldType))),
        upsert(3, "id", 2, "b", "y").withSchema(schema(new Field("b", "Nullable(String)"))));
    assertThat(finalRows("id, ifNull(a, ''), b")).containsExactly("1 x \\N", "2  y");

    Finding rename =
        cdc.table(t()).findings().stream()
            .filter(finding -> finding.code() == Finding.Code.POSSIBLE_RENAME)
            .findFirst()
            .orElseThrow();
    db.execute(rename.fix().replace(";", " SETTINGS mutations_sync = 1"));
    assertThat(finalRows("id, b")).containsExactly("1 x", "2 y");
  }

  @Test
  void aColumnThatARebuildReplacedIsNoRename() {
    createVersioned("a_old_79eee391 Nullable(String)");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "a_old_79eee391", "x"));
    write(cdc, upsert(2, "id", 2, "a", "y").withSchema(schema(new Field("a", "Nullable(String)"))));

    assertThat(cdc.table(t()).findings())
        .extracting(Finding::code)
        .containsExactly(Finding.Code.BACKFILL_NEEDED);
  }

  @Test
  void aRecordsOwnSpellingAddsNoSecondColumn() {
    record Order(long id, String paidat) {}
    createVersioned("paid_at String");

    assertThat(stopOn(writer(), Change.upsert(1, new Order(1, "noon"))))
        .hasMessageContainingAll("`paidat`", "`paid_at`");
    assertThat(db.value("SHOW CREATE TABLE t")).doesNotContain("paidat");
  }
}
