package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cdcwriter.BufferFullException;
import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.Stats;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.CdcMeters;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The limits that are not under test are an hour long, so a wait that ignores its own hangs. */
class LifeCycleTest extends WriterTestBase {
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Fault BUSY = Fault.beforeCommit(Reply.error(252, "Too many parts"));

  private Relay relay;
  private Set<Thread> earlierThreads;

  @BeforeEach
  void start() throws IOException {
    createVersioned("s String, n Int8");
    relay = Relay.plain(proxy.url());
    earlierThreads = Thread.getAllStackTraces().keySet();
  }

  @AfterEach
  void nothingIsLeft() throws IOException {
    try {
      await("the writer's threads to end", () -> newThreads().isEmpty());
      await("the writer's connections to end", () -> relay.connections() == 0);
    } finally {
      relay.close();
    }
  }

  private List<String> newThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !earlierThreads.contains(thread))
        .map(Thread::getName)
        .filter(
            name ->
                !name.matches(
                    "relay|fault-proxy|HttpClient-\\d+-.*|Keep-Alive-.*|process reaper.*"))
        .toList();
  }

  private ClickHouseCdc.Builder patient() {
    return builder()
        .url(relay.url())
        .requestTimeout(HOUR)
        .retryFor(HOUR)
        .maxBlock(HOUR)
        .closeTimeout(HOUR);
  }

  @Test
  void closingStoresWhatIsLeftAndEndsEverything() {
    CdcWriter cdc = patient().deadLetterTable(db.table("letters")).build();
    Offsets<Integer> offsets = cdc.offsets();
    TableWriter table = cdc.table(t());
    try (cdc;
        CdcMeters meters = new CdcMeters(cdc)) {
      meters.bindTo(new SimpleMeterRegistry());
      write(cdc, upsert(1, "id", 1, "s", "a"));
      table.write(Change.patch(2, row("id", 1, "n", 2)));
      table.write(upsert(3, "id", 2, "n", 300));
      offsets.mark(3);
      assertThat(newThreads()).isNotEmpty();
      assertThat(relay.connections()).isPositive();
    }
    patient().readDeadLetterTable(db.table("letters"), letters::add);

    assertThat(finalRows("id, s, n")).containsExactly("1 a 2");
    assertThat(letterVersions()).containsExactly(3L);
    assertThat(offsets.safe()).contains(3);
    assertThat(cdc.stats().bufferedBytes()).isZero();
    cdc.close();
    assertThatThrownBy(() -> table.write(upsert(4, "id", 1))).hasMessage("The writer is closed");
    assertThatThrownBy(cdc::flush).hasMessage("The writer is closed");
  }

  @Test
  void failedRequestsGiveTheirConnectionsBack() {
    try (CdcWriter cdc = patient().backoff(Duration.ofMillis(1), Duration.ofMillis(1)).build()) {
      write(cdc, upsert(1, "id", 1, "s", "a"));
      long version = 2;
      for (Fault fault :
          List.of(BUSY, Fault.notClickHouse(), Fault.beforeCommit(Reply.page(504)))) {
        // More than a pool has connections.
        proxy.times(33, purpose("read-back"), fault);
        proxy.times(33, FaultProxy.inserts(), fault);
        write(cdc, Change.patch(version++, row("id", 1, "n", 2)));
      }
      await("spare connections to end", () -> relay.connections() <= 2);
    }
    assertThat(finalRows("id, s, n")).containsExactly("1 a 2");
  }

  private CdcWriter hasty(ClickHouseCdc.Builder builder) {
    return builder.closeTimeout(Duration.ofMillis(50)).linger(Duration.ZERO).build();
  }

  private static BooleanSupplier hit(FaultProxy.Rule rule) {
    return () -> rule.hits() > 0;
  }

  private void assertClosingGivesUp(CdcWriter cdc, Change change, BooleanSupplier hangs) {
    Offsets<Integer> offsets = cdc.offsets();
    cdc.table(t()).write(change);
    offsets.mark(1);
    await("the hang", hangs);

    assertThatThrownBy(cdc::close)
        .isInstanceOf(CdcException.class)
        .hasMessageContainingAll(t(), "1 changes are not known to be stored");
    assertThat(offsets.safe()).isEmpty();
    assertThat(cdc.stats().tables().get(t()).state()).isEqualTo(Stats.State.STOPPED);
  }

  @Test
  void closingGivesUpOnRetries() {
    assertClosingGivesUp(
        hasty(patient()), upsert(1, "id", 1), hit(proxy.always(FaultProxy.inserts(), BUSY)));
  }

  @Test
  void closingGivesUpOnAnInsertOrAReadBackThatGetsNoReply() {
    assertClosingGivesUp(
        hasty(patient()),
        upsert(1, "id", 1),
        hit(proxy.once(FaultProxy.inserts(), Fault.silenceAfterCommit())));
    assertClosingGivesUp(
        hasty(patient()),
        Change.patch(2, row("id", 1, "n", 2)),
        hit(proxy.once(purpose("read-back"), Fault.silenceAfterCommit())));
  }

  @Test
  void closingGivesUpOnAFenceThatGetsNoReply() {
    proxy.once(purpose("fence"), Fault.runAfter(() -> relay.fallSilentAfter(0)));
    assertClosingGivesUp(hasty(patient()), upsert(1, "id", 1), relay::hasDropped);
  }

  @Test
  void closingInterruptsASink() {
    CompletableFuture<Boolean> inSink = new CompletableFuture<>();
    CdcWriter cdc =
        hasty(
            patient()
                .deadLetters(
                    batch -> {
                      inSink.complete(true);
                      try {
                        Thread.sleep(HOUR.toMillis());
                      } catch (InterruptedException e) {
                        throw new IOException(e);
                      }
                    }));
    assertClosingGivesUp(cdc, upsert(1, "id", 1, "n", 300), inSink::isDone);
  }

  /** Runs the call on a thread of its own, and interrupts that once it waits. */
  private static void assertHonoursInterrupt(Runnable call, BooleanSupplier waits) {
    CompletableFuture<Throwable> thrown = new CompletableFuture<>();
    CompletableFuture<Boolean> stillInterrupted = new CompletableFuture<>();
    Thread caller =
        new Thread(
            () -> {
              thrown.complete(catchThrowable(call::run));
              stillInterrupted.complete(Thread.currentThread().isInterrupted());
            });
    caller.start();
    await("the call to wait", waits);
    caller.interrupt();
    await("the call to end", stillInterrupted::isDone);

    assertThat(thrown.join()).isInstanceOf(CdcException.class).hasMessageContaining("interrupted");
    assertThat(stillInterrupted.join()).isTrue();
  }

  @Test
  void anInterruptEndsAFlushAndDeliveryGoesOn() {
    try (CdcWriter cdc = patient().build()) {
      cdc.table(t()).write(upsert(1, "id", 1, "s", "a"));
      assertHonoursInterrupt(cdc::flush, hit(proxy.always(FaultProxy.inserts(), BUSY)));
      proxy.heal();
    }
    assertThat(finalRows("id, s")).containsExactly("1 a");
  }

  @Test
  void anInterruptEndsClosing() {
    CdcWriter cdc = patient().build();
    cdc.table(t()).write(upsert(1, "id", 1));
    assertHonoursInterrupt(cdc::close, hit(proxy.once(FaultProxy.inserts(), Fault.stopReading())));
  }

  @Test
  void anInterruptEndsAnOpeningInAHandshakeOrInTheMiddleOfAReply() {
    try (CdcWriter cdc = patient().build()) {
      relay.fallSilentAfter(5000);
      assertHonoursInterrupt(() -> cdc.table(t()), relay::hasDropped);
    }
    await("the connection to end", () -> relay.connections() == 0);
    relay.fallSilentAfter(0);
    try (CdcWriter cdc = patient().url("https://" + Relay.HOST + ":" + relay.port()).build()) {
      assertHonoursInterrupt(() -> cdc.table(t()), () -> relay.connections() > 0);
    }
  }

  @Test
  void closingEndsAnotherThreadsOpening() {
    CdcWriter cdc = patient().build();
    FaultProxy.Rule silence = proxy.once(FaultProxy.any(), Fault.stopReading());
    CompletableFuture<Throwable> thrown =
        CompletableFuture.supplyAsync(
            () -> catchThrowable(() -> cdc.table(t())), task -> new Thread(task).start());
    await("the request", hit(silence));
    cdc.close();
    await("the opening to end", thrown::isDone);

    assertThat(thrown.join()).hasMessageContaining("closed");
  }

  private static Change bulky(long id) {
    return upsert(id, "id", id, "s", "x".repeat(20_000));
  }

  @Test
  void aFullBufferRefusesAChangeWhichCanBeRepeated() {
    try (CdcWriter cdc = patient().memoryBudget(1 << 18).maxBlock(Duration.ofMillis(200)).build()) {
      TableWriter table = cdc.table(t());
      proxy.always(FaultProxy.inserts(), BUSY);
      long accepted = 0;
      while (accepted < 100 && offer(table, bulky(accepted))) {
        accepted++;
      }
      Change refused = bulky(accepted);
      await("the stall", () -> cdc.stats().tables().get(t()).problem() != null);

      assertThat(accepted * 20_000).isBetween(1L << 17, (1L << 18) + 20_000);
      assertThatThrownBy(() -> table.write(refused))
          .isInstanceOf(BufferFullException.class)
          .hasMessageContainingAll(t() + " holds", "of 256 KiB", "252", "not accepted");
      proxy.heal();
      cdc.flush();
      assertThat(finalRows("id"))
          .isEqualTo(LongStream.range(0, accepted).mapToObj(Long::toString).toList());
      write(cdc, refused);
      assertThat(finalRows("max(id)")).containsExactly(Long.toString(accepted));
    }
  }

  private static boolean offer(TableWriter table, Change change) {
    try {
      table.write(change);
      return true;
    } catch (BufferFullException e) {
      return false;
    }
  }

  @Test
  void anInterruptEndsAWaitForRoom() {
    try (CdcWriter cdc = patient().memoryBudget(1 << 18).build()) {
      TableWriter table = cdc.table(t());
      proxy.always(FaultProxy.inserts(), BUSY);
      assertHonoursInterrupt(
          () -> LongStream.range(0, 100).forEach(id -> table.write(bulky(id))),
          () -> cdc.stats().bufferedBytes() >= 1 << 18);
      proxy.heal();
    }
  }

  @Test
  void aTableThatHangsHoldsUpTheOffsetAndNoOtherTable() {
    db.execute("CREATE TABLE slow AS t");
    CdcWriter cdc = hasty(patient().memoryBudget(1 << 18));
    Offsets<Integer> offsets = cdc.offsets();
    FaultProxy.Rule hang =
        proxy.always(FaultProxy.inserts().and(FaultProxy.sqlContains("slow")), Fault.stopReading());
    cdc.table(db.table("slow")).write(bulky(0));
    await("the hang", hit(hang));

    // Three times the budget, so the other table's changes have to settle meanwhile.
    TableWriter table = cdc.table(t());
    LongStream.range(0, 40).forEach(id -> table.write(bulky(id)));
    offsets.mark(1);
    await("the other table", () -> cdc.stats().tables().get(t()).bufferedBytes() == 0);

    assertThat(finalRows("id"))
        .isEqualTo(LongStream.range(0, 40).mapToObj(Long::toString).toList());
    assertThat(offsets.safe()).isEmpty();
    assertThatThrownBy(cdc::close)
        .hasMessageContainingAll(db.table("slow"), "not known to be stored");
  }
}
