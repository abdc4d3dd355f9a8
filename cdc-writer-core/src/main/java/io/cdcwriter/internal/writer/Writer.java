package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Offsets;
import io.cdcwriter.SchemaGuard;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceState;
import io.cdcwriter.Stats;
import io.cdcwriter.TableOptions;
import io.cdcwriter.TableWriter;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.clickhouse.ErrorClassifier.Action;
import io.cdcwriter.internal.audit.Auditor;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.bind.TableCreator;
import io.cdcwriter.internal.deliver.Journal;
import io.cdcwriter.internal.deliver.Services;
import io.cdcwriter.internal.deliver.Settings;
import io.cdcwriter.internal.deliver.StateTable;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.SchemaCache;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** Opens tables, and flushes and closes them together. */
public final class Writer implements CdcWriter {
  private final Settings settings;
  private final Services services;
  private final Ledger ledger = new Ledger();
  private final Map<TableName, Lane> lanes = new ConcurrentHashMap<>();
  private final Map<TableName, Object> openers = new ConcurrentHashMap<>();
  private final Traffic traffic;
  private final AtomicBoolean closed = new AtomicBoolean();

  public Writer(Settings settings) {
    this.settings = settings;
    services = Services.start(settings);
    traffic = new Traffic(lanes.values(), services.budget(), settings.maxBlock());
  }

  @Override
  public TableWriter table(String name) {
    return lane(TableName.parse(name), TableConfig.of(options -> {}));
  }

  @Override
  public TableWriter table(String name, Consumer<TableOptions> options) {
    TableConfig config = TableConfig.of(options);
    Lane lane = lane(TableName.parse(name), config);
    if (!lane.config.isSameAs(config)) {
      throw new IllegalStateException(lane.name + " is open already, with other options");
    }
    return lane;
  }

  private Lane lane(TableName name, TableConfig config) {
    requireOpen();
    synchronized (openers.computeIfAbsent(name, unused -> new Object())) {
      Lane lane = lanes.get(name);
      if (lane == null) {
        Journal journal = new Journal(name.toString(), settings.listener());
        lane = open(name, config, journal);
        lanes.put(name, lane);
        // Either close() sees this lane, or this sees that it has begun.
        requireOpen();
        journal.opened();
      }
      return lane;
    }
  }

  private Lane open(TableName name, TableConfig config, Journal journal) {
    try {
      Schema schema = loadOrCreate(name, config, journal);
      if (!schema.root().definition().isHidden()) {
        config.requireColumns(schema);
      }
      return new Lane(services, traffic, ledger, schema, config, journal);
    } catch (RuntimeException e) {
      services.schemas().forget(name);
      if (e instanceof ServerFault fault) {
        String waited =
            fault.action() == Action.WAIT
                ? ". That did not pass in %s ms; a server that is slow to wake needs a longer openTimeout"
                    .formatted(settings.retry().briefLimit().toMillis())
                : "";
        throw new CdcException("Cannot open " + name + ": " + e.getMessage() + waited, e);
      }
      throw e;
    }
  }

  private Schema loadOrCreate(TableName name, TableConfig config, Journal journal) {
    Retry retry = settings.retry().brief();
    SchemaCache schemas = services.schemas();
    try {
      return retry.call(() -> schemas.get(name));
    } catch (Catalog.Missing missing) {
      SourceSchema source = config.creation().orElseThrow(() -> missing);
      TableCreator.create(name, source, config, services.ddl(retry, journal::ranDdl));
      return retry.call(() -> loadCreated(name));
    }
  }

  private Schema loadCreated(TableName name) {
    try {
      return services.schemas().get(name);
    } catch (Catalog.Missing missing) {
      throw services.topology().onlyElsewhere(name);
    }
  }

  @Override
  public <T> Offsets<T> offsets() {
    return ledger.tracker();
  }

  @Override
  public void flush() {
    requireOpen();
    // No single step takes longer, unless a dead-letter sink hangs or a truncate sweeps a huge
    // table.
    long patience =
        settings
            .retry()
            .limit()
            .plus(settings.connection().requestTimeout().multipliedBy(3))
            .toNanos();
    new Flush(List.copyOf(lanes.values())).whileMoving(patience);
  }

  @Override
  public SchemaGuard schemaGuard() {
    requireOpen();
    return services.inspector(settings.retry().brief());
  }

  @Override
  public TableAudit audit(String table, Consumer<TableOptions> options) {
    requireOpen();
    return new Auditor(services, TableName.parse(table), TableConfig.of(options));
  }

  @Override
  public SourceState sourceState(String database) {
    requireOpen();
    Journal journal = new Journal(database + "." + Catalog.STATE_TABLE, settings.listener());
    return new StateTable(
        database, services.ddl(settings.retry().observedBy(journal::retrying), journal::ranDdl));
  }

  @Override
  public Stats stats() {
    Map<String, Stats.Table> tables = new HashMap<>();
    lanes.values().forEach(lane -> tables.put(lane.name, lane.stats()));
    return new Stats(
        services.budget().used(),
        services.budget().limit(),
        services.catalog().loads(),
        services.fence().queries(),
        tables);
  }

  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    List<Lane> all = List.copyOf(lanes.values());
    try {
      all.forEach(lane -> lane.inbox.refuse(Writer::closedError));
      new Flush(all).within(settings.closeTimeout().toNanos());
    } finally {
      traffic.shutDown();
      services.server().close();
    }
  }

  private void requireOpen() {
    if (closed.get()) {
      throw closedError();
    }
  }

  private static IllegalStateException closedError() {
    return new IllegalStateException("The writer is closed");
  }
}
