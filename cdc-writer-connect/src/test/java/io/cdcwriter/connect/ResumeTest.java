package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.LARGE;
import static io.cdcwriter.connect.Source.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.TestDatabase;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The same Debezium writer goes on after a failure. */
@ExtendWith(ClickHouseExtension.class)
class ResumeTest {
  private final Source source = new Source(TEXT);

  private static ClickHouseCdc.Builder builder(TestDatabase db, String url) {
    return ClickHouseCdc.builder().url(url).credentials(db.user(), db.password());
  }

  @Test
  void aMirrorThatStopsBetweenTheHalvesOfAKeyChange(TestDatabase db) {
    new Pipeline(db).run(source.postgres(10).create(1, "'s':'large'"));
    try (CdcWriter cdc = builder(db, db.url()).allowDdl(false).build();
        DebeziumWriter debezium = DebeziumWriter.builder(cdc, db.name()).build()) {
      source.fields(TEXT, "'field':'n','type':'int32'");
      debezium.write(source.postgres(20).create(3, "'s':'new','n':7"));
      List<JsonEvent> halves = source.postgres(30).move(1, 2, "'n':8,'s':" + LARGE);
      debezium.write(halves.get(0));
      assertThatThrownBy(cdc::flush).hasMessageContaining("ADD COLUMN");
      assertThatThrownBy(() -> debezium.write(halves.get(1)))
          .isInstanceOf(TableStoppedException.class);

      db.execute("ALTER TABLE t ADD COLUMN n Int32");
      debezium.resume();
      debezium.write(halves.get(1));
    }
    assertThat(db.rows("SELECT id, s, n FROM t FINAL ORDER BY id"))
        .containsExactly("2\tlarge\t8", "3\tnew\t7");
  }

  @Test
  void aRowIsNotDoubledWhenOnlyTheNoteAfterItFails(TestDatabase db) {
    try (FaultProxy proxy = FaultProxy.to(db.url());
        CdcWriter cdc = builder(db, proxy.url()).retryFor(Duration.ZERO).build();
        DebeziumWriter debezium =
            DebeziumWriter.builder(cdc, db.name()).appendKeyless(true).build()) {
      JsonEvent row = source.keyless().postgres(null, 20).read("last", 1, "'s':'once'");
      proxy.once(
          FaultProxy.sqlContains("\"last\""),
          Fault.beforeCommit(Reply.error(202, "Too many queries")));
      assertThatThrownBy(() -> debezium.write(row)).hasMessageContaining("_cdc_writer_state");
      debezium.write(row);
    }
    assertThat(db.rows("SELECT id, s FROM t")).containsExactly("1\tonce");
  }
}
