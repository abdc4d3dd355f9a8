package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.Finding.Severity;
import io.cdcwriter.UnsafeTableException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A ReplacingMergeTree that a view feeds has to follow its source. */
@Tag("lts")
class ViewTargetsTest extends WriterTestBase {
  private void createTarget(String engine, String select) {
    db.execute(
        "CREATE TABLE o (id UInt64, s String, at DateTime, ver UInt64, gone UInt8) ENGINE = ReplacingMergeTree"
            + engine,
        "CREATE MATERIALIZED VIEW v TO o AS " + select.replace("$", "_v AS ver, _del AS gone"));
  }

  private List<Finding> findings() {
    return writer().schemaGuard().inspect(t()).stream()
        .filter(finding -> finding.code() == Code.UNSAFE_VIEW_TARGET)
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          ERROR   | stale replay | () ORDER BY id                         | SELECT id, s, $ FROM t
          ERROR   | stale replay | (ver, gone) ORDER BY id                | SELECT id, s, _del AS gone FROM t
          ERROR   | stale replay | (at, gone) ORDER BY id                 | SELECT id, s, now() AS at, $ FROM t
          ERROR   | tombstones   | (ver, gone) ORDER BY id                | SELECT id, s, _v AS ver FROM t
          ERROR   | tombstones   | (ver, gone) ORDER BY id                | SELECT id, s, $ FROM t WHERE gone = 0
          ERROR   | `s`          | (ver, gone) ORDER BY (s, id)           | SELECT id, lower(s) AS s, $ FROM t
          ERROR   | expression   | (ver, gone) ORDER BY id                | SELECT intHash32(x.id) AS id, s, $ FROM t AS x
          WARNING | `at`         | (ver, gone) ORDER BY (toDate(at), id)  | SELECT id, s, at, $ FROM t
          WARNING | `at`         | (at, gone) ORDER BY id                 | SELECT id, s, at, $ FROM t
          WARNING | FINAL shows  | (ver) ORDER BY id                      | SELECT id, s, $ FROM t
          WARNING | filters      | (ver, gone) ORDER BY id                | SELECT id, s, $ FROM t WHERE s != ''
          WARNING | tombstones   | (ver) ORDER BY s                       | SELECT s, at, _v AS ver FROM t
          WARNING | tombstones   | () ORDER BY id                         | SELECT id FROM t
          """)
  void anUnsafeTargetIsNamed(Severity severity, String evidence, String engine, String select) {
    createVersioned("s String, at DateTime");
    createTarget(engine, select);

    assertThat(findings())
        .singleElement()
        .satisfies(
            finding -> {
              assertThat(finding.table()).isEqualTo(db.table("o"));
              assertThat(finding.severity()).isEqualTo(severity);
              assertThat(finding.evidence()).contains(evidence, db.table("v"));
            });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          (ver, gone) ORDER BY id                  | SELECT id, s, $ FROM t
          (ver, gone) ORDER BY (intHash32(id), id) | SELECT t.id, s, $ FROM t WHERE id > 0
          (ver, gone) ORDER BY id                  | SELECT k AS id, s, n AS ver, gone FROM (SELECT id AS k, s, _v AS n, _del AS gone FROM t)
          (ver, gone) ORDER BY id                  | SELECT id, argMax(t.s, _v) AS s, max(_v) AS ver, argMax(_del, _v) AS gone FROM t GROUP BY id
          """)
  void aSoundTargetFollowsItsSource(String engine, String select) {
    createVersioned("s String, at DateTime");
    createTarget(engine, select);
    CdcWriter cdc = writer();

    write(cdc, upsert(2, "id", 1, "s", "new"), upsert(3, "id", 2, "s", "b"));
    write(cdc, upsert(1, "id", 1, "s", "old"), Change.delete(4, row("id", 2)));

    assertThat(cdc.table(t()).findings()).isEmpty();
    assertThat(rows("id, s", "o FINAL WHERE NOT gone")).containsExactly("1 new");
  }

