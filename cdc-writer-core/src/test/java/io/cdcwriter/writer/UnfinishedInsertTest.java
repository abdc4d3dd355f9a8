package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.testkit.Exchange;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A writer ends during an insert, and the next one has to find out how that went. */
class UnfinishedInsertTest extends ExactlyOnceTestBase {

  @AutoClose private FaultProxy dying;

  /** Has a writer die as its insert meets this fault. It can store nothing afterwards. */
  private void dieDuring(Fault fault, Change... changes) {
    dying = FaultProxy.to(db.url());
    dieAt(fault);
    stopOn(open(builder().url(dying.url())), changes);
  }

  private void dieAt(Fault fault) {
    dying.once(
        FaultProxy.inserts(),
        exchange -> {
          dying.always(
              FaultProxy.any(), Fault.beforeCommit(Reply.error(516, "Authentication failed")));
          fault.apply(exchange);
        });
  }

  private static Change[] equalRows(long first, long last) {
    return changes(first, last, version -> upsert(version, "id", 1, "n", 1));
  }

  @Tag("lts")
  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void itsChangesCountOnceInOtherBatches(boolean landed, boolean hasQueryLog) {
    createEvents();
    write(writer(), equalRows(1, 10));
    dieDuring(landed ? Fault.lostReply() : Fault.reset(), equalRows(11, 20));
    if (!hasQueryLog) {
      denyQueryLog();
    }

    CdcWriter next = writer();
    write(next, equalRows(6, 13));
    write(next, equalRows(14, 25));

    assertThat(select("SELECT count() FROM t")).containsExactly("25");
    assertThat(totals()).isEqualTo("25 25");
    // Equal rows are there, and without the log nothing shows that they are older.
    assertThat(codes(next)).hasSize(landed || hasQueryLog ? 0 : 1);
  }

  @ParameterizedTest
  @ValueSource(longs = {9, 5})
  void aRowAtItsVersionOrALaterOneIsNoProof(long version) {
    createVersioned("n Int64");
    createTotals();
    write(writer(), upsert(9, "id", 1, "n", 1));
    dieDuring(Fault.reset(), upsert(version, "id", 1, "n", 10));
    denyQueryLog();
    write(writer(), upsert(9, "id", 1, "n", 1), upsert(version, "id", 1, "n", 10));

    assertThat(totals()).isEqualTo("2 11");
  }

  @Test
  void norIsAnEqualRowAndAnotherWritersGrowth() {
    createEvents();
    write(writer(), equalRows(1, 1));
    dieDuring(Fault.reset(), equalRows(2, 2));
    write(writer(), upsert(1, "id", 7, "n", 10).withPosition("other", 1));
    denyQueryLog();
    write(writer(), equalRows(2, 2));

    assertThat(totals()).isEqualTo("3 12");
  }

  @Test
  void norIsGrowthThatCameAfterTheTableWasCounted() {
    createAppendOnly("n Int64");
    dying = FaultProxy.to(db.url());
    CdcWriter first = open(builder().url(dying.url()));
    write(first, equalRows(1, 1));
    write(writer(), upsert(1, "id", 7, "n", 10).withPosition("other", 1));
    dieAt(Fault.reset());
    stopOn(first, equalRows(2, 2));
    denyQueryLog();
    write(writer(), equalRows(2, 2));

    assertThat(rows("id", "t")).containsExactly("1", "1", "7");
  }

  @ParameterizedTest
  @CsvSource({"true, insert", "false, insert", "true, receipts"})
  void aBatchThatIsEncodedAgainKeepsTheEarlierToken(boolean landed, String refused) {
    createAppendOnly("n Int64");
    dieDuring(landed ? Fault.lostReply() : Fault.reset(), events(1, 10));
    db.execute("INSERT INTO t VALUES (11, 11)");
    if (landed) {
      denyQueryLog();
    }
    CdcWriter next = writer();
    proxy.once(
        purpose(refused).and(Request::isInsert),
        refused.equals("insert")
            ? Fault.beforeCommit(Reply.error(497, "Not enough privileges"))
            : Fault.afterCommit(Reply.error(516, "Authentication failed")));
    stopOn(next, events(1, 10));

    next.table(t()).resume();
    next.flush(Duration.ofSeconds(20));

    assertThat(rows("id", "t")).isEqualTo(ids(1, 11));
  }

