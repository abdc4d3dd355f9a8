package io.cdcwriter.recipes;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.connect.DebeziumWriter;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;

/**
 * Mirrors a database through Debezium's embedded engine, and ends if the engine or the writer
 * fails. The process may be killed at any time.
 *
 * <p>Arguments: a file such as postgres.properties, ClickHouse's URL and the mirrors' database.
 */
public final class Mirror {
  private Mirror() {}

  public static void main(String[] args) throws IOException {
    Properties settings = new Properties();
    try (Reader file = Files.newBufferedReader(Path.of(args[0]))) {
      settings.load(file);
    }
    String user = System.getenv().getOrDefault("CLICKHOUSE_USER", "default");
    String password = System.getenv().getOrDefault("CLICKHOUSE_PASSWORD", "");
    try (CdcWriter cdc = ClickHouseCdc.builder().url(args[1]).credentials(user, password).build()) {
      mirror(settings, cdc, args[2]);
    } catch (RuntimeException e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof CdcException) { // Its message says what to do.
          System.err.println(cause.getMessage());
          System.exit(1);
        }
      }
      throw e;
    }
  }

  private static void mirror(Properties settings, CdcWriter cdc, String database) {
    CompletableFuture<String> ended = new CompletableFuture<>();
    try (DebeziumWriter debezium = DebeziumWriter.builder(cdc, database).build()) {
      DebeziumEngine.create(Connect.class)
          .using(settings)
          .notifying(
              (events, committer) -> {
                events.forEach(event -> debezium.write(event.value()));
                cdc.flush(); // The changes are stored, so their offsets may be committed.
                for (var event : events) {
                  committer.markProcessed(event);
                }
                committer.markBatchFinished();
              })
          .using(
              (success, message, cause) -> {
                if (success) {
                  ended.complete(message);
                } else {
                  ended.completeExceptionally(new IllegalStateException(message, cause));
                }
              })
          .build()
          .run();
      ended.join(); // run() returns normally after a failure, and this throws it.
    }
  }
}
