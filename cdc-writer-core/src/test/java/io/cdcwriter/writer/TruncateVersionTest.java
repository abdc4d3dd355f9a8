package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The version of a truncate follows its table, and ends with the table's rows. */
class TruncateVersionTest extends WriterTestBase {
  private static final Change RELOADED = upsert(5, "id", 1, "s", "again");
  private static final Change LATE = upsert(50, "id", 7, "s", "late");

  /** Returns the writer that has truncated a new {@code t} at 100. */
  private CdcWriter truncated(boolean empty) {
    createVersioned("s String");
    CdcWriter cdc = writer();
    if (!empty) {
      write(cdc, upsert(1, "id", 1, "s", "old"));
    }
    write(cdc, Change.truncate(100));
    return cdc;
  }

  private List<String> afterLateChange(String table) {
    try (CdcWriter cdc = builder().build()) {
      cdc.table(table).write(LATE);
    }
    return rows("id", table + " FINAL");
  }

  @ParameterizedTest
  @CsvSource({
    "TRUNCATE, false, false", "TRUNCATE, false, true", "TRUNCATE, true, false",
        "TRUNCATE, true, true",
    "DROP, false, true", "DROP, true, true", "EXCHANGE, false, true", "EXCHANGE, false, false"
  })
  void aReloadIsStoredAlsoAfterTheStreamWentOn(String how, boolean empty, boolean sameWriter) {
    CdcWriter first = truncated(empty);
    switch (how) {
      case "TRUNCATE" -> db.execute("TRUNCATE TABLE t");
      case "DROP" -> db.execute("CREATE TABLE n AS t", "DROP TABLE t", "RENAME TABLE n TO t");
      default -> db.execute("CREATE TABLE n AS t", "EXCHANGE TABLES t AND n");
    }
    CdcWriter cdc = sameWriter ? first : writer();
    write(cdc, upsert(200, "id", 2, "s", "new"));
    write(cdc, RELOADED, Change.delete(99, row("id", 9)));
    write(writer(), upsert(6, "id", 3, "s", "later"));
    assertThat(finalRows("id, s")).containsExactly("1 again", "2 new", "3 later");

    write(cdc, Change.truncate(100));
    assertThat(afterLateChange(t())).containsExactly("2");
  }

  @Test
  void aReloadIsStoredAfterPartsAreNumberedAnew() {
    truncated(true);
    // As a restart does. 24.8 would otherwise read a new part by the marks of its namesake.
    db.execute("TRUNCATE TABLE t", "DETACH TABLE t", "ATTACH TABLE t", "SYSTEM DROP MARK CACHE");
    write(writer(), RELOADED, upsert(200, "id", 2));
    write(writer(), upsert(6, "id", 3));

    assertThat(finalRows("id")).containsExactly("1", "2", "3");
  }

  @Test
  void itOutlastsPartitionsThatAreDetachedAndAttached() {
    truncated(false);
    db.execute("ALTER TABLE t DETACH PARTITION tuple()", "ALTER TABLE t ATTACH PARTITION tuple()");
    assertThat(afterLateChange(t())).isEmpty();

    db.execute("TRUNCATE TABLE t");
    assertThat(afterLateChange(t())).containsExactly("7");
  }

