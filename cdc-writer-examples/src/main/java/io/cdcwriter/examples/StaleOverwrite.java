package io.cdcwriter.examples;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Explanation;
import io.cdcwriter.audit.MergeTest;
import io.cdcwriter.audit.Migration;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.cli.AuditText;
import io.cdcwriter.testkit.TestDatabase;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A table without a version column keeps stale rows, and NULLs that no row count shows. */
final class StaleOverwrite implements Story {
  private static final int ROWS = 1000;
  private static final int FROZEN_EVERY = 77;
  private static final int FILLERS = 97;
  private static final Instant MODIFIED = Instant.parse("2026-03-01T12:00:00Z");

  /** The source has an owner for every key, but filled some in without raising modified_at. */
  private static List<Map<String, Object>> source() {
    List<Map<String, Object>> rows = new ArrayList<>();
    for (int key = 0; key < ROWS; key++) {
      Map<String, Object> row = new LinkedHashMap<>();
      row.put("record_key", key);
      row.put("owner", "owner " + key);
      row.put("modified_at", MODIFIED);
      for (int i = 0; i < FILLERS; i++) {
        row.put("c" + i, key + i);
      }
      rows.add(row);
    }
    return rows;
  }

  private static String fillers(String format) {
    return IntStream.range(0, FILLERS).mapToObj(format::formatted).collect(Collectors.joining());
  }

  /** The batch job's plain insert of some keys, as they were so many seconds ago. */
  private static String insert(String keys, String owner, int age) {
    return "INSERT INTO records SELECT number, %s, toDateTime(%s)%s FROM %s ORDER BY ALL"
        .formatted(owner, MODIFIED.getEpochSecond() - age, fillers(", number + %s"), keys);
  }

  @Override
  public void play(TestDatabase db, Narrator say) {
    say.title(
        "The NULL that stayed",
        "A batch job fills a table of 100 columns: a ReplacingMergeTree with no version column.");
    // The window is what a Replicated table has by default.
    db.execute(
        ("CREATE TABLE records (record_key UInt32, owner Nullable(String), modified_at DateTime%s)"
                + " ENGINE = ReplacingMergeTree ORDER BY record_key"
                + " SETTINGS non_replicated_deduplication_window = 100")
            .formatted(fillers(", c%s Int32")),
        "SYSTEM STOP MERGES records",
        insert(
            "numbers(" + ROWS + ")",
            "if(number % " + FROZEN_EVERY + " = 7, NULL, concat('owner ', toString(number)))",
            0));

    say.part("Plain inserts");
    say.figure(
        "Rows in the source, rows in the table",
        ROWS + ", " + db.value("SELECT count() FROM records FINAL"));
    say.figure("Owners that are NULL only in the table", frozen(db));
    say.figure("Key 1 after fresh, stale, fresh", freshStaleFresh(db, 1));

    try (CdcWriter cdc = Servers.login(db.server()).writer().build()) {
      TableAudit audit = cdc.audit(db.table("records"));
      List<Map<String, Object>> source = source();
      investigate(cdc, db, audit, source, say);
      mend(db, audit, SourceRows.of(source), say);
    }
  }

  private static void investigate(
      CdcWriter cdc,
      TestDatabase db,
      TableAudit audit,
      List<Map<String, Object>> source,
      Narrator say) {
    say.part("cdc-writer will not write to such a table");
    try {
      cdc.table(db.table("records"));
    } catch (UnsafeTableException refusal) {
      refusal.findings().forEach(finding -> say.text(finding.code() + ": " + finding.evidence()));
    }

    say.part("Verify compares every value with the source");
    Comparison found = audit.verify(SourceRows.of(source));
    say.figure("Rows that differ, by column", found.differingByColumn());
    say.figure(
        "Their keys",
        found.differences().stream().flatMap(row -> row.key().values().stream()).toList());

    say.part("Explain tells the two faults apart");
    for (Explanation key : audit.columns("owner").explain(List.of(source.get(1), source.get(7)))) {
      AuditText.lines(key).forEach(say::text);
    }
    MergeTest test = audit.mergeTest(List.of(Map.of("record_key", 7))).get(0);
    say.figure("Do merges work? In a scratch copy of key 7", AuditText.outcome(test));
  }

  private static void mend(TestDatabase db, TableAudit audit, SourceRows source, Narrator say) {
    say.part("Migrate makes modified_at the version, and keeps the old table as evidence");
    Migration.Result migrated =
        audit.migrate(Migration.toVersion("modified_at").withInsertedAt().apply());
    say.figure(
        "Rows kept in the old table", db.value("SELECT count() FROM " + migrated.oldTable()));
    say.figure("Key 2 after fresh, stale, fresh", freshStaleFresh(db, 2));
    say.figure("Owners that are still NULL", frozen(db));

    say.part("Repair rewrites what differs, though the source never raised its version");
    say.figure("Rows written", audit.repair(source, Repair.preview().apply()).written());
    say.figure("Owners that are still NULL", frozen(db));
    say.figure("The table equals the source", audit.verify(source).isEqual());
  }

  /** The server drops the third insert as a repeat of the first. */
  private static String freshStaleFresh(TestDatabase db, int key) {
    String keys = "numbers(" + key + ", 1)";
    String fresh = insert(keys, "'owner " + key + "'", 0);
    db.execute(fresh, insert(keys, "'stale owner'", 3600), fresh);
    return db.value("SELECT owner FROM records FINAL WHERE record_key = " + key);
  }

  private static String frozen(TestDatabase db) {
    return db.value("SELECT countIf(owner IS NULL) FROM records FINAL");
  }
}