  @Test
  void eachReceiptGivesTheTablesSizeWithAllEarlierInserts() {
    createEvents();
    proxy.always(
        FaultProxy.parameterIs("log_comment", "cdc-writer receipts").and(Request::isInsert),
        Fault.runBefore(() -> LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50))));
    write(open(builder().batchRows(5)), equalRows(1, 30));

    assertThat(select("SELECT DISTINCT last_position, rows_after FROM _cdc_writer_receipts"))
        .containsExactlyInAnyOrder("5 5", "10 10", "15 15", "20 20", "25 25", "30 30");
  }

  @Test
  void rowsThatWereDeletedAreNotSentUnderTheirOldToken() {
    createAppendOnly("n Int64");
    write(writer(), events(1, 5));
    dieDuring(Fault.lostReply(), events(6, 10));
    db.execute("DELETE FROM t WHERE id > 3");
    denyQueryLog();
    write(writer(), events(1, 10));

    assertThat(rows("id", "t")).isEqualTo(ids(1, 10));
  }

  @Test
  void anInsertThatArrivesAfterItsReplayIsDropped() throws IOException {
    createEvents();
    List<Exchange> held = new CopyOnWriteArrayList<>();
    List<Request> requests = new CopyOnWriteArrayList<>();
    dieDuring(
        exchange -> {
          requests.add(exchange.request());
          held.add(exchange);
        },
        events(1, 10));

    write(writer(), events(1, 20));
    assertThat(held.get(0).forward(requests.get(0)).status()).isEqualTo(200);

    assertHoldsOnce(1, 20);
  }

  @Test
  void aViewThatMissedTheInsertIsFilledByTheReplay() {
    createEvents();
    db.execute(
        "SYSTEM STOP MERGES totals", "ALTER TABLE totals MODIFY SETTING parts_to_throw_insert = 1");
    write(writer(), events(1, 5));
    stopOn(open(builder().retryFor(Duration.ZERO)), events(6, 10));
    assertThat(totals()).isEqualTo("5 15");
    db.execute("ALTER TABLE totals RESET SETTING parts_to_throw_insert");
    denyQueryLog();

    write(writer(), events(3, 20));

    assertHoldsOnce(1, 20);
  }

  @Test
  void whereNothingProvesItTheChangesAreSentAgainAndTheUserIsTold() {
    db.execute("CREATE TABLE t (id UInt64, n Int64) ENGINE = Null");
    createTotals();
    dieDuring(Fault.lostReply(), events(1, 10));
    denyQueryLog();

    CdcWriter next = writer();
    write(next, events(10, 10));

    assertThat(totals()).isEqualTo("11 65");
    assertThat(next.table(t()).findings())
        .singleElement()
        .satisfies(
            finding ->
                assertThat(finding.toString())
                    .contains("from position 1 to 10", "system.query_log"));
  }

  @Test
  void aWriterThatWasCutOffYieldsToTheOneThatTookOver() {
    createEvents();
    try (FaultProxy cut = FaultProxy.to(db.url())) {
      CdcWriter old = open(builder().url(cut.url()).batchRows(4));
      write(old, events(1, 4));
      FaultProxy.Rule outage = cut.always(FaultProxy.any(), Fault.reset());
      List.of(events(5, 20)).forEach(old.table(t())::write);
      await("the old writer to retry", () -> outage.hits() > 1);

      write(writer(), events(3, 14));
      cut.heal();
      old.flush();
    }
    assertHoldsOnce(1, 20);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2000})
  void twoWritersThatRaceWithOneStreamStoreItOnce(int scale) {
    createEvents();
    List<CdcWriter> writers =
        List.of(open(builder().batchRows(7 * scale)), open(builder().batchRows(10 * scale)));
    writers.forEach(cdc -> cdc.table(t()));
    for (Change change : events(1, 100L * scale)) {
      writers.forEach(cdc -> cdc.table(t()).write(change));
    }
    writers.forEach(CdcWriter::flush);

    assertHoldsOnce(1, 100L * scale);
  }
}
