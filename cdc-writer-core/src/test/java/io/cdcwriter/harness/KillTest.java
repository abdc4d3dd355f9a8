package io.cdcwriter.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.KillableServer;
import io.cdcwriter.testkit.TestDatabase;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** SIGKILL in mid-stream leaves a versioned table equal to the model. */
@Timeout(value = 20, unit = TimeUnit.MINUTES) // Room for a busy machine.
class KillTest {
  private static final int KILLS = 20;

  @AutoClose private final KillableServer server = ClickHouseServer.startKillable();
  private final TestDatabase db = server.createDatabase();
  private final Random random = new Random(1);
  @TempDir private Path directory;

  @BeforeEach
  void createTable() {
    db.execute(EndlessStream.TABLE);
  }

  @Test
  void oneWriterOutlastsTwentyDeathsOfTheServer() throws Exception {
    try (ChildJvm writer = start(0, 0)) {
      for (int i = 0; i < KILLS; i++) {
        awaitMidStream(writer, writer.highest("safe"));
        server.kill();
        server.start();
      }
      finishAndCompare(writer);
    }
  }

  @Test
  void twentyKilledWritersResumeFromTheSafeOffset() throws Exception {
    long safe = 0;
    long sent = 0;
    for (int i = 0; i < KILLS; i++) {
      try (ChildJvm writer = start(safe, sent)) {
        awaitMidStream(writer, safe);
        writer.kill();
        safe = writer.highest("safe");
        sent = Math.max(sent, writer.highest("sending"));
        assertThat(sent).isGreaterThan(safe);
      }
    }
    try (ChildJvm writer = start(safe, sent)) {
      finishAndCompare(writer);
    }
  }

  private ChildJvm start(long safe, long sent) throws Exception {
    return new ChildJvm(directory, EndlessStream.class, db.url(), db.table("t"), safe, sent);
  }

  private void awaitMidStream(ChildJvm writer, long safe) throws Exception {
    writer.awaitAbove("safe", safe);
    Thread.sleep(50 + random.nextInt(300));
  }

  private void finishAndCompare(ChildJvm writer) throws Exception {
    writer.signal();
    writer.awaitSuccess();
    long last = writer.highest("sending");
    assertThat(writer.highest("safe")).isEqualTo(last);
    assertThat(db.rows(EndlessStream.ROWS)).isEqualTo(EndlessStream.model(last));
  }
}
