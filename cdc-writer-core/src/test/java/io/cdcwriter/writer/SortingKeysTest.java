package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.SchemaGuard;
import io.cdcwriter.UnsafeTableException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A sorting key must tell the source's rows apart. */
@Tag("lts")
class SortingKeysTest extends WriterTestBase {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ERROR   | intHash32(id)             |
          ERROR   | lower(k)                  |
          ERROR   | toDate(at)                |
          ERROR   | toUInt8(id)               |
          ERROR   | (id, lower(k))            |
          ERROR   | (intHash32(id), user_id)  |
          ERROR   | (k, toStartOfHour(at))    |
          ERROR   | h                         |
          ERROR   | h                         | h
          ERROR   | slug                      |
          ERROR   | (intDiv(id, 10), k)       |
          ERROR   | toUnixTimestamp64Milli(us) |
          ERROR   | (id, assumeNotNull(maybe)) |
          ERROR   | toString(berlin)          |
          ERROR   | toString(berlin)          | berlin
          SOUND   | toString(berlin, 'UTC')   |
          SOUND   | toString(us)              |
          SOUND   | toUnixTimestamp64Micro(us) |
          SOUND   | (id, toUnixTimestamp64Micro(us)) | id us
          SOUND   | toUInt128(u)              |
          WARNING | (lower(k), user_id)       |
          SOUND   | (intHash32(id), id)       |
          SOUND   | (toDate(at), id)          |
          SOUND   | (toDate(at), k)           |
          SOUND   | (id, toDate(at))          |
          SOUND   | (lower(k), id)            |
          SOUND   | (h, k)                    |
          SOUND   | (k, -toUnixTimestamp(at)) |
          SOUND   | toString(id)              |
          SOUND   | (id, lower(k))            | id
          SOUND   | (day, id)                 | day id
          SOUND   | slug                      | slug
          """)
  void aKeyThatCanMergeDistinctRowsIsFound(String expected, String sorting, String key) {
    createVersioned(
        "user_id UInt64, k String, at DateTime, h UInt64 MATERIALIZED cityHash64(k),"
            + " slug String DEFAULT lower(k), day Date MATERIALIZED toDate(at),"
            + " us DateTime64(6, 'UTC'), berlin DateTime('Europe/Berlin'), u UUID, maybe Nullable(UInt8)",
        "ORDER BY " + sorting + " SETTINGS allow_nullable_key = 1");
    SchemaGuard guard = writer().schemaGuard();

    List<Finding> findings =
        key == null ? guard.inspect(t()) : guard.inspect(t(), t -> t.key(key.split(" ", -1)));

    assertThat(
            findings.stream()
                .filter(finding -> finding.code() == Code.KEY_NOT_IN_SORTING_KEY)
                .map(finding -> finding.severity().name())
                .findFirst()
                .orElse("SOUND"))
        .isEqualTo(expected);
  }

  @Test
  void theRefusalCarriesTheSqlAfterWhichEveryRowIsKept() {
    createVersioned("k String", "ORDER BY lower(k)");
    UnsafeTableException refusal =
        catchThrowableOfType(UnsafeTableException.class, () -> writer().table(t()));

    db.execute(refusal.findings().get(0).fix().split(";(\n|$)"));
    write(writer(), upsert(1, "k", "A"), upsert(2, "k", "a"));

    assertThat(finalRows("k")).containsExactly("A", "a");
  }

  @Test
  void aNamedKeyMayBeSortedByAnExpressionThatKeepsItWhole() {
    createVersioned(
        "at DateTime64(3), s String, n UInt8", "ORDER BY (id, toUnixTimestamp64Milli(at))");
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.key("id", "at"));
    String first = "2020-01-01 10:00:00.001";
    String second = "2020-01-01 10:00:00.002";

    write(
        cdc, upsert(1, "id", 1, "at", first, "s", "a"), upsert(2, "id", 1, "at", second, "s", "b"));
    write(
        cdc,
        Change.patch(3, row("id", 1, "at", first, "n", 7)),
        Change.delete(4, row("id", 1, "at", second)));

    assertThat(finalRows("s, n")).containsExactly("a 7");
  }

  @Test
  void aColumnThatAnExpressionKeepsWholeIsNotRounded() {
    createVersioned("at DateTime64(3)", "ORDER BY toUnixTimestamp64Milli(at)");

    write(
        writerWithSink(),
        upsert(1, "at", "2020-01-01 10:00:00.001"),
        upsert(2, "at", "2020-01-01 10:00:00.0015"));

    assertThat(finalRows("_v")).containsExactly("1");
    assertThat(letterVersions()).containsExactly(2L);
  }
}
