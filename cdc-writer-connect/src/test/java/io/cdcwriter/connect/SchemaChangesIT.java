package io.cdcwriter.connect;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.fail;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/**
 * Random migrations of a live source, through Debezium. Each seed has a table of its own, and all
 * take their steps together. After each step a mirror equals its table, or has stopped with reason
 * and equals the table as it was before.
 */
@ExtendWith(ClickHouseExtension.class)
@Timeout(3600)
class SchemaChangesIT {
  private static final int FIRST_SEED = Integer.getInteger("harness.seed", 1);
  private static final int SEEDS = Integer.getInteger("harness.schedules", 4);
  private static final Pattern TABLE = Pattern.compile("\\bt(\\d+)");

  private final List<LiveTable> flowing = new ArrayList<>();
  private final List<LiveTable> stopped = new ArrayList<>();
  private final Map<Integer, String> stops = new ConcurrentHashMap<>();
  private final Map<Integer, String> errors = new ConcurrentHashMap<>();
  private final Map<Integer, String> failures = new TreeMap<>();
  private final List<SourceRecord> committed = new ArrayList<>();
  private LiveDatabase source;
  private TestDatabase db;
  private Pipeline pipeline;
  @TempDir private Path directory;

  @Test
  void followsPostgres(TestDatabase db) throws Exception {
    play(LiveDatabase.postgres(), true, db);
  }

  @Test
  void followsMariaDb(TestDatabase db) throws Exception {
    play(LiveDatabase.mariadb(), false, db);
  }

  private void play(LiveDatabase source, boolean postgres, TestDatabase db) throws Exception {
    this.source = source;
    this.db = db;
    pipeline = new Pipeline(db);
    try (Connection connection = source.connect();
        Statement sql = connection.createStatement()) {
      for (int seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
        flowing.add(new LiveTable(seed, sql, postgres));
      }
      // The other tables are created while the stream runs.
      step(flowing.stream().filter(table -> table.seed % 4 != 0).toList(), false);
      run(List.of(), 2, 2);
      step(flowing, true);
      run(List.of(), 0, 2);
      run(List.copyOf(committed), 1, 0);
    } catch (AssertionError e) {
      flowing.forEach(table -> System.out.println(describe(table, "it was under way")));
      throw e;
    }
    System.out.printf("%s seeds: %s equal, %s stopped%n", SEEDS, flowing.size(), stopped.size());
    if (!failures.isEmpty()) {
      fail("Seeds " + failures.keySet() + " failed.\n" + String.join("\n", failures.values()));
    }
  }

  /**
   * Starts the pipeline and takes steps, of which the next run gets the last ones again.
   *
   * @param rewound earlier events that come first, as they do when a Kafka consumer is rewound
   */
  private void run(List<SourceRecord> rewound, int committedSteps, int uncommittedSteps)
      throws Exception {
    Properties settings = source.debezium(directory);
    settings.put("table.exclude.list", ".*_hidden");
    // Debezium would note the repeated statements twice in its history, and then apply them twice.
    Path history = directory.resolve("history");
    String committedHistory;
    List<SourceRecord> events = new CopyOnWriteArrayList<>();
    CdcWriter cdc = pipeline.connect();
    DebeziumWriter debezium = pipeline.start(cdc);
    Consumer<SourceRecord> write = record -> notingStops(() -> debezium.write(record));
    if (!rewound.isEmpty()) {
      note("-- every event since the snapshot comes again");
      rewound.forEach(write);
    }
    try (LiveEngine engine = new LiveEngine(source, settings, write.andThen(events::add))) {
      check(engine, cdc);
      if (committed.isEmpty()) {
        events.clear(); // The snapshot.
      }
      for (int i = 0; i < committedSteps; i++) {
        step(flowing, false);
        check(engine, cdc);
      }
      engine.stopCommitting();
      committed.addAll(events);
      committedHistory = Files.exists(history) ? Files.readString(history) : "";
      note("-- offsets are committed up to here");
      for (int i = 0; i < uncommittedSteps; i++) {
        step(flowing, i > 0);
        check(engine, cdc);
      }
    } finally {
      notingStops(cdc::close);
    }
    Files.writeString(history, committedHistory);
    note("-- a restart");
  }

