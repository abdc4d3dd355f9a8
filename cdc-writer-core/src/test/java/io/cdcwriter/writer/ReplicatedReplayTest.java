package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The next writer may meet another replica than the one that took an unfinished insert. */
class ReplicatedReplayTest extends ReplicasTestBase {

  @BeforeEach
  void createTable() {
    onEach(
        "CREATE TABLE t (id UInt64) ENGINE = ReplicatedMergeTree(%s) ORDER BY id"
            .formatted(keeper("t")));
  }

  private static Change[] equalRows(long first, long last) {
    return ExactlyOnceTestBase.changes(first, last, version -> upsert(version, "id", 1));
  }

  @Test
  void oneReplicasQueryLogDoesNotProveThatAnInsertNeverArrived() {
    try (FaultProxy dying = FaultProxy.to(url(0))) {
      dying.once(
          FaultProxy.inserts(),
          exchange -> {
            dying.always(
                FaultProxy.any(), Fault.beforeCommit(Reply.error(516, "Authentication failed")));
            Fault.lostReply().apply(exchange);
          });
      stopOn(open(builder().url(dying.url())), equalRows(1, 10));
    }
    // A load balancer would have sent some of the dead writer's receipts to this replica.
    write(through(1), upsert(1, "id", 2).withPosition("other", 1));

    CdcWriter next = through(1);
    write(next, equalRows(1, 4));
    write(next, equalRows(5, 12));

    assertOnBoth("SELECT id, count() FROM t GROUP BY id ORDER BY id", "1 12", "2 1");
  }

  @Test
  void aWriterYieldsToOneWhoseReceiptsItsReplicaHasYetToFetch() {
    CdcWriter old = through(1);
    write(old, equalRows(1, 4));
    cluster.sync(db);

    whileR1Lags(() -> write(through(0), equalRows(3, 14)), () -> write(old, equalRows(5, 20)));

    assertOnBoth("SELECT count() FROM t", "20");
  }

  @Test
  void aWriterThatIsUnderWayGoesOnIfItsReplicaStaysBehind() {
    try (FaultProxy lagging = FaultProxy.to(url(1))) {
      CdcWriter cdc = open(builder().url(lagging.url()));
      write(cdc, equalRows(1, 2));
      FaultProxy.Rule waits =
          lagging.always(
              FaultProxy.sqlContains("_receipts` LIGHTWEIGHT"),
              Fault.beforeCommit(Reply.error(159, "Timeout exceeded")));
      write(cdc, equalRows(3, 4));
      write(cdc, equalRows(5, 6));
      assertThat(waits.hits()).isOne();
    }
    assertOnBoth("SELECT count() FROM t", "6");
  }

  @Test
  void aReceiptCountsTheRowsThatItsReplicaHasYetToFetch() {
    on(1).execute("SYSTEM STOP FETCHES " + db.table("t"));
    on(0).execute("INSERT INTO t VALUES (1), (1)");
    try (FaultProxy lagging = FaultProxy.to(url(1))) {
      lagging.once(
          FaultProxy.sqlContains("`t` LIGHTWEIGHT"),
          Fault.runBefore(() -> on(1).execute("SYSTEM START FETCHES " + db.table("t"))));
      write(open(builder().url(lagging.url())), equalRows(1, 2));
    }

    assertThat(on(1).rows("SELECT DISTINCT rows_after FROM _cdc_writer_receipts"))
        .containsExactly("4");
  }
}
