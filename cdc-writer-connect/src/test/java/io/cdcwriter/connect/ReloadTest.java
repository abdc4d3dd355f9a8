package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is stored about a mirror hides no row of a reload, and goes with its database. */
@ExtendWith(ClickHouseExtension.class)
class ReloadTest {
  private static final String ROW = "'s':''";

  private final TestDatabase db;
  private final Pipeline pipeline;
  private final Source source = new Source(TEXT);

  ReloadTest(TestDatabase db) {
    this.db = db;
    pipeline = new Pipeline(db);
  }

  private List<String> ids() {
    return db.rows("SELECT id FROM t FINAL ORDER BY id");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TRUNCATE TABLE t", "DROP TABLE t"})
  void anEmptiedMirrorTakesTheEventsAgain(String ddl) {
    JsonEvent row = source.postgres(10).create(1, ROW);
    List<JsonEvent> rest =
        List.of(source.postgres(20).truncate(), source.postgres(30).create(2, ROW));
    pipeline.run(row);
    pipeline.run(rest);
    db.execute(ddl);

    pipeline.run(row);
    assertThat(ids()).containsExactly("1");
    pipeline.run(rest);
    pipeline.run(row);
    assertThat(ids()).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TRUNCATE TABLE t", "DROP TABLE t"})
  void aTruncateBeforeTheFirstRowDoesNotHideAReload(String ddl) {
    pipeline.run(source.postgres(20).truncate(), source.postgres(30).create(2, ROW));
    db.execute(ddl);
    pipeline.run(source.postgres(10).create(1, ROW));

    assertThat(ids()).containsExactly("1");
  }

  @Test
  void anOpenWriterSweepsAgainWhenItsSnapshotsAreReplayed() {
    List<JsonEvent> events =
        List.of(
            source.postgres(null, 10).read("last", 1, ROW),
            source.postgres(null, 40).read("last", 2, ROW));
    try (CdcWriter cdc = pipeline.connect()) {
      DebeziumWriter debezium = pipeline.start(cdc);
      events.forEach(debezium::write);
      cdc.flush();
      db.execute("TRUNCATE TABLE t");
      events.forEach(debezium::write);
    }

    assertThat(ids()).containsExactly("2");
  }

  @Test
  void aRenamedDatabaseGoesOn() {
    JsonEvent truncated = source.postgres(10).create(1, ROW);
    JsonEvent late = source.postgres(11).create(7, ROW);
    pipeline.run(truncated, source.postgres(20).truncate(), source.postgres(30).create(2, ROW));
    String renamed = db.name() + "_renamed";
    String ids = "SELECT id FROM " + renamed + ".t FINAL ORDER BY id";
    db.execute("RENAME DATABASE " + db.name() + " TO " + renamed);
    try (TestDatabase other = db.server().createDatabase()) {
      // The test's own statements still name the old database.
      other.execute("CREATE DATABASE " + db.name());
    }
    try (CdcWriter cdc = pipeline.connect()) {
      DebeziumWriter debezium = DebeziumWriter.builder(cdc, renamed).build();
      debezium.write(late);
      cdc.flush();
      assertThat(db.rows(ids)).containsExactly("2");

      debezium.write(source.postgres(null, 40).read("last", 3, ROW));
      cdc.flush();
      assertThat(db.rows(ids)).containsExactly("3");
    } finally {
      db.execute("DROP DATABASE " + renamed);
    }
  }
}
