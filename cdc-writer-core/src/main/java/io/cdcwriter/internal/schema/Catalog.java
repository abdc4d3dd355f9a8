package io.cdcwriter.internal.schema;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Reads the server's system tables. Each call is one attempt. Thread-safe. */
public final class Catalog {
  /** The writer's own table in a database. It only grows, so its size tells when it has changed. */
  public static final String STATE_TABLE = "_cdc_writer_state";

  /** Takes over from a state table without replicas, once the database needs them. */
  public static final String REPLICATED_STATE_TABLE = STATE_TABLE + "_replicated";

  /** Ends only when the server has loaded every view, without which a table does not list them. */
  public static final String AWAIT_VIEWS =
      "(SELECT count() FROM system.tables WHERE engine = 'MaterializedView') >= 0";

  private static final String WINDOWS =
      """
      SELECT name, value FROM system.merge_tree_settings
      WHERE name = 'non_replicated_deduplication_window'
      UNION ALL
      SELECT name, value FROM system.replicated_merge_tree_settings
      WHERE name LIKE 'replicated_deduplication_window%'\
      """;

  /** Stands in where the user may not read the server's defaults. */
  private static final Map<String, String> LOWEST_STOCK_WINDOWS =
      Map.of(
          "replicated_deduplication_window",
          "100",
          "replicated_deduplication_window_seconds",
          "3600");

  private final Server server;
  private final Fingerprints fingerprints;
  private final LongAdder loads = new LongAdder();
  private volatile @Nullable Defaults defaults;

  /** What holds for every table of the server. */
  record Defaults(ZoneId zone, String version, Map<String, String> tableSettings) {}

  /** A definition and its fingerprint, from one row. */
  record Entry(Definition definition, String fingerprint) {}

  /** A table that is needed does not exist. */
  public static final class Missing extends CdcException {
    private static final long serialVersionUID = 1;

    public Missing(TableName table) {
      super("The table " + table + " does not exist");
    }
  }

  public Catalog(Server server) {
    this.server = server;
    fingerprints = new Fingerprints(server);
  }

  /**
   * Loads a table's schema, or nothing if the table does not exist. If it is denied or unreachable,
   * that is thrown.
   */
  public Optional<Schema> load(TableName name) {
    loads.increment();
    return new SchemaLoad(this).run(name);
  }

  public long loads() {
    return loads.sum();
  }

  /** Whether the table is listed as detached. ClickHouse 24.8 lists a dropped one too. */
  public boolean isDetached(TableName table) {
    String sql = "SELECT 1 FROM system.detached_tables WHERE " + table.condition();
    return !Grants.ifAllowed(() -> select(sql)).orElse(List.of()).isEmpty();
  }

  /** Returns the tables of a database, or nothing if it does not exist. */
  public Optional<List<TableName>> tablesOf(String database) {
    if (select("EXISTS DATABASE " + Sql.name(database)).get(0).number(0) == 0) {
      return Optional.empty();
    }
    String sql =
        "SELECT name FROM system.tables WHERE database = %s AND engine NOT LIKE '%%View'"
            + " AND engine != 'Dictionary' AND NOT startsWith(name, '_cdc_writer_') ORDER BY name";
    return Optional.of(
        select(sql.formatted(Sql.text(database))).stream()
            .map(row -> new TableName(database, row.text(0)))
            .toList());
  }

  /** Returns a fingerprint for each distinct definition of each table; none if it is missing. */
  public Map<TableLocation, Set<String>> fingerprints(String cluster, Collection<TableName> names) {
    return fingerprints.of(cluster, names);
  }

  static boolean isState(TableName name) {
    return name.table().equals(STATE_TABLE) || name.table().equals(REPLICATED_STATE_TABLE);
  }

  /** Returns how many rows a state table with replicas has on any of them. */
  long stateRows(TableName table, String engine) {
    Statement count = Statement.of("fence", "SELECT (SELECT count() FROM " + table.sql() + ")");
    try {
      return new ConsistentReads(server, table, engine).select(count).get(0).number(0);
    } catch (ServerFault fault) {
      throw fault.passingIfUnknownTable();
    }
  }

  /** Returns a table's distinct definitions, of which shards may have several. */
  List<Entry> entries(TableLocation location) {
    String sql =
        "SELECT %s, %s%s%s"
            .formatted(
                DefinitionParser.FIELDS,
                Fingerprints.FIELDS,
                tablesNamed(
                    TableLocation.systemTable(location.cluster(), "tables"),
                    List.of(location.name())),
                server.version().loadsViewsLate() ? " AND " + AWAIT_VIEWS : "");
    List<Entry> entries = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    for (Row row : select(sql)) {
      String fingerprint = fingerprints.read(row);
      if (seen.add(fingerprint)) {
        entries.add(
            new Entry(
                DefinitionParser.parse(row, new ServerTypes(server.version().text())),
                fingerprint));
      }
    }
    return entries;
  }

  /** Returns nothing if the table is missing or hidden. */
  public static Optional<String> engine(Server server, TableName table) {
    String sql = "SELECT engine" + tablesNamed("system.tables", List.of(table));
    return server.select(Statement.of("exists", sql)).stream().map(row -> row.text(0)).findFirst();
  }

  /** Two plain lists, because only those spare the server from printing every other table. */
  public static String tablesNamed(String systemTable, List<TableName> names) {
    return " FROM %s WHERE database IN (%s) AND name IN (%s)"
        .formatted(
            systemTable,
            Sql.texts(names.stream().map(TableName::database).distinct().toList()),
            Sql.texts(names.stream().map(TableName::table).distinct().toList()));
  }

  Defaults defaults() {
    Defaults known = defaults;
    if (known == null) {
      Map<String, String> settings = new HashMap<>(LOWEST_STOCK_WINDOWS);
      Grants.runIfAllowed(
          () -> select(WINDOWS).forEach(row -> settings.put(row.text(0), row.text(1))));
      ZoneId zone = ZoneId.of(select("SELECT timezone()").get(0).text(0));
      known = new Defaults(zone, server.version().text(), settings);
      defaults = known;
    }
    return known;
  }

  List<Row> select(String sql) {
    return server.select(Statement.of("schema", sql));
  }
}
