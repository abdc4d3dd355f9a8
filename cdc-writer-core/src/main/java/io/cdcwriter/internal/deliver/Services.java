package io.cdcwriter.internal.deliver;

import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.bind.Plan;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Screen;
import io.cdcwriter.internal.guard.Inspector;
import io.cdcwriter.internal.letters.LetterTable;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.memory.Budget;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Fence;
import io.cdcwriter.internal.schema.SchemaCache;
import io.cdcwriter.internal.schema.Topology;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.stage.Slice;
import io.cdcwriter.internal.transport.HttpTransport;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Server;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the tables of one writer share. All of it is thread-safe. */
public record Services(
    Settings settings,
    Server server,
    Catalog catalog,
    Topology topology,
    SchemaCache schemas,
    Fence fence,
    Budget budget,
    ArrayPool pool) {

  public static Services start(Settings settings) {
    Server server = new HttpTransport(settings.connection());
    Catalog catalog = new Catalog(server);
    return new Services(
        settings,
        server,
        catalog,
        new Topology(server, settings.cluster(), settings.connection().endpoints().size()),
        new SchemaCache(name -> catalog.load(name).orElseThrow(() -> new Catalog.Missing(name))),
        new Fence(catalog),
        new Budget(settings.memoryBudget()),
        new ArrayPool(settings.memoryBudget() / 2));
  }

  /** Returns one table's sink. Trouble with the dead-letter table shows in that table's stats. */
  @Nullable DeadLetterSink deadLetters(TableName source, Journal journal) {
    TableName table = settings.deadLetterTable();
    return table == null
        ? settings.deadLetters()
        : new LetterTable(
            table,
            source.database(),
            ddl(settings.retry().observedBy(journal::retrying), journal::ranDdl));
  }

  /** Binds a slice to its table, and marks the changes that have the wrong shape. */
  RowEncoder screen(Plan plan, Slice slice) {
    RowEncoder encoder =
        new RowEncoder(new Binding(plan, slice.chunk()), slice, pool, 2 * settings.batchBytes());
    new Screen(encoder).run();
    return encoder;
  }

  public Inspector inspector(Retry retry) {
    return new Inspector(server, catalog, topology, retry);
  }

  public Ddl ddl(Retry retry, Consumer<String> onRun) {
    return new Ddl(server, topology, retry, settings.allowDdl(), onRun);
  }
}
