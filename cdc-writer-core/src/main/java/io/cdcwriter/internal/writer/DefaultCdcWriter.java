package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Offsets;
import io.cdcwriter.SchemaGuard;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceState;
import io.cdcwriter.Stats;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableOptions;
import io.cdcwriter.TableWriter;
import io.cdcwriter.WriteGroup;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.internal.audit.Auditor;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.bind.TableCreator;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.Settings;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.edit.Editor;
import io.cdcwriter.internal.edit.OpenTables;
import io.cdcwriter.internal.receipt.ReceiptTable;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.state.StateTable;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Opens tables, and flushes and closes them together. */
public final class DefaultCdcWriter implements CdcWriter {
  private final Services services;
  private final Settings settings;
  private final OffsetTracker offsets = new OffsetTracker();
  private final Map<TableName, DefaultTableWriter> tables = new ConcurrentHashMap<>();
  private final Map<TableName, Object> openers = new ConcurrentHashMap<>();
  private final Map<String, ReceiptTable> receiptTables = new ConcurrentHashMap<>();
  private final Dispatcher dispatcher = new Dispatcher();
  private final Backpressure backpressure;
  private final AtomicBoolean closed = new AtomicBoolean();

  public DefaultCdcWriter(Services services) {
    this.services = services;
    settings = services.settings();
    backpressure = new Backpressure(tables.values(), dispatcher, services);
  }

  @Override
  public TableWriter table(String name) {
    return table(TableName.parse(name), TableConfig.of(options -> {}));
  }

  @Override
  public TableWriter table(String name, Consumer<TableOptions> options) {
    TableConfig config = TableConfig.of(options);
    DefaultTableWriter table = table(TableName.parse(name), config);
    if (!table.config.isSameAs(config)) {
      throw new IllegalStateException(table.name + " is open already, with other options");
    }
    return table;
  }

  private DefaultTableWriter table(TableName name, TableConfig config) {
    requireOpen();
    synchronized (opener(name)) {
      DefaultTableWriter table = tables.get(name);
      if (table == null) {
        TableEvents events = services.events(name.toString());
        table = open(name, config, events);
        tables.put(name, table);
        // Either close() sees this table, or this sees that it has begun.
        requireOpen();
        events.opened();
      }
      return table;
    }
  }

  private Object opener(TableName name) {
    return openers.computeIfAbsent(name, unused -> new Object());
  }

  private DefaultTableWriter open(TableName name, TableConfig config, TableEvents events) {
    try {
      Schema schema = loadOrCreate(name, config, events);
      if (!schema.root().definition().isHidden()) {
        config.requireColumns(schema);
      }
      ReceiptTable receipts =
          receiptTables.computeIfAbsent(
              name.database(), database -> new ReceiptTable(services, database));
      return settings
          .openRetry()
          .call(
              () ->
                  new DefaultTableWriter(
                      services,
                      dispatcher,
                      backpressure,
                      offsets,
                      schema,
                      config,
                      events,
                      receipts));
    } catch (RuntimeException e) {
      services.schemas().forget(name);
      if (!(e instanceof ServerFault fault)) {
        throw e;
      }
      String waited =
          ". That did not pass in %s ms; a server that is slow to wake needs a longer openTimeout"
              .formatted(settings.openTimeout().toMillis());
      throw new CdcException(
          "Cannot open " + name + ": " + e.getMessage() + (fault.isRetriable() ? waited : ""), e);
    }
  }

  private Schema loadOrCreate(TableName name, TableConfig config, TableEvents events) {
    Retry retry = settings.openRetry();
    try {
      return retry.call(() -> services.schemas().get(name));
    } catch (Catalog.Missing missing) {
      SourceSchema source = config.creation().orElseThrow(() -> missing);
      retry.run(() -> TableCreator.create(name, source, config, services.ddl(events::ranDdl)));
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
    return offsets.tracker();
  }

  @Override
  public WriteGroup writeGroup() {
    return offsets.group();
  }

  @Override
  public void flush() {
    flush(tables.values());
  }

  private void flush(Collection<DefaultTableWriter> some) {
    requireOpen();
    // No single step takes longer, unless a dead-letter sink hangs or a huge table is truncated.
    Duration patience =
        settings.retry().limit().plus(settings.connection().requestTimeout().multipliedBy(3));
    new Flush(some, services.clock()).whileMoving(patience.toNanos());
  }

  @Override
  public void flush(Duration limit) {
    requireOpen();
    if (limit.isNegative()) {
      throw new IllegalArgumentException("A flush's limit cannot be negative");
    }
    Duration bounded = Collections.min(List.of(limit, ServerFault.FOR_EVER));
    new Flush(tables.values(), services.clock()).within(bounded.toNanos());
  }

  @Override
  public void resume() {
    requireOpen();
    Flush.forEach(tables.values(), TableWriter::resume);
  }

  @Override
  public SchemaGuard schemaGuard() {
    requireOpen();
    return services.inspector();
  }

  @Override
  public TableAudit audit(String table, Consumer<TableOptions> options) {
    requireOpen();
    return new Auditor(services, TableName.parse(table), TableConfig.of(options));
  }

  @Override
  public TableEditor editor(String table, Consumer<TableOptions> options) {
    requireOpen();
    return new Editor(services, new Writers(), TableName.parse(table), TableConfig.of(options));
  }

  private final class Writers implements OpenTables {
    @Override
    public void flush(TableName name) {
      DefaultCdcWriter.this.flush(Stream.ofNullable(tables.get(name)).toList());
    }

    @Override
    public void whileClosed(TableName name, Runnable change) {
      synchronized (opener(name)) {
        DefaultTableWriter table = tables.get(name);
        if (table != null) {
          table.closeForEdit(() -> flush(name));
          tables.remove(name);
          services.fence().forget(name);
        }
        try {
          change.run();
        } finally {
          services.schemas().forget(name);
        }
      }
    }

    @Override
    public void create(TableName name, TableConfig config, TableEvents events) {
      // Another process may have renamed the table that is cached.
      services.schemas().forget(name);
      loadOrCreate(name, config, events);
    }
  }

  @Override
  public SourceState sourceState(String database) {
    requireOpen();
    TableEvents events = services.events(database + "." + Catalog.STATE_TABLE);
    return new StateTable(database, services.ddl(events::ranDdl))
        .withRetries(settings.retry().observedBy(events::retrying));
  }

  @Override
  public Stats stats() {
    Map<String, Stats.Table> each = new HashMap<>();
    tables.values().forEach(table -> each.put(table.name, table.stats()));
    return new Stats(
        services.budget().used(),
        services.budget().limit(),
        services.catalog().loads(),
        services.fence().queries(),
        each);
  }

  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    List<DefaultTableWriter> all = List.copyOf(tables.values());
    try {
      all.forEach(DefaultTableWriter::refuseChanges);
      new Flush(all, services.clock()).within(settings.closeTimeout().toNanos());
    } catch (CdcException e) {
      // Closing again would succeed, and store nothing.
      throw e.isRetriable() ? new CdcException(String.valueOf(e.getMessage())) : e;
    } finally {
      dispatcher.shutDown();
      services.server().close();
      all.forEach(DefaultTableWriter::abandon);
    }
  }

  private void requireOpen() {
    if (closed.get()) {
      throw closedError();
    }
  }

  static IllegalStateException closedError() {
    return new IllegalStateException("The writer is closed");
  }
}
