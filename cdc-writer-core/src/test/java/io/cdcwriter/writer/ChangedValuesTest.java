package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableOptions.OnMissing;
import io.cdcwriter.TableWriter;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A value is stored exactly, or its column is widened, or it is refused or counted. */
class ChangedValuesTest extends WriterTestBase {
  private static final Instant SECOND = Instant.parse("2024-05-06T07:08:09Z");
  private static final Instant FINE = SECOND.plusNanos(123_456_000);

  private static Change declared(long id, String type, Object x) {
    List<Field> fields = List.of(new Field("id", "UInt64"), new Field("x", type));
    return upsert(id, "id", id, "x", x).withSchema(new SourceSchema(fields, List.of("id")));
  }

  private long changed(CdcWriter cdc) {
    return cdc.stats().tables().get(t()).changedValues();
  }

  @Test
  void aVersionIsNeverCut() {
    db.execute(
        "CREATE TABLE t (id UInt64, s String, at DateTime64(3)) ENGINE = ReplacingMergeTree(at) ORDER BY id");
    CdcWriter cdc = writerWithSink();
    Map<String, Object> fine = row("id", 1, "s", "fits", "at", SECOND.plusNanos(900_000));
    write(
        cdc,
        Change.upsert(row("id", 1, "s", "fits", "at", SECOND)),
        Change.upsert(row("id", 1, "s", "new", "at", SECOND.plusNanos(900_000))),
        Change.upsert(row("id", 1, "s", "old", "at", SECOND.plusNanos(100_000))));

    assertThat(finalRows("s")).containsExactly("fits");
    assertThat(letters).hasSize(2).allMatch(letter -> letter.reason().contains("more digits"));
    assertThat(cdc.audit(t()).verify(rows -> rows.accept(fine)).isEqual()).isFalse();
  }

  @Test
  void aTimeVersionMayBeRoundedByItsConverter() {
    db.execute(
        "CREATE TABLE t (id UInt64, at DateTime('UTC')) ENGINE = ReplacingMergeTree(at) ORDER BY id");
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.convertWhenBad("at", at -> SECOND));

    write(cdc, Change.upsert(row("id", 1, "at", FINE)));

