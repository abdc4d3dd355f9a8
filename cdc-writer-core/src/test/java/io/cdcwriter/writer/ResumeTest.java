package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.BufferFullException;
import io.cdcwriter.CdcException;
import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.Offsets;
import io.cdcwriter.Stats;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.SkippingClock;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Requires;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stopped table goes on from where it stopped, in the same writer. */
class ResumeTest extends WriterTestBase {
  @Test
  @Requires(Feature.FULL_SERVER)
  void afterAGrantIsRestored() {
    createAppendOnly("s String");
    db.execute("CREATE TABLE other AS t", "CREATE USER " + db.name());
    db.execute("GRANT SELECT, INSERT ON %s.* TO %1$s".formatted(db.name()));
    CdcWriter cdc = open(builder().credentials(db.name(), "").batchRows(2));
    Offsets<Integer> offsets = cdc.offsets();
    TableWriter other = cdc.table(db.table("other"));
    write(cdc, upsert(1, "id", 1));
    offsets.mark(1);

    // The first attempt lands, so only its token keeps the resumed one from counting twice.
    proxy.once(
        purpose("insert"),
        exchange -> {
          exchange.forward(exchange.request());
          db.execute("REVOKE INSERT ON %s FROM %s".formatted(t(), db.name()));
        });
    assertThat(stopOn(cdc, upsert(2, "id", 2), upsert(3, "id", 3), upsert(4, "id", 4)))
        .hasMessageContaining("INSERT")
        .matches(stop -> !stop.isRetriable());
    offsets.mark(4);
    other.write(upsert(5, "id", 5));
    cdc.table(t()).resume();
    assertThat(stopOn(cdc)).hasMessageContaining("INSERT");
    assertThat(rows("id", "other")).containsExactly("5");
    assertThat(offsets.safe()).contains(1);

    db.execute("GRANT INSERT ON %s TO %s".formatted(t(), db.name()));
    cdc.table(t()).resume();
    write(cdc, upsert(6, "id", 6));

    assertThat(rows("id", "t")).containsExactly("1", "2", "3", "4", "6");
    assertThat(offsets.safe()).contains(4);
    assertThat(cdc.stats().bufferedBytes()).isZero();
  }

  @Test
  void afterAMissingColumnIsAdded() {
    createVersioned("s String");
    CdcWriter cdc = writer();
    assertThat(stopOn(cdc, upsert(1, "id", 1, "s", "a"), upsert(2, "id", 2, "n", 7)))
        .hasMessageContaining("ADD COLUMN");
    assertThatThrownBy(() -> cdc.table(t()).write(upsert(3, "id", 3)))
        .isInstanceOf(TableStoppedException.class);

    db.execute("ALTER TABLE t ADD COLUMN n UInt8");
    cdc.resume();
    write(cdc, Change.patch(4, row("id", 1, "n", 8)));

    assertThat(finalRows("id, s, n")).containsExactly("1 a 8", "2  7");
    assertThat(cdc.stats().tables().get(t()).state()).isEqualTo(Stats.State.IDLE);
  }

  @Test
  void afterTheColumnOfABadRowIsWidened() {
    createAppendOnly("n UInt8");
    CdcWriter cdc = writer();
    stopOn(
        cdc, upsert(1, "id", 1, "n", 1), upsert(2, "id", 2, "n", 300), upsert(3, "id", 3, "n", 3));

    db.execute("ALTER TABLE t MODIFY COLUMN n UInt16");
    cdc.resume();
    cdc.flush();

    assertThat(rows("id, n", "t")).containsExactly("1 1", "2 300", "3 3");
  }