  @ParameterizedTest
  @CsvSource({"ORDER BY id, 2", "ORDER BY id, 1", "PARTITION BY s ORDER BY id, 2"})
  void aRowThatMovesInTheSourceStaysInItsCopy(String keys, long version) {
    createVersioned("s String, at DateTime", "ORDER BY (s, id)");
    createTarget("(ver, gone) " + keys, "SELECT id, s, at, $ FROM t");
    CdcWriter cdc = writer();
    cdc.table(t(), options -> options.key("id"));
    write(cdc, upsert(1, "id", 1, "s", "b"), upsert(1, "id", 2, "s", "b"));

    write(cdc, Change.patch(version, row("id", 1, "s", "c")), upsert(version, "id", 2, "s", "a"));

    assertThat(rows("id, s", "o FINAL"))
        .containsExactly("1 c", "2 a")
        .isEqualTo(finalRows("id, s"));
  }

  @Test
  void aHistoryIsSound() {
    createVersioned("s String");
    createTarget(" ORDER BY (id, ver)", "SELECT id, s, _v AS ver FROM t");

    assertThat(findings()).isEmpty();
  }

  @Test
  void theLatestOfAnAppendOnlyTableIsSound() {
    createAppendOnly("s String, at DateTime");
    createTarget(" ORDER BY s", "SELECT id, s, at FROM t");

    assertThat(findings()).isEmpty();
  }

