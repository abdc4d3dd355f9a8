package io.cdcwriter.internal.context;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.guard.Inspector;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.memory.Budget;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Fence;
import io.cdcwriter.internal.schema.SchemaCache;
import io.cdcwriter.internal.schema.Topology;
import io.cdcwriter.internal.transport.HttpTransport;
import io.cdcwriter.internal.transport.Server;
import java.util.function.Consumer;

/** What the tables of one writer share. All of it is thread-safe. */
public record Services(
    Settings settings,
    Clock clock,
    Server server,
    Catalog catalog,
    Topology topology,
    SchemaCache schemas,
    Fence fence,
    Budget budget,
    ArrayPool pool) {
  public static Services start(Settings settings, Clock clock) {
    Server server = new HttpTransport(settings.connection());
    Catalog catalog = new Catalog(server);
    Topology topology =
        new Topology(server, settings.cluster(), settings.connection().endpoints().size());
    return new Services(
        settings,
        clock,
        server,
        catalog,
        topology,
        new SchemaCache(name -> catalog.load(name).orElseThrow(() -> new Catalog.Missing(name))),
        new Fence(server, catalog, topology, clock),
        new Budget(settings.memoryBudget()),
        new ArrayPool(settings.memoryBudget() / 2));
  }

  public TableEvents events(String table) {
    return new TableEvents(table, settings.listener(), clock);
  }

  public Inspector inspector() {
    return new Inspector(server, catalog, topology, settings.openRetry());
  }

  public Ddl ddl(Consumer<String> onRun) {
    return new Ddl(server, topology, settings.allowDdl(), onRun);
  }
}
