package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Stock pgbench, whose history table has no key and is truncated before each run. */
@ExtendWith(ClickHouseExtension.class)
class PgbenchIT {
  private static final File LOG = new File("target", "pgbench.log");

  @Test
  void mirrorsAllFourTablesUnderLoad(TestDatabase db, @TempDir Path directory) throws Exception {
    LiveDatabase source = LiveDatabase.postgres();
    Pipeline pipeline = new Pipeline(db, builder -> builder.appendKeyless(true));
    finish(pgbench(source, "--initialize"));
    finish(pgbench(source, "--transactions=20"));

    try (CdcWriter cdc = pipeline.connect();
        DebeziumWriter debezium = pipeline.start(cdc)) {
      Process duringSnapshot = pgbench(source, "--no-vacuum --client=2 --rate=200 --time=3");
      try (LiveEngine engine =
          new LiveEngine(source, source.debezium(directory), debezium::write)) {
        finish(duringSnapshot);
        finish(pgbench(source, "--client=4 --transactions=250"));
        engine.catchUp();
      }
      cdc.flush();

      for (String name : List.of("accounts", "branches", "tellers", "history")) {
        String table = "pgbench_" + name;
        Comparison comparison =
            cdc.audit(db.table(table))
                .verify(SourceRows.query(source::connect, "SELECT * FROM " + table));
        assertThat(comparison.sourceRows()).isPositive();
        assertThat(comparison.differences()).as(table).isEmpty();
      }
    }
    assertThat(pipeline.reasons()).isEmpty();
  }

  private static Process pgbench(LiveDatabase source, String options) {
    String command =
        "pgbench -h 127.0.0.1 -p %s -U postgres %s %s"
            .formatted(source.port(), options, source.name());
    try {
      return new ProcessBuilder(command.split(" "))
          .redirectErrorStream(true)
          .redirectOutput(Redirect.appendTo(LOG))
          .start();
    } catch (IOException e) {
      throw new AssertionError("Install pgbench, as with `apt-get install postgresql`", e);
    }
  }

  private static void finish(Process pgbench) throws InterruptedException {
    assertThat(pgbench.waitFor()).as("pgbench's exit code; see %s", LOG).isZero();
  }
}
