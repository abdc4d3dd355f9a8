package io.cdcwriter.bench;

import io.cdcwriter.bench.Scenario.Trait;
import io.cdcwriter.cli.ClickHouse;
import io.cdcwriter.cli.Progress;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Runs one scenario. The order is shuffled each round, so that drift favours no contender. */
final class Race {
  private static final double MIB = 1 << 20;
  private static final Duration LATENCY = Duration.ofMillis(20);

  /**
   * A virtual machine returns free pages to its host after two seconds, and they come back slowly.
   */
  private static final Duration PAUSE = Duration.ofSeconds(3);

  private record Entry(Contender contender, Tables tables, Feeder feeder, Result result) {}

  private final Scenario scenario;
  private final Dataset data;
  private final TestDatabase db;
  private final List<Entry> entries = new ArrayList<>();
  private final Map<String, String> checksumByQuery = new HashMap<>();

  /** Each contender has its own, so that none finds what another's writer has created. */
  private final List<TestDatabase> databases = new ArrayList<>();

  Race(Scenario scenario, Dataset data, TestDatabase db) {
    this.scenario = scenario;
    this.data = data;
    this.db = db;
  }

  List<Result> run(int warmups, int rounds, Progress progress) throws Exception {
    FaultProxy proxy = FaultProxy.to(db.url());
    try {
      proxy.always(FaultProxy.any(), Fault.runBefore(() -> delay(proxy)));
      String url = scenario.has(Trait.LATENCY) ? proxy.url() : db.url();
      for (Contender contender : scenario.contenders()) {
        progress.show(() -> scenario.name() + ": preparing " + contender.name());
        enter(contender, new ClickHouse(url, db.user(), db.password()));
      }
      List<Result> results = entries.stream().map(Entry::result).toList();
      // Moves the input out of the young generation, where the first samples would pay for it.
      System.gc();
      for (int round = 1; round <= warmups + rounds; round++) {
        String stage = "%s: round %s of %s, ".formatted(scenario.name(), round, warmups + rounds);
        round(round > warmups, stage, progress);
      }
      while (scenario.has(Trait.MEMORY) && !entries.isEmpty()) {
        weighAndCloseOne();
      }
      results.forEach(result -> result.compareWith(results.get(0)));
      return results;
    } finally {
      for (Entry entry : entries) {
        entry.feeder().close();
      }
      databases.forEach(TestDatabase::close);
      proxy.close();
    }
  }

  private static void delay(FaultProxy proxy) {
    proxy.forgetRequests();
    LockSupport.parkNanos(LATENCY.toNanos());
  }

  private void enter(Contender contender, ClickHouse login) throws Exception {
    Tables tables =
        new Tables(db.server().createDatabase(), login, data.source(), contender.layout());
    databases.add(tables.db());
    tables.create();
    Feeder feeder = contender.opener().open(data, tables);
    entries.add(new Entry(contender, tables, feeder, new Result(contender.name())));
  }

  private void round(boolean counts, String stage, Progress progress) throws Exception {
    Collections.shuffle(entries);
    for (Entry entry : entries) {
      progress.show(() -> stage + entry.contender().name());
      sample(entry, counts ? entry.result() : new Result("warm-up"));
    }
  }

  private void sample(Entry entry, Result result) throws Exception {
    int passes = entry.contender().passes();
    boolean writes = !scenario.has(Trait.VERIFIES);
    if (writes) {
      entry.tables().reset();
    }
    entry.feeder().prepare();
    if (scenario.has(Trait.PAUSES)) {
      Thread.sleep(PAUSE.toMillis());
    }
    Meter meter = new Meter();
    entry.feeder().write();
    meter.stop((long) passes * data.source().rows(), result);
    if (writes) {
      String expected =
          checksumByQuery.computeIfAbsent(entry.tables().expectedChecksum(passes), db::value);
      entry.tables().check(entry.contender().name(), expected, passes);
      entry.tables().endMerges();
    }
  }

  /** What an idle writer keeps is what the heap loses when it goes. */
  private void weighAndCloseOne() throws Exception {
    Result result = entries.get(0).result();
    result.add(Metric.BUFFERED, entries.get(0).feeder().peakBufferedBytes() / MIB);
    long open = Meter.liveHeapBytes();
    entries.remove(0).feeder().close();
    result.add(Metric.KEPT, (open - Meter.liveHeapBytes()) / MIB);
  }
}
