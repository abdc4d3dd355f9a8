package io.cdcwriter.connect;

import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.DebeziumEngine.RecordCommitter;
import io.debezium.engine.spi.OffsetCommitPolicy;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** One run of Debezium's embedded engine, which hands a live database's events to a consumer. */
public final class LiveEngine implements AutoCloseable {
  private final LiveDatabase source;
  private final Consumer<SourceRecord> consumer;
  private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;
  private final Thread thread;
  private final Locale locale = Locale.getDefault();
  private final AtomicLong handled = new AtomicLong();
  private volatile int streamedMark;
  private volatile boolean committing = true;
  private volatile boolean markSeen;
  private volatile Throwable failure;

  public LiveEngine(LiveDatabase source, Properties settings, Consumer<SourceRecord> consumer) {
    this.source = source;
    this.consumer = consumer;
    // Debezium misreads the names of MariaDB's types in the tests' Turkish locale.
    Locale.setDefault(Locale.ROOT);
    engine =
        DebeziumEngine.create(Connect.class)
            .using(settings)
            .using(OffsetCommitPolicy.always())
            .using((success, message, error) -> failure = new AssertionError(message, error))
            .notifying(this::handle)
            .build();
    thread = new Thread(engine, "engine");
    thread.setDaemon(true);
    thread.start();
  }

  private void handle(
      List<ChangeEvent<SourceRecord, SourceRecord>> events,
      RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
      throws InterruptedException {
    for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
      SourceRecord record = event.value();
      handled.incrementAndGet();
      if (committing) {
        committer.markProcessed(event);
      }
      if (!record.topic().endsWith(".marks")) {
        consumer.accept(record);
      } else {
        markSeen = true;
        if (((Struct) record.value()).get("op").equals("c")) {
          streamedMark = ((Struct) record.key()).getInt32("id");
        }
      }
    }
    committer.markBatchFinished();
  }

  /** Waits until the consumer has had the snapshot and every change so far. */
  public void catchUp() throws SQLException {
    // A snapshot may take a mark, so only one that is set after a first has come is surely
    // streamed.
    if (!markSeen) {
      mark();
      await(() -> markSeen);
    }
    int mark = mark();
    await(() -> streamedMark >= mark);
  }

  /** Catches up, and commits no later offset, so that the next run sends what follows again. */
  void stopCommitting() throws SQLException {
    catchUp();
    committing = false;
  }

  private int mark() throws SQLException {
    int mark = Integer.parseInt(source.rows("SELECT count(*) + 1 FROM marks").get(0));
    source.execute("INSERT INTO marks VALUES (" + mark + ")");
    return mark;
  }

  /** Waits for as long as events keep coming. */
  private void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      long before = handled.get();
      Await.until(
          "Debezium catches up",
          () -> {
            if (failure != null) {
              throw new AssertionError("Debezium has ended", failure);
            }
            return condition.getAsBoolean() || handled.get() > before;
          });
    }
  }

  @Override
  public void close() throws IOException {
    if (failure == null) {
      engine.close();
    }
    Await.until("Debezium ends", () -> !thread.isAlive());
    Locale.setDefault(locale);
  }
}
