package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A patch whose row is missing is skipped if a TTL explains that, and is otherwise bad. */
@Tag("lts")
class ExpiredRowsTest extends WriterTestBase {
  private static final String OLD = "2020-01-01";
  private static final String NEW = "2100-01-01";

  @Test
  void aPatchForARowThatExpiredIsSkippedAndCounted() {
    createVersioned("day Date, s String", "ORDER BY (day, id) TTL day + INTERVAL 30 DAY");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "day", OLD, "s", "a"), upsert(2, "id", 2, "day", NEW, "s", "a"));
    db.execute("OPTIMIZE TABLE t FINAL");

    write(
        cdc,
        Change.patch(3, row("id", 1, "day", OLD, "s", "b")),
        Change.patch(4, row("id", 2, "day", NEW, "s", "b")));

    assertThat(finalRows("id, s")).containsExactly("2 b");
    assertThat(cdc.stats().tables().get(t()).superseded()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          true  | 2020-01-01 | ORDER BY (day, id) TTL day + INTERVAL 30 DAY DELETE
          false | 2100-01-01 | ORDER BY (day, id) TTL day + INTERVAL 30 DAY
          true  | 2020-01-01 | ORDER BY (day, id) TTL ends
          false | 2100-01-01 | ORDER BY (day, id) TTL ends
          false | 1970-01-01 | ORDER BY (day, id) TTL day
          true  |            | ORDER BY id TTL day + INTERVAL 30 DAY
          true  | 2020-01-01 | ORDER BY id TTL day + INTERVAL 30 DAY
          false | 2100-01-01 | ORDER BY id TTL day + INTERVAL 30 DAY
          true  | 2020-01-01 | ORDER BY (day, id) TTL day WHERE s = 'b'
          false | 2020-01-01 | ORDER BY (day, id) TTL day WHERE s = 'a'
          true  | 2020-01-01 | ORDER BY (day, id) TTL day WHERE id > 0 AND n = 7
          false | 2020-01-01 | ORDER BY (day, id) TTL day WHERE s = 'a' AND n = 7
          false | 2100-01-01 | ORDER BY (day, id) TTL day WHERE n = 7
          true  | 2020-01-01 | ORDER BY (day, id) TTL day RECOMPRESS CODEC(ZSTD), day + INTERVAL 1 DAY
          false | 2020-01-01 | ORDER BY (day, id) TTL day RECOMPRESS CODEC(ZSTD)
          false | 2020-01-01 | ORDER BY (day, id) TTL day TO DISK 'default'
          false | 2020-01-01 | ORDER BY (day, id)
          """)
  void onlyATtlThatWouldRemoveThePatchedRowExcusesIt(boolean skipped, String day, String keys) {
    createVersioned(
        "day Date, s String, n UInt8, note String TTL day, ends Date MATERIALIZED day + 30", keys);
    CdcWriter cdc = writerWithSink();

    write(
        cdc,
        Change.patch(1, day == null ? row("id", 1, "s", "b") : row("id", 1, "day", day, "s", "b")));

    assertThat(rows("id", "t")).isEmpty();
    assertThat(letters).hasSize(skipped ? 0 : 1);
    assertThat(cdc.stats().tables().get(t()).superseded()).isEqualTo(skipped ? 1 : 0);
  }

  @Test
  void aPatchForADeletedRowStaysBad() {
    createVersioned("day Date, s String", "ORDER BY id TTL day + INTERVAL 30 DAY");
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(1, "id", 1, "day", NEW), Change.delete(2, row("id", 1)));

    write(cdc, Change.patch(3, row("id", 1, "s", "b")));

    assertThat(letterVersions()).containsExactly(3L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRowThatWasSetAsideHasNotExpired(boolean oneBatch) {
    createVersioned("day Date, n UInt8", "ORDER BY id TTL day + INTERVAL 30 DAY");
    Change[] log = {
      upsert(0, "id", 1, "day", NEW, "n", 999),
      Change.patch(2, row("id", 1, "n", 2)),
      Change.patch(3, row("id", 2, "n", 3)),
      Change.patch(4, row("id", 2, "n", 4)),
      Change.patch(5, row("id", 2, "day", NEW)),
      Change.patch(6, row("id", 2, "n", 6))
    };

    if (oneBatch) {
      write(writerWithSink(), log);
    } else {
      List.of(log).forEach(change -> write(writerWithSink(), change));
    }

    assertThat(letterVersions()).containsExactly(0L, 2L, 5L, 6L);
  }
}