  private void note(String comment) {
    flowing.forEach(table -> table.statements.add(comment));
    stopped.forEach(table -> table.statements.add(comment));
  }

  private static void step(List<LiveTable> tables, boolean behind) {
    for (LiveTable table : tables) {
      try {
        table.statements.add("-- a step");
        table.step(behind);
      } catch (SQLException e) {
        throw new AssertionError(describe(table, "the source refused its last statement"), e);
      }
    }
  }

  private void notingStops(Runnable call) {
    try {
      call.run();
    } catch (TableStoppedException e) {
      stops.putIfAbsent(seedOf(e.table()), e.getMessage());
    } catch (RuntimeException e) {
      e.printStackTrace(System.out);
      errors.putIfAbsent(seedOf(e.getMessage()), "it would have ended the whole stream: " + e);
    }
  }

  private static int seedOf(String text) {
    Matcher name = TABLE.matcher(text);
    assertThat(name.find()).as("%s names a seed's table", text).isTrue();
    return Integer.parseInt(name.group(1));
  }

  private void check(LiveEngine engine, CdcWriter cdc) throws SQLException {
    engine.catchUp();
    notingStops(cdc::flush);
    for (LiveTable table : List.copyOf(flowing)) {
      if (stops.containsKey(table.seed)) {
        flowing.remove(table);
        stopped.add(table);
      }
    }
    flowing.removeIf(
        table -> fails(table, table.statements.isEmpty() ? "" : fault(cdc, table, false)));
    stopped.removeIf(
        table ->
            fails(table, table.mayStop() ? fault(cdc, table, true) : "it had no reason to stop"));
  }

  private boolean fails(LiveTable table, String fault) {
    if (!fault.isEmpty()) {
      String stop = stops.containsKey(table.seed) ? "\nThe stop: " + stops.get(table.seed) : "";
      failures.put(table.seed, describe(table, fault + stop));
      System.out.println(failures.get(table.seed));
    }
    return !fault.isEmpty();
  }

  /** Says how the mirror is wrong, if it is. */
  private String fault(CdcWriter cdc, LiveTable table, boolean before) {
    if (errors.containsKey(table.seed)) {
      return errors.get(table.seed);
    }
    String refused =
        pipeline.letters.stream()
            .filter(letter -> seedOf(letter.table()) == table.seed)
            .map(letter -> "a change was refused: " + letter.reason())
            .collect(joining("\n"));
    if (!refused.isEmpty()) {
      return refused;
    }
    String from = " FROM " + (before ? table.before() : table.name());
    try {
      Comparison found =
          cdc.audit(db.table(table.name()))
              .verify(SourceRows.query(source::connect, "SELECT *" + from));
      // Where no event has shown a value, a row may differ by having NULL, and in no other way.
      Map<String, Long> allowed = new TreeMap<>();
      for (String column : table.unseenColumns(before)) {
        if (found.differingByColumn().containsKey(column)) {
          long inSource = Long.parseLong(source.rows("SELECT count(" + column + ")" + from).get(0));
          allowed.put(column, inSource - valuesInMirror(table, column));
        }
      }
      return found.missing() + found.extra() == 0 && found.differingByColumn().equals(allowed)
          ? ""
          : found + " " + found.differences();
    } catch (CdcException | SQLException e) {
      return "verify failed: " + e;
    }
  }

  private long valuesInMirror(LiveTable table, String column) {
    String flag = column + "_is_not_null";
    boolean flagged =
        db.rows("DESCRIBE " + table.name()).stream().anyMatch(row -> row.startsWith(flag + "\t"));
    String count = flagged ? "countIf(" + flag + ")" : "count(" + column + ")";
    return Long.parseLong(db.value("SELECT " + count + " FROM " + table.name() + " FINAL"));
  }

  private static String describe(LiveTable table, String fault) {
    return "Seed %s: %s\n  %s".formatted(table.seed, fault, String.join("\n  ", table.statements));
  }
}