  @Test
  void anUnsafeTargetAtTheEndOfACascadeIsRefused() {
    createVersioned("s String");
    db.execute(
        "CREATE TABLE middle (k UInt64, s String, _v UInt64, _del UInt8 DEFAULT 0) ENGINE = Null",
        "CREATE MATERIALIZED VIEW first TO middle AS SELECT id AS k, s, _v FROM t");
    createTarget("(ver, gone) ORDER BY id", "SELECT k AS id, s, $ FROM middle");

    assertThatThrownBy(() -> writer().table(t()))
        .isInstanceOf(UnsafeTableException.class)
        .hasMessageContainingAll("UNSAFE_VIEW_TARGET " + db.table("o"), "tombstones");
    db.execute("ALTER TABLE first MODIFY QUERY SELECT id AS k, s, _v, _del FROM t");
    assertThat(findings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      1 | PARTITION BY toYYYYMM(at)      | ORDER BY (at, id)
      1 | PARTITION BY length(s)         | ORDER BY (s, id)
      0 | PARTITION BY s                 | ORDER BY (s, id)
      0 | PARTITION BY toYYYYMM(at)      | PARTITION BY toYYYYMM(at) ORDER BY id
      0 | PARTITION BY (s, toYYYYMM(at)) | PARTITION BY s ORDER BY (toYYYYMM(at), id)
      """)
  void aTombstoneFollowsOnlyAChangeOfTheWholePartition(int found, String partition, String keys) {
    createVersioned("s String, at DateTime", partition + " ORDER BY id");
    createTarget("(ver, gone) " + keys, "SELECT id, s, at, $ FROM t");

    assertThat(findings()).hasSize(found);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          DateTime | at + INTERVAL 30 DAY | SELECT id, s, at, $ FROM t
          DateTime | at + INTERVAL 1 HOUR | SELECT id, s, at, $ FROM t
          String   | at + INTERVAL 30 DAY | SELECT id, s, toDateTimeOrZero(at) AS at, $ FROM t
          Int64    | at + INTERVAL 30 DAY | SELECT id, s, intDiv(at, 1000) AS at, $ FROM t
          DateTime | at + INTERVAL 30 DAY | SELECT id, any(s) AS s, max(at) AS at, max(_v) AS ver, argMax(_del, _v) AS gone FROM t GROUP BY id
          """)
  void aDeleteThatComesBeforeItsRowOutlastsTheTargetsTtl(String type, String ttl, String select) {
    createVersioned("s String, at " + type);
    createTarget("(ver, gone) ORDER BY id TTL " + ttl, select);
    CdcWriter cdc = writer();
    Object at = type.equals("Int64") ? 3_000_000_000_000L : "2065-01-01 00:00:00";

    write(cdc, Change.delete(3, row("id", 1)), Change.delete(3, row("id", 3, "s", "x")));
    db.execute("OPTIMIZE TABLE o FINAL");
    write(cdc, upsert(1, "id", 1, "at", at), upsert(4, "id", 2, "at", at));

    assertThat(rows("id", "o FINAL")).containsExactly("2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 | s       | SELECT id, s, at, $ FROM t
          1 | at      | SELECT id, s, at, $ FROM t
          0 | (id, s) | SELECT id, s, at, $ FROM t
          0 | s       | SELECT s, at, $ FROM t
          """)
  void aCopyThatSortsByLessThanTheKeyIsNamed(int found, String keys, String select) {
    createVersioned("s String, at DateTime", "ORDER BY (s, id)");
    createTarget("(ver, gone) ORDER BY " + keys, select);

    assertThat(findings())
        .hasSize(found)
        .allMatch(finding -> finding.severity() == Severity.WARNING)
        .allMatch(finding -> finding.table().equals(db.table("o")))
        .allMatch(finding -> finding.evidence().contains("`id`"));
  }

  @Test
  void aPatchThatWouldCountTwiceOrLeaveTheCopyIsBad() {
    createVersioned("s String, at DateTime", "ORDER BY (s, id)");
    createTarget("(ver, gone) ORDER BY id", "SELECT id, s, at, $ FROM t");
    db.execute(
        "CREATE TABLE counts (s String, n Int64) ENGINE = SummingMergeTree ORDER BY s" + WINDOW,
        "CREATE MATERIALIZED VIEW w TO counts AS SELECT s, if(_del, -1, 1) AS n FROM t");
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), options -> options.key("id"));
    write(cdc, upsert(1, "id", 1, "s", "a"), upsert(1, "id", 2, "s", "a"));

    write(cdc, Change.patch(1, row("id", 1, "s", "b")), Change.patch(2, row("id", 2, "s", "c")));

    assertThat(rows("s, n", "counts FINAL")).containsExactly("a 1", "c 1");
    assertThat(rows("id, s", "o FINAL")).containsExactly("1 a", "2 c");
    assertThat(letterVersions()).containsExactly(1L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          String              | toDateTime(JSONExtractUInt(at, 'ts'))
          Map(String, String) | toDateTimeOrZero(at['ts'])
          Tuple(ts DateTime)  | at.ts
          """)
  void aTargetsTtlThatNoTimeSatisfiesRefusesNoDelete(String type, String time) {
    createVersioned("s String, at " + type);
    createTarget(
        "(ver, gone) ORDER BY id TTL at + INTERVAL 9 DAY",
        "SELECT id, s, %s AS at, $ FROM t".formatted(time));

    write(writer(), Change.delete(3, row("id", 1)));

    assertThat(rows("id, _del", "t")).containsExactly("1 1");
  }

  @ParameterizedTest
  @CsvSource({"2020-01-01 00:00:00, ''", ", 1"})
  void theTablesTtlAndTheTargetsEachGetTheirTime(String at, String inTarget) {
    createVersioned("s String, at DateTime, ts UInt32", "ORDER BY id TTL toDateTime(ts) + 999999");
    createTarget("(ver, gone) ORDER BY id TTL at + INTERVAL 9 DAY", "SELECT id, s, at, $ FROM t");

    write(writer(), Change.delete(3, at == null ? row("id", 1) : row("id", 1, "at", at)));
    db.execute("OPTIMIZE TABLE t FINAL", "OPTIMIZE TABLE o FINAL");

    assertThat(rows("id, _del", "t")).containsExactly("1 1");
    assertThat(String.join("", rows("id", "o"))).isEqualTo(inTarget);
  }

  @Test
  void aCopyOfAHistoryNeedNotSortByTheVersion() {
    createVersioned("s String, at DateTime", "ORDER BY (id, _v)");
    createTarget("(ver, gone) ORDER BY id", "SELECT id, s, at, $ FROM t");

    assertThat(findings()).isEmpty();
  }
}
