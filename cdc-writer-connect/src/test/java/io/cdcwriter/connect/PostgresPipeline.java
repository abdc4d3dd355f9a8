package io.cdcwriter.connect;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.kafka.connect.source.SourceRecord;

/** The process that {@link LivePostgresIT} kills: the embedded engine and a writer. */
final class PostgresPipeline {
  private PostgresPipeline() {}

  public static void main(String[] arguments) throws IOException {
    Properties settings = new Properties();
    try (Reader file = Files.newBufferedReader(Path.of(arguments[0]))) {
      settings.load(file);
    }
    CdcWriter cdc =
        ClickHouseCdc.builder()
            .url(settings.getProperty("test.url"))
            .credentials(settings.getProperty("test.user"), settings.getProperty("test.password"))
            .build();
    DebeziumWriter debezium =
        DebeziumWriter.builder(cdc, settings.getProperty("test.database"))
            .appendKeyless(true)
            .build();
    DebeziumEngine.create(Connect.class)
        .using(settings)
        .notifying(
            (events, committer) -> {
              events.forEach(event -> debezium.write(event.value()));
              cdc.flush();
              for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
                committer.markProcessed(event);
              }
              committer.markBatchFinished();
            })
        .build()
        .run();
    System.exit(1);
  }
}