  @Test
  void itOutlastsItsTombstones() {
    write(truncated(false), upsert(101, "id", 1));
    db.execute(
        "OPTIMIZE TABLE t FINAL",
        "ALTER TABLE t UPDATE s = 'x' WHERE 1 SETTINGS mutations_sync = 1");

    assertThat(afterLateChange(t())).containsExactly("1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itFollowsARenameAndAnExchange(boolean empty) {
    truncated(empty);
    db.execute("RENAME TABLE t TO u");
    assertThat(afterLateChange(db.table("u"))).isEmpty();

    db.execute("CREATE TABLE t AS u", "EXCHANGE TABLES t AND u");
    assertThat(afterLateChange(t())).isEmpty();
    assertThat(afterLateChange(db.table("u"))).containsExactly("7");
  }

  @Test
  void itFollowsItsTableIntoAnotherDatabaseAndThroughItsRename() {
    truncated(false);
    String other = db.name() + "_other";
    String renamed = db.name() + "_renamed";
    try {
      db.execute("CREATE DATABASE " + other, "RENAME TABLE t TO " + other + ".u");
      assertThat(afterLateChange(other + ".u")).isEmpty();

      db.execute("DROP TABLE _cdc_writer_state", "RENAME DATABASE " + other + " TO " + renamed);
      assertThat(afterLateChange(renamed + ".u")).isEmpty();

      db.execute("TRUNCATE TABLE " + renamed + ".u");
      assertThat(afterLateChange(renamed + ".u")).containsExactly("7");
    } finally {
      db.execute("DROP DATABASE IF EXISTS " + other, "DROP DATABASE IF EXISTS " + renamed);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itPassesToACopyThatTakesTheName(boolean withTombstones) {
    CdcWriter cdc = truncated(false);
    write(cdc, upsert(101, "id", 2));
    db.execute(
        "CREATE TABLE n AS t",
        "INSERT INTO n SELECT * FROM t" + (withTombstones ? "" : " FINAL"),
        "EXCHANGE TABLES t AND n");
    if (withTombstones) {
      db.execute("DROP TABLE n");
    } else {
      write(cdc, upsert(102, "id", 2));
    }

    assertThat(afterLateChange(t())).containsExactly("2");
  }

  @Test
  void aTableThatWasReloadedUnderAnotherNameKeepsItsRows() {
    truncated(false);
    db.execute(
        "CREATE TABLE n AS t",
        "INSERT INTO n VALUES (1, 'again', 5, 0), (2, '', 99, 1)",
        "EXCHANGE TABLES t AND n");

    assertThat(afterLateChange(t())).containsExactly("1", "7");
  }

  @Test
  void anEmptyTableWithATtlOrAConstraintIsTruncated() {
    createVersioned("at DateTime", "ORDER BY id TTL at + INTERVAL 1 DAY");
    db.execute("CREATE TABLE u AS t", "ALTER TABLE u ADD CONSTRAINT positive CHECK id > 0");
    CdcWriter cdc = writer();
    cdc.table(db.table("u")).write(Change.truncate(100));
    write(cdc, Change.truncate(100));
    db.execute("OPTIMIZE TABLE t FINAL");
    Change late = upsert(50, "id", 7, "at", Instant.now());
    cdc.table(db.table("u")).write(late);
    write(cdc, late);

    assertThat(finalRows("id")).isEmpty();
    assertThat(rows("id", "u FINAL")).isEmpty();
  }

  @Test
  void aViewGetsNoRowThatTheSourceNeverSent() {
    createVersioned("s String");
    db.execute("CREATE TABLE copy AS t", "CREATE MATERIALIZED VIEW v TO copy AS SELECT * FROM t");
    CdcWriter cdc = writer();
    write(cdc, Change.truncate(100), LATE, upsert(101, "id", 2));
    assertThat(rows("id", "copy")).containsExactly("2");

    db.execute("TRUNCATE TABLE t");
    write(cdc, RELOADED);
    assertThat(finalRows("id")).containsExactly("1");
  }

  @Test
  void theEntryOfTheFirstReleaseFollowsItsTableAndEndsWithItsRows() {
    createVersioned("s String");
    db.execute(
        "CREATE TABLE _cdc_writer_state (key String, value String) ENGINE = MergeTree ORDER BY key",
        "INSERT INTO _cdc_writer_state SELECT concat('truncate %s ', toString(uuid)), arrayJoin(['60', '100'])"
                .formatted(t())
            + " FROM system.tables WHERE database = currentDatabase() AND name = 't'",
        "RENAME TABLE t TO u");
    assertThat(afterLateChange(db.table("u"))).isEmpty();

    db.execute("TRUNCATE TABLE u");
    assertThat(afterLateChange(db.table("u"))).containsExactly("7");
    assertThat(afterLateChange(db.table("u"))).containsExactly("7");
  }
}
