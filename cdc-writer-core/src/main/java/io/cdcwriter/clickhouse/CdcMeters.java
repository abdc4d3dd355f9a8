package io.cdcwriter.clickhouse;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Stats;
import io.cdcwriter.internal.Threads;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Publishes a writer's {@link Stats} to Micrometer, which the application must depend on itself.
 * Thread-safe.
 *
 * <p>The meters read a snapshot that is renewed every second, when tables that were opened since
 * get their meters too. Close this with the writer, so that its successor can take the meters over.
 */
public final class CdcMeters implements MeterBinder, AutoCloseable {
  private static final String PREFIX = "cdc.writer.";

  private final CdcWriter writer;
  private final Tags tags;
  private final ScheduledExecutorService timer = Threads.timer("meters");
  private final List<Binding> bindings = new ArrayList<>();
  private volatile Stats stats;

  public CdcMeters(CdcWriter writer) {
    this(writer, Tags.empty());
  }

  /** The tags go on every meter, and tell apart the writers that share a registry. */
  public CdcMeters(CdcWriter writer, Iterable<Tag> tags) {
    this.writer = writer;
    this.tags = Tags.of(tags);
    stats = writer.stats();
  }

  /**
   * Registers the meters.
   *
   * @throws IllegalStateException this is closed, or another writer's meters have the same tags
   */
  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
  public synchronized void bindTo(MeterRegistry registry) {
    if (timer.isShutdown()) {
      throw new IllegalStateException("The meters are closed");
    }
    if (bindings.stream().anyMatch(binding -> binding.registry.equals(registry))) {
      return;
    }
    // Micrometer would keep the other writer's meters, and silently ignore these.
    if (registry.find(PREFIX + "buffer.limit").tags(tags).meter() != null) {
      throw new IllegalStateException(
          "The registry has a writer's meters with the tags %s. Close them, or give each writer its own tags."
              .formatted(tags));
    }
    Binding binding = new Binding(registry);
    bindings.add(binding);
    binding.addWriter();
    refresh();
    if (bindings.size() == 1) {
      timer.scheduleWithFixedDelay(this::refresh, 1, 1, TimeUnit.SECONDS);
    }
  }

  private synchronized void refresh() {
    Set<String> closed = new HashSet<>(stats.tables().keySet());
    stats = writer.stats();
    closed.removeAll(stats.tables().keySet());
    closed.forEach(table -> bindings.forEach(binding -> binding.remove(Tag.of("table", table))));
    bindings.forEach(Binding::addWhatIsNew);
  }

  /** Removes the meters from their registries. The writer stays open. */
  @Override
  public void close() {
    Threads.stop(timer);
    synchronized (this) {
      bindings.forEach(binding -> binding.meters.forEach(binding.registry::remove));
      bindings.clear();
    }
  }

  /** The meters in one registry. */
  private final class Binding {
    final MeterRegistry registry;
    final List<Meter> meters = new ArrayList<>();
    private final Set<Tags> registered = new HashSet<>();

    Binding(MeterRegistry registry) {
      this.registry = registry;
    }

    void addWriter() {
      gauge("buffer.used", BaseUnits.BYTES, tags, Stats::bufferedBytes);
      gauge("buffer.limit", BaseUnits.BYTES, tags, Stats::budgetBytes);
      counter("metadata.reads", null, tags, Stats::metadataReads);
      counter("fences", null, tags, Stats::fences);
    }

    void remove(Tag table) {
      List<Meter> gone = meters.stream().filter(m -> m.getId().getTags().contains(table)).toList();
      gone.forEach(registry::remove);
      meters.removeAll(gone);
      registered.removeIf(own -> own.stream().anyMatch(table::equals));
    }

    void addWhatIsNew() {
      stats.tables().forEach(this::addWhatIsNew);
    }

    private void addWhatIsNew(String name, Stats.Table table) {
      Tags own = tags.and("table", name);
      try {
        if (registered.add(own)) {
          addTable(name, own);
        }
        for (int code : table.retries().keySet()) {
          Tags coded = own.and("code", Integer.toString(code));
          if (registered.add(coded)) {
            counter("retries", null, coded, of(name, t -> t.retries().getOrDefault(code, 0L)));
          }
        }
      } catch (RuntimeException e) {
        // Passing it on would end the timer, and freeze every other meter.
        LoggerFactory.getLogger("io.cdcwriter").warn("{}: the registry refused a meter", name, e);
      }
    }

    private void addTable(String name, Tags own) {
      counter("rows", null, own, of(name, Stats.Table::rows));
      counter("sent", BaseUnits.BYTES, own, of(name, Stats.Table::bytes));
      counter("batches", null, own, of(name, Stats.Table::batches));
      counter("superseded", null, own, of(name, Stats.Table::superseded));
      counter("dead.letters", null, own, of(name, Stats.Table::deadLetters));
      counter("changed.values", null, own, of(name, Stats.Table::changedValues));
      counter("ddl", null, own, of(name, Stats.Table::ddl));
      gauge("unsettled.size", BaseUnits.BYTES, own, of(name, Stats.Table::bufferedBytes));
      ToDoubleFunction<Stats> age = of(name, table -> (double) table.oldestUnsettled().toNanos());
      meters.add(
          TimeGauge.builder(
                  PREFIX + "unsettled.age", CdcMeters.this, TimeUnit.NANOSECONDS, latest(age))
              .tags(own)
              .register(registry));
      for (Stats.State state : Stats.State.values()) {
        Tags stated = own.and("state", state.name().toLowerCase(Locale.ROOT));
        gauge("state", null, stated, of(name, table -> table.state() == state ? 1 : 0));
      }
    }

    private void counter(
        String name, @Nullable String unit, Tags own, ToDoubleFunction<Stats> value) {
      meters.add(
          FunctionCounter.builder(PREFIX + name, CdcMeters.this, latest(value))
              .baseUnit(unit)
              .tags(own)
              .register(registry));
    }

    private void gauge(
        String name, @Nullable String unit, Tags own, ToDoubleFunction<Stats> value) {
      meters.add(
          Gauge.builder(PREFIX + name, CdcMeters.this, latest(value))
              .baseUnit(unit)
              .tags(own)
              .register(registry));
    }
  }

  private static ToDoubleFunction<CdcMeters> latest(ToDoubleFunction<Stats> value) {
    return meters -> value.applyAsDouble(meters.stats);
  }

  private static ToDoubleFunction<Stats> of(String table, ToDoubleFunction<Stats.Table> value) {
    return stats -> {
      Stats.Table open = stats.tables().get(table);
      return open == null ? 0 : value.applyAsDouble(open);
    };
  }
}
