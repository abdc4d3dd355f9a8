package io.cdcwriter.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.connect.internal.mirror.Mirrors;
import io.cdcwriter.connect.internal.sink.SinkSettings;
import io.cdcwriter.testkit.TestDatabase;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Runs of a Debezium writer into a test's database. Each ends like a crash after a flush. */
final class Pipeline {
  final List<DeadLetter> letters = new CopyOnWriteArrayList<>();
  private final TestDatabase db;
  private final Consumer<DebeziumWriter.Builder> settings;

  Pipeline(TestDatabase db) {
    this(db, builder -> {});
  }

  Pipeline(TestDatabase db, Consumer<DebeziumWriter.Builder> settings) {
    this.db = db;
    this.settings = settings;
  }

  ClickHouseCdc.Builder writer() {
    return ClickHouseCdc.builder()
        .url(db.url())
        .credentials(db.user(), db.password())
        .deadLetters(letters::addAll);
  }

  CdcWriter connect() {
    return writer().build();
  }

  DebeziumWriter start(CdcWriter cdc) {
    DebeziumWriter.Builder builder = DebeziumWriter.builder(cdc, db.name());
    settings.accept(builder);
    return builder.build();
  }

  void run(Consumer<DebeziumWriter> writes) {
    try (CdcWriter cdc = connect()) {
      writes.accept(start(cdc));
      cdc.flush();
    }
  }

  void run(List<JsonEvent> events) {
    run(debezium -> events.forEach(debezium::write));
  }

  void run(JsonEvent... events) {
    run(List.of(events));
  }

  /** Goes on after a stop, as a caller does for the sake of other tables, and returns the stops. */
  List<String> runPastStops(List<JsonEvent> events) {
    List<String> stops = new ArrayList<>();
    run(
        debezium -> {
          for (JsonEvent event : events) {
            try {
              debezium.write(event);
            } catch (TableStoppedException e) {
              stops.add(e.getMessage());
            }
          }
        });
    return stops;
  }

  /** Runs, and returns what was logged meanwhile. */
  String logOf(List<JsonEvent> events) {
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    PrintStream original = System.err;
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      run(events);
    } finally {
      System.setErr(original);
    }
    return log.toString(UTF_8);
  }

  /** Returns the mirrors of a sink task with the default settings. */
  Mirrors mirrors(CdcWriter cdc) {
    Map<String, String> sink = Map.of("clickhouse.url", db.url(), "clickhouse.database", db.name());
    return new Mirrors(cdc, cdc.sourceState(db.name()), new SinkSettings(sink).mirrors());
  }

  void restartAfterEach(List<JsonEvent> events) {
    events.forEach(this::run);
  }

  List<String> reasons() {
    return letters.stream().map(DeadLetter::reason).toList();
  }
}
