package io.cdcwriter.writer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cdcwriter.CdcListener;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.Stats;
import io.cdcwriter.TableOptions.OnMissing;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.clickhouse.CdcMeters;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MonitoringTest extends WriterTestBase {
  private static final Fault TOO_MANY_PARTS =
      Fault.beforeCommit(Reply.error(252, "Too many parts"));

  private final PrintStream console = System.err;
  private final ByteArrayOutputStream log = new ByteArrayOutputStream();
  private final MeterRegistry registry = new SimpleMeterRegistry();

  @BeforeEach
  void captureLog() {
    System.setErr(new PrintStream(log, true, UTF_8));
  }

  @AfterEach
  void releaseLog() {
    System.setErr(console);
  }

  private List<String> logLines() {
    return log.toString(UTF_8).lines().toList();
  }

  private Stats.Table stats(CdcWriter cdc) {
    return cdc.stats().tables().get(t());
  }

  /** Returns -1 while there is no such meter. */
  private long meter(String name, String... tags) {
    Meter meter = registry.find("cdc.writer." + name).tags(tags).meter();
    return meter == null ? -1 : (long) Math.ceil(meter.measure().iterator().next().getValue());
  }

  private static final class Diary implements CdcListener {
    final List<String> events = new CopyOnWriteArrayList<>();
    final AtomicLong bytes = new AtomicLong();

    @Override
    public void onOpen(String table) {
      events.add("open " + table);
    }

    @Override
    public void onBatch(String table, int rows, long size, Duration took) {
      events.add("batch " + rows);
      bytes.addAndGet(size);
    }

    @Override
    public void onRetry(String table, int code, String problem) {
      events.add("retry " + code);
    }

    @Override
    public void onDeadLetter(DeadLetter letter) {
      events.add("letter " + letter.change().version());
    }

    @Override
    public void onDdl(String table, String sql) {
      events.add(sql.contains("ADD COLUMN") ? "add column" : sql);
    }

    @Override
    public void onStop(TableStoppedException cause) {
      events.add("stop " + cause.table());
    }
  }

  @Test
  void statsListenerAndMetersTellWhatHappened() {
    createVersioned("n Int8, c Int8");
    Diary diary = new Diary();
    CdcWriter cdc =
        open(builder().listener(diary).deadLetters(letters::addAll).memoryBudget(1 << 24));
    try (CdcMeters meters = new CdcMeters(cdc, Tags.of("source", "shop"))) {
      meters.bindTo(registry);
      cdc.table(t(), options -> options.clamp("c").onMissing(OnMissing.ADD));
      proxy.times(2, FaultProxy.inserts(), TOO_MANY_PARTS);
      proxy.once(FaultProxy.inserts(), Fault.reset());
      write(
          cdc,
          upsert(1, "id", 1, "n", 1, "c", 1, "added", "a"),
          upsert(2, "id", 1, "n", 2, "c", 2, "added", "b"),
          upsert(3, "id", 2, "n", 3, "c", 300, "added", "c"),
          upsert(4, "id", 3, "n", 300, "c", 4, "added", "d"));
      long sent = proxy.requests(FaultProxy.inserts()).get(3).body().length;
      Stats all = cdc.stats();

      assertThat(finalRows("id, n, c, added")).containsExactly("1 2 2 b", "2 3 127 c");
      assertThat(stats(cdc))
          .isEqualTo(
              new Stats.Table(
                  Stats.State.IDLE,
                  null,
                  2,
                  sent,
                  1,
                  1,
                  1,
                  1,
                  Map.of(252, 2L, 0, 1L),
                  1,
                  0,
                  Duration.ZERO));
      assertThat(all.fences()).isEqualTo(proxy.requests(purpose("fence")).size());
      assertThat(diary.bytes).hasValue(sent);
      assertThat(diary.events)
          .filteredOn(event -> !event.contains("_cdc_writer_state"))
          .containsExactly(
              "open " + t(),
              "add column",
              "retry 252",
              "retry 252",
              "retry 0",
              "batch 2",
              "letter 4");

      await("the meters", () -> meter("rows") == 2 && meter("state", "state", "idle") == 1);
      assertThat(List.of("sent", "batches", "superseded", "dead.letters", "changed.values", "ddl"))
          .map(name -> meter(name, "table", t(), "source", "shop"))
          .containsExactly(sent, 1L, 1L, 1L, 1L, 1L);
      assertThat(List.of("buffer.used", "buffer.limit", "metadata.reads", "fences"))
          .map(name -> meter(name, "source", "shop"))
          .containsExactly(0L, 1L << 24, all.metadataReads(), all.fences());
      await(
          "the retries' meters",
          () -> meter("retries", "code", "252") == 2 && meter("retries", "code", "0") == 1);
    }
    assertThat(registry.getMeters()).isEmpty();
  }

  @Test
  void aStalledTableLooksStalledUntilItRecoversOrStops() {
    createVersioned("n Int8");
    Diary diary = new Diary();
    CdcWriter cdc = open(builder().linger(Duration.ZERO).listener(diary));
    proxy.always(FaultProxy.inserts(), TOO_MANY_PARTS);
    cdc.table(t()).write(upsert(1, "id", 1));
    await("the stall", () -> stats(cdc).state() == Stats.State.STALLED);

    assertThat(stats(cdc).problem()).contains("252", "Too many parts");
    assertThat(stats(cdc).bufferedBytes()).isBetween(1L, cdc.stats().bufferedBytes());
    try (CdcMeters meters = new CdcMeters(cdc)) {
      meters.bindTo(registry);
      assertThat(List.of("idle", "writing", "stalled", "stopped"))
          .map(state -> meter("state", "state", state))
          .containsExactly(0L, 0L, 1L, 0L);
      assertThat(meter("unsettled.age")).isPositive();
      assertThat(meter("unsettled.size")).isEqualTo(stats(cdc).bufferedBytes());
    }

    proxy.heal();
    cdc.flush();
    assertThat(stats(cdc).state()).isEqualTo(Stats.State.IDLE);
    assertThat(stats(cdc).problem()).isNull();

    TableStoppedException stop = stopOn(cdc, upsert(2, "id", 2, "n", 300));
    assertThat(stats(cdc).state()).isEqualTo(Stats.State.STOPPED);
    assertThat(stats(cdc).problem()).isEqualTo(stop.getMessage());
    assertThat(diary.events).endsWith("stop " + t());
  }

  @Test
  void twoWritersCannotSilentlyShareMeters() {
    try (CdcMeters first = new CdcMeters(writer(), Tags.of("source", "a"));
        CdcMeters same = new CdcMeters(writer(), Tags.of("source", "a"));
        CdcMeters other = new CdcMeters(writer(), Tags.of("source", "b"))) {
      first.bindTo(registry);
      first.bindTo(registry);
      other.bindTo(registry);

      assertThatThrownBy(() -> same.bindTo(registry)).hasMessageContaining("its own tags");
      assertThat(registry.find("cdc.writer.buffer.limit").meters()).hasSize(2);
    }
  }

  @Test
  void repeatedTroubleIsLoggedOnceWhoeverLogsIt() {
    createVersioned("n Int8");
    CdcWriter cdc = writerWithSink();
    proxy.times(5, FaultProxy.inserts(), TOO_MANY_PARTS);
    proxy.times(5, FaultProxy.inserts(), Fault.reset());
    proxy.times(3, purpose("fence"), Fault.cutReply());
    for (int status : List.of(200, 429, 500, 502, 503, 504)) {
      proxy.times(3, FaultProxy.inserts(), Fault.beforeCommit(Reply.page(status)));
    }
    write(
        cdc,
        LongStream.range(0, 50)
            .mapToObj(id -> upsert(id, "id", id, "n", 100 + id))
            .toArray(Change[]::new));

    assertThat(letters).hasSize(22);
    assertThat(logLines())
        .satisfiesExactly(
            line -> assertThat(line).contains("WARN", t(), "retrying after"),
            line -> assertThat(line).contains("WARN", t(), "a dead letter was stored", "`n`"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE t MODIFY COLUMN s UUID",
        "ALTER TABLE t ADD CONSTRAINT short CHECK length(s) < 3",
        "ALTER TABLE t ADD COLUMN n Int8 MATERIALIZED toInt8(s)",
        "CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY d"
            + WINDOW
            + " AS SELECT toDate(s) AS d FROM t"
      })
  void noRowValueReachesALogAMessageOrAReason(String trap) {
    createVersioned("s String");
    db.execute(trap);
    Change change = upsert(1, "id", 1, "s", "hush-hush");
    CdcListener careless =
        new CdcListener() {
          @Override
          public void onDeadLetter(DeadLetter letter) {
            throw new IllegalStateException(letter.change().row().toString());
          }
        };
    write(open(builder().deadLetters(letters::addAll).listener(careless)), change);
    stopOn(writer(), change).printStackTrace(System.err);

    assertThat(letters).singleElement().asString().doesNotContain("hush");
    assertThat(log.toString(UTF_8))
        .contains("has stopped", "the listener threw")
        .doesNotContain("hush");
  }

  @Test
  void noPasswordReachesALogOrAMessage() {
    List<Runnable> mistakes =
        List.of(
            () -> open(builder().credentials(db.user(), "hush-hush")).table(t()),
            () -> open(builder().credentials("nobody", "hush-hush")).table(t()),
            () -> builder().url("http://me:hush@localhost:8123"),
            () -> builder().url("http://localhost:8123/?password=hush"),
            () -> builder().accessToken("hush\nhush"));
    mistakes.forEach(mistake -> catchThrowable(mistake::run).printStackTrace(System.err));

    assertThat(log.toString(UTF_8)).contains("Authentication failed").doesNotContain("hush");
  }
}
