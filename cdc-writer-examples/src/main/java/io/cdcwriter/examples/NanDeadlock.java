package io.cdcwriter.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;

/** A view throws on a NaN, and a view is part of the insert. */
final class NanDeadlock implements Story {
  private static final int ATTEMPTS = 3;

  /** The id is also the reading's offset in its stream. */
  private record Reading(int id, String at, String metrics) {}

  private static final List<Reading> READINGS =
      List.of(
          new Reading(1, "2026-03-01T10:00:00Z", "{\"temp\":21.5,\"rpm\":900}"),
          new Reading(2, "2026-03-01 12:01:00+02", "{\"temp\":22.5,\"rpm\":NaN}"),
          new Reading(3, "1772359320", "{\"temp\":23.5,\"site\":\"NaNo lab\"}"),
          new Reading(4, "Sun, 01 Mar 2026 10:03:00 GMT", "{\"temp\":NaN,\"rpm\":950}"));

  @Override
  public void play(TestDatabase db, Narrator say) {
    say.title(
        "The NaN deadlock",
        """
        Four readings hold JSON as text, and a view takes the temperature from it. Reading 2 has
        NaN for its rpm, and reading 4 for its temperature. Each spells its time in its own way.""");

    say.part("Plain inserts, tried up to " + ATTEMPTS + " times");
    insertPlainly(db, "plain", UnaryOperator.identity(), say);

    say.part("Plain inserts, after replacing the text NaN with 0");
    insertPlainly(db, "replaced", text -> text.replace("NaN", "0"), say);
    showRows(db, "replaced", say);

    say.part("cdc-writer");
    write(db, "readings", say);
    showRows(db, "readings", say);
  }

  private static void create(TestDatabase db, String table) {
    String engine =
        "ENGINE = MergeTree ORDER BY id SETTINGS non_replicated_deduplication_window = 100";
    db.execute(
        "CREATE TABLE %s (id UInt64, at DateTime('UTC'), metrics String) %s"
            .formatted(table, engine),
        "CREATE TABLE %s_temps (id UInt64, temp Float64) %s".formatted(table, engine),
        """
        CREATE MATERIALIZED VIEW %1$s_view TO %1$s_temps
        AS SELECT id, toFloat64(JSONExtractRaw(metrics, 'temp')) AS temp FROM %1$s
        """
            .formatted(table));
  }

  private static void insertPlainly(
      TestDatabase db, String table, UnaryOperator<String> clean, Narrator say) {
    create(db, table);
    byte[] batch =
        READINGS.stream()
            .map(r -> r.id() + "\t" + r.at() + "\t" + clean.apply(r.metrics()) + "\n")
            .collect(joining())
            .getBytes(UTF_8);
    int failures = 0;
    while (failures < ATTEMPTS && !inserts(db, table, batch)) {
      failures++;
    }
    say.figure("Failed inserts", failures);
    say.figure("Offset that is safe to commit", failures < ATTEMPTS ? READINGS.size() : "none");
    showAverage(db, table, say);
  }

  private static boolean inserts(TestDatabase db, String table, byte[] batch) {
    try {
      db.insert(
          "INSERT INTO " + table + " FORMAT TabSeparated",
          Map.of("date_time_input_format", "best_effort", "async_insert", "0"),
          batch);
      return true;
    } catch (IllegalStateException e) {
      if (!String.valueOf(e.getMessage()).contains("while pushing to view")) {
        throw e;
      }
      return false;
    }
  }

  private static void write(TestDatabase db, String table, Narrator say) {
    create(db, table);
    List<DeadLetter> letters = new CopyOnWriteArrayList<>();
    try (CdcWriter cdc = Servers.login(db.server()).writer().deadLetters(letters::addAll).build()) {
      TableWriter readings = cdc.table(db.table(table));
      Offsets<Integer> offsets = cdc.offsets();
      for (Reading reading : READINGS) {
        readings.write(Change.upsert(reading).withOrigin("reading " + reading.id()));
        offsets.mark(reading.id());
      }
      cdc.flush();
      say.figure("Offset that is safe to commit", offsets.safe().orElseThrow());
    }
    showAverage(db, table, say);
    letters.forEach(l -> say.text("Dead letter, " + l.change().origin() + ": " + l.reason()));
  }

  private static void showAverage(TestDatabase db, String table, Narrator say) {
    say.figure("Readings in the view", db.value("SELECT count() FROM " + table + "_temps"));
    say.figure(
        "Their average temperature",
        db.value("SELECT ifNull(toString(avgOrNull(temp)), 'none') FROM " + table + "_temps"));
  }

  private static void showRows(TestDatabase db, String table, Narrator say) {
    db.rows("SELECT format('{}  {}  {}', id, at, metrics) FROM " + table + " ORDER BY id")
        .forEach(say::text);
  }
}
