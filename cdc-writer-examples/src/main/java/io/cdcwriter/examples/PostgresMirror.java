package io.cdcwriter.examples;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.connect.DebeziumWriter;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;
import org.jspecify.annotations.Nullable;

/** Debezium's embedded engine, writing a PostgreSQL database into ClickHouse until it is closed. */
final class PostgresMirror implements AutoCloseable {
  private final CdcWriter cdc;
  private final DebeziumWriter debezium;
  private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;
  private final Semaphore batches = new Semaphore(0);
  private volatile @Nullable IllegalStateException ended;

  PostgresMirror(int port, CdcWriter cdc, String database) {
    this.cdc = cdc;
    debezium = DebeziumWriter.builder(cdc, database).build();
    engine =
        DebeziumEngine.create(Connect.class)
            .using(settings(port))
            .notifying(this::store)
            .using(
                (success, message, cause) -> {
                  ended = new IllegalStateException("Debezium has stopped: " + message, cause);
                  batches.release();
                })
            .build();
    new Thread(engine, "debezium").start();
  }

  private static Properties settings(int port) {
    Properties settings = new Properties();
    settings.put("name", "shop");
    settings.put("topic.prefix", "shop");
    settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
    settings.put("plugin.name", "pgoutput");
    settings.put("database.hostname", "127.0.0.1");
    settings.put("database.port", String.valueOf(port));
    settings.put("database.user", "postgres");
    settings.put("database.dbname", "postgres");
    settings.put("skipped.operations", "none"); // By default, truncates are left out.
    // A mirror that outlives its process needs a durable store, such as FileOffsetBackingStore.
    settings.put("offset.storage", MemoryOffsetBackingStore.class.getName());
    return settings;
  }

  private void store(
      List<ChangeEvent<SourceRecord, SourceRecord>> events,
      DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
      throws InterruptedException {
    if (events.isEmpty()) {
      return;
    }
    events.forEach(event -> debezium.write(event.value()));
    cdc.flush(); // Only now may PostgreSQL forget these changes.
    for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
      committer.markProcessed(event);
    }
    committer.markBatchFinished();
    batches.release();
  }

  /** Waits until one more batch is stored, and returns false if none came in time. */
  boolean awaitBatch(Duration limit) throws InterruptedException {
    boolean stored = batches.tryAcquire(limit.toMillis(), TimeUnit.MILLISECONDS);
    IllegalStateException failure = ended;
    if (failure != null) {
      throw failure;
    }
    return stored;
  }

  @Override
  public void close() throws IOException {
    if (ended == null) {
      engine.close();
    }
    debezium.close();
  }
}
