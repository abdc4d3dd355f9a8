package io.cdcwriter.examples;

import static java.util.stream.Collectors.joining;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The source sends fields whose columns are MATERIALIZED. */
final class MetadataStorm implements Story {
  private static final int RECORDS = 200;
  private static final List<String> FEES =
      IntStream.rangeClosed(1, 8).mapToObj(i -> "fee" + i).toList();

  /** The source waives the fees of every tenth invoice. The table's expression does not. */
  private static final String SOURCES_FEE = "if(id % 10 = 0, 0, 5)";

  private static Map<String, Integer> invoice(int id) {
    Map<String, Integer> row = new HashMap<>(Map.of("id", id, "net", 500, "version", 1));
    FEES.forEach(fee -> row.put(fee, id % 10 == 0 ? 0 : 5));
    return row;
  }

  @Override
  public void play(TestDatabase db, Narrator say) {
    say.title(
        "The metadata storm",
        """
        The source sends %s invoices with eight fees each, which the table computes itself, as
        MATERIALIZED columns. The source has waived the fees of every tenth invoice."""
            .formatted(RECORDS));

    say.part("Plain inserts, by a writer that takes an unknown field for a stale cache");
    create(db, "plain");
    insertPlainly(db);
    figures(db, "plain", "query LIKE 'SELECT name FROM system.columns%'", say);

    say.part("cdc-writer");
    create(db, "invoices");
    List<Finding> findings = write(db);
    figures(db, "invoices", "log_comment IN ('cdc-writer schema', 'cdc-writer fence')", say);
    say.figure(
        "Columns made writable",
        db.value(
            """
            SELECT countIf(default_kind = 'DEFAULT') FROM system.columns
            WHERE database = currentDatabase() AND table = 'invoices'
            """));
    say.figure(
        "Findings", findings.stream().map(f -> f.code().name()).distinct().collect(joining(", ")));
  }

  private static void create(TestDatabase db, String table) {
    String fees =
        FEES.stream().map(fee -> fee + " UInt32 MATERIALIZED net DIV 100").collect(joining(", "));
    db.execute(
        """
        CREATE TABLE %s (id UInt64, net UInt32, %s, version UInt64, deleted UInt8)
        ENGINE = ReplacingMergeTree(version, deleted) ORDER BY id
        """
            .formatted(table, fees));
  }

  private static void insertPlainly(TestDatabase db) {
    List<String> writable = List.of();
    List<String> rows = new ArrayList<>();
    for (int id = 1; id <= RECORDS; id++) {
      Map<String, Integer> record = invoice(id);
      if (!writable.containsAll(record.keySet())) {
        writable =
            db.rows(
                """
                SELECT name FROM system.columns WHERE database = '%s' AND table = 'plain'
                AND default_kind != 'MATERIALIZED' ORDER BY position
                """
                    .formatted(db.name()));
      }
      rows.add(
          writable.stream()
              .map(column -> record.getOrDefault(column, 0).toString())
              .collect(joining(", ", "(", ")")));
    }
    db.execute("INSERT INTO plain VALUES " + String.join(", ", rows));
  }

  private static List<Finding> write(TestDatabase db) {
    try (CdcWriter cdc = Servers.login(db.server()).writer().build()) {
      TableWriter invoices = cdc.table(db.table("invoices"));
      for (int id = 1; id <= RECORDS; id++) {
        invoices.write(Change.upsert(invoice(id)));
      }
      cdc.flush();
      return invoices.findings();
    }
  }

  private static void figures(TestDatabase db, String table, String isLookUp, Narrator say) {
    String differs = FEES.stream().map(fee -> fee + " != " + SOURCES_FEE).collect(joining(" OR "));
    say.figure("Invoices stored", db.value("SELECT count() FROM " + table + " FINAL"));
    say.figure(
        "Of those, with fees unlike the source's",
        db.value("SELECT countIf(" + differs + ") FROM " + table + " FINAL"));
    say.figure("Metadata queries, by system.query_log", logged(db, isLookUp));
  }

  private static String logged(TestDatabase db, String condition) {
    if (!db.server().has(Feature.QUERY_LOG)) {
      return "unknown: this user cannot flush the log";
    }
    db.execute("SYSTEM FLUSH LOGS");
    return db.value(
        """
        SELECT count() FROM system.query_log WHERE event_date >= yesterday()
        AND type = 'QueryFinish' AND position(query, currentDatabase()) > 0 AND %s
        """
            .formatted(condition));
  }
}
