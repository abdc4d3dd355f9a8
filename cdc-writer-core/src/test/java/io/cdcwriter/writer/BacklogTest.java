package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Request;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Large batches that wait for their turn get their receipts together. */
class BacklogTest extends ExactlyOnceTestBase {
  private static final int BATCH = 10_000;
  private static final int CHANGES = 12 * BATCH;
  private static final Predicate<Request> RECEIPTS = purpose("receipts").and(Request::isInsert);

  @BeforeEach
  void createTable() {
    createAppendOnly("n UInt8, at DateTime DEFAULT now()");
    // A writer first makes sure that such queries are logged.
    write(writer(), upsert(1, "id", 0, "n", 1).withPosition("earlier", 1));
    db.execute("SYSTEM FLUSH LOGS", "TRUNCATE TABLE t", "TRUNCATE TABLE _cdc_writer_receipts");
    proxy.forgetRequests();
  }

  private static Change event(long version) {
    return upsert(version, "id", version, "n", 1);
  }

  /** Holds back the first receipt until all the changes are in the queue. */
  private CdcWriter backlog(FaultProxy via, LongFunction<Change> change) {
    CompletableFuture<Boolean> queued = new CompletableFuture<>();
    CdcWriter cdc =
        open(
            builder()
                .url(via.url())
                .batchRows(BATCH)
                .retryFor(Duration.ofSeconds(1))
                .deadLetters(letters::addAll));
    TableWriter table = cdc.table(t());
    via.once(purpose("receipts"), Fault.runBefore(queued::join));
    LongStream.rangeClosed(1, CHANGES).mapToObj(change).forEach(table::write);
    queued.complete(true);
    return cdc;
  }

  private void replay(LongFunction<Change> change) {
    CdcWriter cdc = open(builder().batchRows(17_000).deadLetters(letter -> {}));
    write(cdc, changes(5, CHANGES, change));
    assertThat(codes(cdc)).isEmpty();
  }

  private List<String> missingOrDoubled() {
    return select(
        "SELECT id, sum(n) - 1 FROM (SELECT id, n FROM t UNION ALL SELECT number, 0 FROM numbers(1, %s))"
                .formatted(CHANGES)
            + " GROUP BY id HAVING sum(n) != 1 ORDER BY id LIMIT 5");
  }

  private List<String> states() {
    return select("SELECT DISTINCT argMax(state, at) FROM _cdc_writer_receipts GROUP BY id");
  }

  @Test
  void eachBatchHasItsOwnReceipt() {
    backlog(proxy, BacklogTest::event).flush();

    assertThat(proxy.requests(RECEIPTS)).hasSizeLessThan(CHANGES / BATCH);
    assertThat(
            select(
                "SELECT first_position, last_position, rows_after, length(hashes)"
                    + " FROM _cdc_writer_receipts WHERE state = 'SENDING' AND notEmpty(hashes) ORDER BY 1"))
        .isEqualTo(
            LongStream.rangeClosed(1, CHANGES / BATCH)
                .map(batch -> batch * BATCH)
                .mapToObj(last -> "%s %s %s %s".formatted(last - BATCH + 1, last, last, BATCH))
                .toList());
    assertThat(states()).containsExactly("STORED");
    replay(BacklogTest::event);
    assertThat(missingOrDoubled()).isEmpty();
  }

  @Test
  void withoutAQueryLogEachIsAnnouncedAlone() {
    denyQueryLog();

    backlog(proxy, BacklogTest::event).flush();

    assertThat(
            select("SELECT count() FROM _cdc_writer_receipts WHERE notEmpty(hashes) GROUP BY at"))
        .containsOnly("1");
  }

  @Test
  void noReceiptStaysOpenAfterAnOutage() {
    AtomicInteger inserts = new AtomicInteger();
    proxy.always(
        FaultProxy.inserts(),
        exchange -> {
          if (inserts.incrementAndGet() == 5) {
            // By then the next batch is encoded.
            LockSupport.parkNanos(Duration.ofMillis(300).toNanos());
            proxy.heal();
            proxy.always(FaultProxy.any(), Fault.reset());
          }
          (inserts.get() < 5 ? Fault.none() : Fault.reset()).apply(exchange);
        });
    CdcWriter cdc = backlog(proxy, BacklogTest::event);
    await("the stop", () -> catchThrowable(cdc::flush) instanceof TableStoppedException);

    proxy.heal();
    cdc.table(t()).resume();
    cdc.flush();

    assertThat(missingOrDoubled()).isEmpty();
    assertThat(states()).isSubsetOf("STORED", "WITHDRAWN");
  }

  @Test
  void aBadRowIsNotInTheReceiptThatStands() {
    backlog(
            proxy,
            version ->
                version == 75_000 ? upsert(version, "id", version, "n", 300) : event(version))
        .flush();
    assertThat(letterVersions()).containsExactly(75_000L);
    assertThat(missingOrDoubled()).containsExactly("75000 -1");
    assertThat(states()).containsOnly("STORED", "WITHDRAWN");

    db.execute("ALTER TABLE t MODIFY COLUMN n UInt16");
    replay(
        version -> version == 75_000 ? upsert(version, "id", version, "n", 300) : event(version));

    assertThat(missingOrDoubled()).containsExactly("75000 299");
  }

  @Test
  void aBatchThatBecomesTwoInsertsGetsNewReceipts() {
    LongFunction<Change> change =
        version ->
            version == 75_000
                ? upsert(version, "id", version, "n", 1, "at", "2026-01-01T00:00:00Z")
                : event(version);
    backlog(proxy, change).flush();

    assertThat(states()).containsOnly("STORED", "WITHDRAWN");
    replay(change);
    assertThat(missingOrDoubled()).isEmpty();
  }

  @Tag("lts")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theTablesSizeProvesAllInsertsOfAWriterThatDied(boolean lastLanded) {
    try (FaultProxy dying = FaultProxy.to(db.url())) {
      AtomicInteger inserts = new AtomicInteger();
      dying.always(
          FaultProxy.inserts(),
          exchange -> {
            if (inserts.incrementAndGet() < 8) {
              Fault.none().apply(exchange);
              return;
            }
            dying.heal();
            dying.always(
                FaultProxy.any(), Fault.beforeCommit(Reply.error(516, "Authentication failed")));
            (lastLanded ? Fault.lostReply() : Fault.reset()).apply(exchange);
          });
      assertThatThrownBy(backlog(dying, BacklogTest::event)::flush)
          .isInstanceOf(TableStoppedException.class);
    }
    denyQueryLog();

    replay(BacklogTest::event);

    assertThat(missingOrDoubled()).isEmpty();
  }

  @Test
  void aTableThatStopsSaysWhichInsertsWereStored() {
    AtomicInteger inserts = new AtomicInteger();
    proxy.always(
        FaultProxy.inserts(),
        exchange ->
            (inserts.incrementAndGet() < 8
                    ? Fault.none()
                    : Fault.beforeCommit(Reply.error(497, "Not enough privileges")))
                .apply(exchange));
    CdcWriter cdc = backlog(proxy, BacklogTest::event);
    assertThatThrownBy(cdc::flush).isInstanceOf(TableStoppedException.class);

    assertThat(select("SELECT max(last_position) FROM _cdc_writer_receipts WHERE state = 'STORED'"))
        .containsExactly("70000");
    proxy.heal();
    cdc.table(t()).resume();
    cdc.flush();
    assertThat(missingOrDoubled()).isEmpty();
    assertThat(states()).containsOnly("STORED", "WITHDRAWN");
  }
}
