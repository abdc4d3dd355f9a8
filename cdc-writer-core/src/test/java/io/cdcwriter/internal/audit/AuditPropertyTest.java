package io.cdcwriter.internal.audit;

import static io.cdcwriter.internal.audit.AuditTestBase.APPLY;
import static io.cdcwriter.internal.audit.AuditTestBase.lines;
import static io.cdcwriter.internal.audit.AuditTestBase.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.internal.codec.column.RandomType;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.AfterTry;

class AuditPropertyTest {
  private static final int ROWS = 60;

  private final TestDatabase db = ClickHouseServer.shared().createDatabase();

  @AfterProperty
  void dropDatabase() {
    db.close();
  }

  @AfterTry
  void dropTable() {
    db.execute("DROP TABLE IF EXISTS t");
  }

  private ClickHouseCdc.Builder builder() {
    return ClickHouseCdc.builder().url(db.url()).credentials(db.user(), db.password());
  }

  @Property(tries = 6, seed = "7", shrinking = ShrinkingMode.OFF)
  void verifyFindsExactlyTheDamageAndRepairMendsIt(@ForAll Random random) {
    Map<String, RandomType> types = new TreeMap<>();
    IntStream.range(10, 30).forEach(i -> types.put("c" + i, RandomType.of(random)));
    if (db.server().isAtLeast("25.3")) {
      types.put("json", new RandomType("JSON", () -> document(random.nextInt(5))));
    }
    RandomType.create(
        db,
        "CREATE TABLE t (id Int64, %s, _v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) ORDER BY id"
            .formatted(
                types.entrySet().stream()
                    .map(column -> column.getKey() + " " + column.getValue().text())
                    .collect(Collectors.joining(", "))));
    List<Map<String, Object>> source = new ArrayList<>();
    List<String> damage = new ArrayList<>();

    // Batches this small send the rows through the temporary file too.
    try (CdcWriter cdc = builder().build();
        CdcWriter small = builder().batchBytes(1 << 16).build()) {
      TableWriter table = cdc.table(db.table("t"));
      for (int id = 0; id < ROWS; id++) {
        Map<String, Object> right = row("id", id);
        Map<String, Object> stored = row("id", id);
        List<String> cells = new ArrayList<>();
        types.forEach(
            (name, type) -> {
              RandomType.Value value = type.values().get();
              RandomType.Value other = type.values().get();
              boolean damaged = random.nextInt(12) == 0 && !other.printed().equals(value.printed());
              right.put(name, value.given());
              stored.put(name, (damaged ? other : value).given());
              if (damaged) {
                cells.add(name);
              }
            });
        int fate = random.nextInt(15);
        if (fate != 0) {
          source.add(right);
        }
        if (fate != 1) {
          table.write(Change.upsert(1, stored));
        }
        if (fate < 2) {
          damage.add((fate == 0 ? "EXTRA" : "MISSING") + " {id=" + id + "}");
        } else if (!cells.isEmpty()) {
          damage.add("DIFFERING {id=" + id + "} in " + String.join(", ", cells));
        }
      }
      cdc.flush();
      Collections.shuffle(source, random);
      TableAudit audit = small.audit(db.table("t"));

      assertThat(lines(audit.verify(SourceRows.of(source)))).isEqualTo(damage);
      audit.repair(SourceRows.of(source), APPLY.mayDelete(1));
      assertThat(lines(audit.verify(SourceRows.of(source)))).isEmpty();
    }
  }

  private static RandomType.Value document(int n) {
    return new RandomType.Value(row("p" + n % 2, List.of(n, 0.5), "q", row("r", "s")), "" + n);
  }

  @Property(tries = 4, seed = "8", shrinking = ShrinkingMode.OFF)
  void aRepairAmongConcurrentChangesEndsEqualToTheSource(@ForAll Random random) {
    db.execute(
        "CREATE TABLE t (id Int64, a Int64, _v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) ORDER BY id");
    try (FaultProxy proxy = FaultProxy.to(db.url());
        CdcWriter direct = builder().build();
        CdcWriter proxied = builder().url(proxy.url()).batchRows(25).build()) {
      BusySource source = new BusySource(random, direct, direct.table(db.table("t")));
      source.change(ROWS, true);
      source.change(ROWS / 2, false);
      source.deliver(Integer.MAX_VALUE);
      // The source moves on, and some of its backlog lands, ahead of every request of the repair.
      proxy.always(
          FaultProxy.any(),
          Fault.runBefore(
              () -> {
                source.change(random.nextInt(5), true);
                source.deliver(random.nextInt(5));
              }));

      Repair.Result done = proxied.audit(db.table("t")).repair(source, APPLY.mayDelete(1));
      source.deliver(Integer.MAX_VALUE);

      assertThat(done.written()).isPositive();
      assertThat(db.rows("SELECT id, a FROM t FINAL ORDER BY id")).isEqualTo(source.lines());
    }
  }

  /** A source whose changes reach the table late, or never. */
  private static final class BusySource implements SourceRows {
    private final Random random;
    private final CdcWriter cdc;
    private final TableWriter table;
    private final Map<Integer, Long> rows = new TreeMap<>();
    private final List<Change> backlog = new ArrayList<>();
    private long version;

    BusySource(Random random, CdcWriter cdc, TableWriter table) {
      this.random = random;
      this.cdc = cdc;
      this.table = table;
    }

    synchronized void change(int times, boolean announced) {
      for (int i = 0; i < times; i++) {
        int id = random.nextInt(ROWS / 2);
        version++;
        Change change;
        if (random.nextInt(4) == 0) {
          rows.remove(id);
          change = Change.delete(version, row("id", id));
        } else {
          rows.put(id, version);
          change = Change.upsert(version, row("id", id, "a", version));
        }
        if (announced) {
          backlog.add(change);
        }
      }
    }

    synchronized void deliver(int most) {
      List<Change> due = backlog.subList(0, Math.min(most, backlog.size()));
      due.forEach(table::write);
      due.clear();
      cdc.flush();
    }

    @Override
    public void read(Consumer<Map<String, ?>> row) {
      snapshot().forEach((id, a) -> row.accept(row("id", id, "a", a)));
    }

    synchronized Map<Integer, Long> snapshot() {
      return new TreeMap<>(rows);
    }

    List<String> lines() {
      return snapshot().entrySet().stream()
          .map(row -> row.getKey() + "\t" + row.getValue())
          .toList();
    }
  }
}
