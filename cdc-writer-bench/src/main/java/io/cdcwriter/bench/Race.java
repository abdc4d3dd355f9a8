package io.cdcwriter.bench;

import io.cdcwriter.bench.Scenario.Extra;
import io.cdcwriter.cli.Progress;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs one scenario. The order is shuffled each round, so that drift favours no contender. */
final class Race {
  private static final double MIB = 1 << 20;

  private record Entry(Contender contender, Tables tables, Feeder feeder, Result result) {}

  private final Scenario scenario;
  private final Dataset data;
  private final TestDatabase db;
  private final List<Entry> entries = new ArrayList<>();
  private final Map<Integer, String> checksumByPasses = new HashMap<>();

  /** Each contender has its own, so that none finds what another's writer has created. */
  private final List<TestDatabase> databases = new ArrayList<>();

  Race(Scenario scenario, Dataset data, TestDatabase db) {
    this.scenario = scenario;
    this.data = data;
    this.db = db;
  }

  List<Result> run(int warmups, int rounds, Progress progress) throws Exception {
    try {
      for (Contender contender : scenario.contenders()) {
        progress.show(() -> scenario.name() + ": preparing " + contender.name());
        enter(contender);
      }
      List<Result> results = entries.stream().map(Entry::result).toList();
      // Moves the input out of the young generation, where the first samples would pay for it.
      System.gc();
      for (int round = 1; round <= warmups + rounds; round++) {
        String stage = "%s: round %s of %s, ".formatted(scenario.name(), round, warmups + rounds);
        round(round > warmups, stage, progress);
      }
      while (scenario.extra() == Extra.MEMORY && !entries.isEmpty()) {
        weighAndCloseOne();
      }
      return results;
    } finally {
      for (Entry entry : entries) {
        entry.feeder().close();
      }
      databases.forEach(TestDatabase::close);
    }
  }

  private void enter(Contender contender) throws Exception {
    Tables tables =
        new Tables(db.server().createDatabase(), data.source(), contender.layout(), "t");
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
    Meter meter = new Meter();
    entry.feeder().write();
    meter.stop((long) passes * data.source().rows(), result);
    if (entry.tables().stores()) {
      String expected =
          checksumByPasses.computeIfAbsent(
              passes,
              n ->
                  db.value(
                      entry.tables().hasVersionColumn()
                          ? data.source().expectedChecksum(n)
                          : data.source().checksumOfCopies(n)));
      entry.tables().check(entry.contender().name(), expected);
      if (scenario.extra() == Extra.READS_AND_MERGE) {
        readAndMerge(entry.tables().first(), result);
      }
      entry.tables().empty();
    }
  }

  private void readAndMerge(String table, Result result) {
    String read = "SELECT status, sum(price), max(name) FROM " + table + " FINAL GROUP BY status";
    result.add(Metric.READ, millis(read));
    result.add(
        Metric.MERGE, millis("SYSTEM START MERGES " + table, "OPTIMIZE TABLE " + table + " FINAL"));
    result.add(Metric.READ_MERGED, millis(read));
    db.execute("SYSTEM STOP MERGES " + table);
  }

  private double millis(String... sql) {
    long start = System.nanoTime();
    db.execute(sql);
    return (System.nanoTime() - start) / 1e6;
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