  @Test
  void afterAnUnsafeViewIsDropped() {
    createAppendOnly("n UInt8");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1));
    db.execute("CREATE MATERIALIZED VIEW v ENGINE = Memory AS SELECT id FROM t");
    assertThat(stopOn(cdc, upsert(2, "id", 2))).hasMessageContaining("NO_DEDUPLICATION");

    db.execute("DROP VIEW v");
    cdc.resume();
    cdc.flush();

    assertThat(rows("id", "t")).containsExactly("1", "2");
  }

  @Test
  void notWhereWritingDamagedRowsAgainWouldDoubleThem() {
    createAppendOnly("n UInt16");
    proxy.once(
        purpose("insert"), Fault.runAfter(() -> db.execute("ALTER TABLE t MODIFY COLUMN n UInt8")));
    CdcWriter cdc = writer();
    assertThat(stopOn(cdc, upsert(1, "id", 1, "n", 7)).inDoubt()).isTrue();

    assertThatThrownBy(cdc::resume).hasMessageContaining("could double them");
    assertThat(rows("id", "t")).containsExactly("1");
  }

  @Test
  void aStoppedTableGivesUpItsMemoryOnlyWhenOthersNeedIt() {
    createVersioned("s String");
    db.execute("CREATE TABLE other AS t");
    CdcWriter cdc = open(builder().memoryBudget(1 << 20).batchBytes(1 << 20));
    Offsets<Integer> offsets = cdc.offsets();
    for (int id = 1; cdc.stats().bufferedBytes() < 900_000; id++) {
      cdc.table(t()).write(upsert(id, "id", id, "typo", "x".repeat(10_000)));
    }
    stopOn(cdc);

    TableWriter other = cdc.table(db.table("other"));
    for (int id = 1; id <= 300; id++) {
      other.write(upsert(id, "id", id, "s", "y".repeat(10_000)));
    }
    offsets.mark(1);
    stopOn(cdc);

    assertThat(select("SELECT count(), sum(id), uniq(s) FROM other"))
        .containsExactly("300 45150 1");
    assertThatThrownBy(cdc::resume).hasMessageContaining("replay from the safe offset");
    assertThat(offsets.safe()).isEmpty();
    assertThat(cdc.stats().bufferedBytes()).isZero();
  }

  @Test
  void aShortDetachIsWaitedOut() {
    createAppendOnly("s String");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1));
    db.execute("DETACH TABLE t SYNC");
    cdc.table(t()).write(upsert(2, "id", 2));
    assertThatThrownBy(() -> cdc.flush(Duration.ofMillis(500)))
        .isInstanceOfSatisfying(CdcException.class, e -> assertThat(e.isRetriable()).isTrue());

    db.execute("ATTACH TABLE t");
    cdc.flush();

    assertThat(rows("id", "t")).containsExactly("1", "2");
  }

  @Test
  void aDeadLetterSinkThatFailsOnceIsCalledAgain() {
    createAppendOnly("n UInt8");
    AtomicBoolean failed = new AtomicBoolean();
    DeadLetterSink sink =
        bad -> {
          if (!failed.getAndSet(true)) {
            throw new IOException("full");
          }
          letters.addAll(bad);
        };

    write(
        open(builder().deadLetters(sink)),
        upsert(1, "id", 1, "n", 1),
        upsert(2, "id", 2, "n", 300));

    assertThat(rows("id", "t")).containsExactly("1");
    assertThat(letterVersions()).containsExactly(2L);
  }

  @ParameterizedTest
  @Tag("lts")
  @ValueSource(booleans = {false, true})
  void aTruncateEndsInAVersionedViewDespiteAFault(boolean viewMissesIt) {
    createVersioned("s String");
    db.execute("CREATE TABLE copy AS t", "CREATE MATERIALIZED VIEW v TO copy AS SELECT * FROM t");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1), upsert(9, "id", 2), upsert(10, "id", 3));
    proxy.once(
        purpose("truncate").and(FaultProxy.sqlContains("FINAL")),
        exchange -> {
          if (viewMissesIt) {
            db.execute("DETACH VIEW v");
            exchange.forward(exchange.request());
            db.execute("ATTACH TABLE v");
          }
          exchange.reply(Reply.page(503));
        });

    write(cdc, Change.truncate(10));

    assertThat(finalRows("id")).containsExactly("3");
    assertThat(rows("id", "copy FINAL")).containsExactly("3");
  }

  @Test
  void anErrorInTheListenerDoublesNothing() {
    createAppendOnly("s String");
    AtomicBoolean thrown = new AtomicBoolean();
    CdcListener listener =
        new CdcListener() {
          @Override
          public void onBatch(String table, int rows, long bytes, Duration took) {
            if (!thrown.getAndSet(true)) {
              throw new OutOfMemoryError();
            }
          }
        };
    CdcWriter cdc = open(builder().listener(listener));
    stopOn(cdc, upsert(1, "id", 1));

    cdc.resume();
    cdc.flush();

    assertThat(rows("id", "t")).containsExactly("1");
  }

  @Test
  void aListenerMayResumeTheTableThatItHearsOf() {
    createVersioned("s String");
    AtomicReference<CdcWriter> cdc = new AtomicReference<>();
    CdcListener listener =
        new CdcListener() {
          @Override
          public void onStop(TableStoppedException cause) {
            db.execute("ALTER TABLE t ADD COLUMN n UInt8");
            cdc.get().resume();
          }
        };
    cdc.set(open(builder().listener(listener)));

    write(cdc.get(), upsert(1, "id", 1, "n", 7));

    assertThat(finalRows("id, n")).containsExactly("1 7");
  }

  @Test
  void aBatchThatWasTurnedAwayFollowsAnExchangeMeanwhile() {
    createAppendOnly("s String");
    db.execute("CREATE TABLE fresh AS t");
    SkippingClock clock = new SkippingClock();
    proxy.once(
        purpose("insert"),
        exchange -> {
          db.execute("EXCHANGE TABLES t AND fresh");
          clock.skip(Duration.ofSeconds(2));
          exchange.reply(Reply.error(252, "Too many parts"));
        });

    write(closeAfterTest(clock.build(builder())), upsert(1, "id", 1));

    assertThat(rows("id", "t")).containsExactly("1");
  }

  @Test
  void aTableThatWaitsLeavesRoomForTheOthers() {
    createVersioned("s String");
    db.execute("CREATE TABLE other AS t");
    CdcWriter cdc =
        open(builder().memoryBudget(1 << 20).linger(Duration.ZERO).maxBlock(Duration.ofSeconds(2)));
    TableWriter waiting = cdc.table(t());
    TableWriter other = cdc.table(db.table("other"));
    db.execute("DETACH TABLE t SYNC");
    waiting.write(upsert(1, "id", 1));
    await("a stall", () -> cdc.stats().tables().get(t()).state() == Stats.State.STALLED);
    assertThatThrownBy(
            () ->
                IntStream.range(2, 1000)
                    .forEach(id -> waiting.write(upsert(id, "id", id, "s", "x".repeat(10_000)))))
        .isInstanceOf(BufferFullException.class);

    IntStream.rangeClosed(1, 100)
        .forEach(id -> other.write(upsert(id, "id", id, "s", "y".repeat(10_000))));
    db.execute("ATTACH TABLE t");
    cdc.flush();

    assertThat(select("SELECT count(), sum(id) FROM other")).containsExactly("100 5050");
  }

  @Test
  void aCloseThatRanOutOfTimeIsNotRetriable() {
    createVersioned("s String");
    CdcWriter cdc = open(builder().closeTimeout(Duration.ofMillis(100)));
    cdc.table(t()).write(upsert(1, "id", 1));
    proxy.always(purpose("insert"), Fault.beforeCommit(Reply.page(503)));

    assertThatThrownBy(cdc::close)
        .isInstanceOfSatisfying(CdcException.class, e -> assertThat(e.isRetriable()).isFalse());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void longAfterALostReplyRowsAreLookedUpUnlessAViewMayLackThem(boolean hasView) {
    createAppendOnly("s String");
    if (hasView) {
      db.execute(
          "CREATE MATERIALIZED VIEW v ENGINE = ReplacingMergeTree ORDER BY id AS SELECT id FROM t");
    }
    SkippingClock clock = new SkippingClock();
    proxy.once(
        purpose("insert"),
        exchange -> {
          exchange.forward(exchange.request());
          IntStream.range(100, 210)
              .forEach(id -> db.execute("INSERT INTO t (id) VALUES (" + id + ")"));
          clock.skip(Duration.ofMinutes(8));
        });
    CdcWriter cdc = closeAfterTest(clock.build(builder().retryFor(Duration.ofHours(1))));

    if (hasView) {
      assertThat(stopOn(cdc, upsert(1, "id", 1)).inDoubt()).isTrue();
    } else {
      write(cdc, upsert(1, "id", 1));
    }

    assertThat(select("SELECT id FROM t WHERE id < 100")).containsExactly("1");
  }
}
