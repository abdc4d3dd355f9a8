package io.cdcwriter.cli;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.connect.DebeziumWriter;
import io.cdcwriter.connect.LiveDatabase;
import io.cdcwriter.connect.LiveEngine;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Debezium, mirroring a live database until it is closed. The table {@code marks} is left out. */
final class LiveMirror implements AutoCloseable {
  private final CdcWriter cdc;
  private final LiveEngine engine;

  LiveMirror(
      LiveDatabase source,
      TestDatabase db,
      Path directory,
      UnaryOperator<DebeziumWriter.Builder> settings)
      throws SQLException {
    cdc =
        ClickHouseCdc.builder()
            .url(db.url())
            .credentials(db.user(), db.password())
            .linger(Duration.ofMillis(50))
            .build();
    DebeziumWriter debezium =
        settings.apply(DebeziumWriter.builder(cdc, db.name()).appendKeyless(true)).build();
    engine = new LiveEngine(source, source.debezium(directory), debezium::write);
    catchUp();
  }

  /** Returns the environment of a command that compares the tests' server with this source. */
  static Map<String, String> env(LiveDatabase source) {
    Map<String, String> env = new HashMap<>(Run.env());
    env.put("SOURCE_URL", source.url().replaceFirst("\\?.*", ""));
    env.put("SOURCE_USER", source.connector().get("database.user"));
    return env;
  }

  void catchUp() throws SQLException {
    engine.catchUp();
    cdc.flush();
  }

  @Override
  public void close() throws IOException {
    try (cdc) {
      engine.close();
    }
  }
}