    assertThat(finalRows("at")).containsExactly("2024-05-06 07:08:09");
  }

  @Test
  void aKeyIsNeitherClampedNorSetToNull() {
    createVersioned(
        "a Nullable(UInt8), b UInt8, c Nullable(UInt8)",
        "ORDER BY (id, a, b, c) SETTINGS allow_nullable_key = 1");
    CdcWriter cdc = writerWithSink();
    cdc.table(
        t(), t -> t.nullWhenBad("a").clamp("b").convertWhenBad("c", c -> c.equals("x") ? 7 : null));

    write(
        cdc,
        upsert(1, "id", 1, "a", 300, "b", 1, "c", 1),
        upsert(2, "id", 1, "a", 1, "b", 300, "c", 1),
        upsert(3, "id", 1, "a", 1, "b", 1, "c", 300),
        upsert(4, "id", 1, "a", null, "b", 1, "c", "x"));

    assertThat(finalRows("ifNull(a, 99), b, c")).containsExactly("99 1 7");
    assertThat(letters).hasSize(3).allMatch(letter -> letter.reason().contains("could merge"));
  }

  @Test
  void aTimeThatTheClocksShowTwiceIsCounted() {
    createVersioned("at DateTime('Europe/Berlin'), text DateTime('UTC')");
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.timePattern("text", "dd.MM.yyyy HH:mm VV"));

    write(
        cdc,
        upsert(1, "id", 1, "at", "2026-10-25 02:30:00", "text", "25.10.2026 02:30 Europe/Berlin"),
        upsert(2, "id", 2, "at", "2026-10-25 03:30:00", "text", "25.10.2026 03:30 Europe/Berlin"));

    assertThat(finalRows("at = text, text"))
        .containsExactly("1 2026-10-25 00:30:00", "1 2026-10-25 02:30:00");
    assertThat(changed(cdc)).isEqualTo(2);
  }

  @Test
  void whatIsRoundedOrPaddedIsCountedAndVerifies() {
    createVersioned(
        "f Float32, at DateTime('UTC'), code LowCardinality(FixedString(3)), fs Array(Float32)");
    CdcWriter cdc = writer();
    Map<String, Object> exact =
        row("id", 1, "f", 0.1f, "at", SECOND, "code", "USA", "fs", List.of(0.5, "0.1"));
    write(cdc, Change.upsert(1, exact));
    assertThat(changed(cdc)).isZero();

    Map<String, Object> fine =
        row("id", 2, "f", 0.1, "at", FINE, "code", "US", "fs", List.of(16_777_217, "0.123456789"));
    write(cdc, Change.upsert(2, fine), Change.upsert(3, fine));

    assertThat(changed(cdc)).isEqualTo(10);
    assertThat(finalRows("f, at, hex(code)"))
        .containsExactly("0.1 2024-05-06 07:08:09 555300", "0.1 2024-05-06 07:08:09 555341");
    assertThat(cdc.audit(t()).verify(rows -> List.of(exact, fine).forEach(rows)).isEqual())
        .isTrue();
  }

  @Test
  void aNegativeZeroIsCountedWhereTheServerMayLoseIt() {
    createVersioned("f Float64, kept Nullable(Float64)");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "f", -0.0, "kept", -0.0), upsert(2, "id", 2, "f", 0.0));

    boolean old = Integer.parseInt(db.value("SELECT splitByChar('.', version())[1]")) < 26;
    assertThat(changed(cdc)).isEqualTo(old ? 1 : 0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          Float32           | Float64           | 0.123456789012 | 0.123456789012
          Float32           | Int64             | 16777217       | 16777217
          Nullable(Float32) | Decimal(12, 2)    | 12345678.91    | 12345678.91
          Array(Float32)    | Array(Float64)    | [0.123456789]  | [0.123456789]
          DateTime('UTC')   | DateTime64(6)     | 2024-05-06T07:08:09.123456Z | 2024-05-06 07:08:09.123456
          Nullable(DateTime64(3, 'UTC')) | DateTime64(6) | 2024-05-06T07:08:09.123456Z | 2024-05-06 07:08:09.123456
          """)
  void aFinerDeclaredTypeWidensItsColumn(String column, String type, String x, String stored) {
    createVersioned("x " + column);
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.nullWhenBad("x")).write(declared(1, type, x));
    cdc.flush();

    assertThat(finalRows("x")).containsExactly(stored);
    assertThat(changed(cdc)).isZero();
  }

  @Test
  void aColumnIsWidenedOnlyForAValueThatNeedsIt() {
    createVersioned("x Float32");
    CdcWriter cdc = writer();
    write(cdc, declared(1, "Float64", 0.5));
    assertThat(finalRows("toTypeName(x)")).containsExactly("Float32");

    write(cdc, declared(2, "Float64", 0.1));
    assertThat(finalRows("toTypeName(x), x")).containsExactly("Float64 0.1", "Float64 0.5");
  }

  @ParameterizedTest
  @CsvSource({
    "DateTime, DateTime64(6), PARTITION BY toYYYYMM(x)",
    "DateTime64(3), DateTime64(9), ''"
  })
  void aRowIsRefusedWhereItsColumnCannotBeWidened(String column, String type, String partition) {
    createVersioned("x " + column, partition + " ORDER BY id");
    write(writerWithSink(), declared(1, type, FINE), declared(2, type, SECOND));

    assertThat(finalRows("id")).containsExactly("2");
    assertThat(letterVersions()).containsExactly(1L);
  }

  @Test
  void aColumnThatIsNeverWidenedMayBeRoundedByItsConverter() {
    createVersioned("x DateTime('UTC')");
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.neverWiden().convertWhenBad("x", x -> SECOND.plusSeconds(1)))
        .write(declared(1, "DateTime64(6)", FINE));
    cdc.flush();

    assertThat(finalRows("x")).containsExactly("2024-05-06 07:08:10");
  }

  @ParameterizedTest
  @CsvSource({"emial, ADD_IF_DECLARED", "mailbox, ADD_IF_DECLARED", "mailbox, STOP", "emial, ADD"})
  void aPatchsNullWithoutAColumnIsNeverSkipped(String field, OnMissing choice) {
    createVersioned("email Nullable(String)");
    CdcWriter cdc = writer();
    TableWriter table = cdc.table(t(), t -> t.onMissing(choice));
    table.write(upsert(1, "id", 1, "email", "a@b", field, null));
    cdc.flush();
    table.write(Change.patch(2, row("id", 1, field, null)));

    assertThatThrownBy(cdc::flush).hasMessageContaining("`" + field + "`");
    assertThat(finalRows("email, _v")).containsExactly("a@b 1");
  }

  @Test
  void aWholeRowsMisspeltNullDoesNotBecomeADefault() {
    createVersioned("email Nullable(String) DEFAULT 'none', phone Nullable(String)");
    CdcWriter cdc = writer();
    write(
        cdc,
        upsert(1, "id", 1, "email", "a@b", "email2", null, "phoen", null),
        upsert(2, "id", 2, "note", null),
        Change.delete(3, row("id", 3, "emial", null)));

    assertThat(stopOn(cdc, upsert(4, "id", 1, "emial", null)))
        .hasMessageContainingAll("`emial`", "`email`");
    assertThat(finalRows("id, email")).containsExactly("1 a@b", "2 none");
  }

  @ParameterizedTest
  @CsvSource({"''", "PARTITION BY toYYYYMM(x)"})
  void aColumnThatRoundsIsNeitherWidenedNorRefused(String partition) {
    createVersioned("x DateTime('UTC')", partition + " ORDER BY id");
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.round("x")).write(declared(1, "DateTime64(6)", FINE));
    cdc.flush();

    assertThat(finalRows("x")).containsExactly("2024-05-06 07:08:09");
    assertThat(changed(cdc)).isOne();
  }

  @Test
  void aColumnIsNotWidenedForRowsThatAViewsTargetWouldRefuse() {
    createVersioned("x DateTime('UTC')");
    db.execute("CREATE TABLE o AS t", "CREATE MATERIALIZED VIEW v TO o AS SELECT * FROM t");
    write(
        writerWithSink(), declared(1, "DateTime64(6)", FINE), declared(2, "DateTime64(6)", SECOND));

    assertThat(finalRows("id, x")).containsExactly("2 2024-05-06 07:08:09");
    assertThat(letters.get(0).reason()).contains(db.table("o"), "option round");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      x DateTime                        | TTL x + INTERVAL 50 YEAR
      x DateTime                        | TTL toDateTime(x) + INTERVAL 50 YEAR
      x DateTime, INDEX i x TYPE minmax | ''
      """)
  void aWideningThatTheServerRefusesStopsNoTable(String columns, String ttl) {
    createVersioned(columns, "ORDER BY id " + ttl);
    write(
        writerWithSink(), declared(2, "DateTime64(6)", SECOND), declared(1, "DateTime64(6)", FINE));

    // Only some releases refuse.
    if (letters.isEmpty()) {
      assertThat(finalRows("toUnixTimestamp64Micro(x) % 1000000")).containsExactly("0", "123456");
    } else {
      assertThat(finalRows("id")).containsExactly("2");
      assertThat(letters.get(0).reason()).contains("option round");
      assertThatThrownBy(() -> db.execute("ALTER TABLE t MODIFY COLUMN x DateTime64(6)"))
          .hasMessageMatching("(?s).*(450|524).*");
    }
  }
}
