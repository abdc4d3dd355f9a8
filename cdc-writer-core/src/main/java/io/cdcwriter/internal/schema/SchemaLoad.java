package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.schema.Catalog.Entry;
import io.cdcwriter.internal.schema.Target.Shards;
import io.cdcwriter.internal.schema.Target.View;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** One walk from a table to its shards, its views, their targets and so on. */
final class SchemaLoad {
  private final Catalog catalog;
  private final Map<TableLocation, List<Entry>> read = new HashMap<>();
  private final Set<TableLocation> path = new HashSet<>();

  SchemaLoad(Catalog catalog) {
    this.catalog = catalog;
  }

  Optional<Schema> run(TableName name) {
    List<Target> roots = targets(TableLocation.local(name));
    if (roots.isEmpty()) {
      requireVisible(name);
      return Optional.empty();
    }
    Map<TableLocation, Set<String>> fingerprints = new HashMap<>();
    read.forEach(
        (location, entries) ->
            fingerprints.put(
                location, entries.stream().map(Entry::fingerprint).collect(Collectors.toSet())));
    Catalog.Defaults defaults = catalog.defaults();
    return Optional.of(
        new Schema(0, roots.get(0), defaults.zone(), defaults.version(), Map.copyOf(fingerprints)));
  }

  /** The system table omits a denied table as it omits a missing one. This query fails instead. */
  private void requireVisible(TableName name) {
    catalog.select("EXISTS TABLE " + name.sql());
  }

  private List<Definition> definitions(TableLocation location) {
    return read.computeIfAbsent(location, catalog::entries).stream()
        .map(Entry::definition)
        .toList();
  }

  private List<Target> targets(TableLocation location) {
    if (!path.add(location)) {
      return List.of();
    }
    try {
      return definitions(location).stream()
          .map(definition -> target(location, definition))
          .toList();
    } finally {
      path.remove(location);
    }
  }

  private Target target(TableLocation location, Definition table) {
    Engine engine = table.engine();
    boolean distributed = engine.family() == Engine.Family.DISTRIBUTED && !table.isHidden();
    long window =
        switch (engine.family()) {
          case APPEND_ONLY, REPLACING, COMBINING ->
              setting(
                  table, (engine.hasReplicas() ? "" : "non_") + "replicated_deduplication_window");
          default -> 0;
        };
    return new Target(
        location,
        table,
        window,
        engine.hasReplicas()
            ? setting(table, "replicated_deduplication_window_seconds")
            : Long.MAX_VALUE,
        distributed ? shards(table) : null,
        table.views().stream()
            .flatMap(view -> views(new TableLocation(location.cluster(), view)).stream())
            .toList());
  }

  private long setting(Definition table, String name) {
    String fallback = catalog.defaults().tableSettings().getOrDefault(name, "0");
    return (long) Double.parseDouble(table.settings().getOrDefault(name, fallback));
  }

  private List<View> views(TableLocation location) {
    Definition view = definitions(location).stream().findFirst().orElse(null);
    TableName targetName = view == null ? null : view.target();
    if (targetName == null) {
      return List.of(new View(location.name(), null, null, true));
    }
    List<Target> targets = targets(new TableLocation(location.cluster(), targetName));
    if (!targets.isEmpty()) {
      return targets.stream()
          .map(target -> new View(location.name(), view, target, false))
          .toList();
    }
    boolean hidden = !Grants.runIfAllowed(() -> requireVisible(targetName));
    return List.of(new View(location.name(), view, null, hidden));
  }

  private Shards shards(Definition table) {
    String cluster = table.engine().unquoted(0).orElseThrow();
    String database = table.engine().unquoted(1).orElseThrow();
    String name = table.engine().unquoted(2).orElseThrow();
    List<Row> hosts = Grants.ifAllowed(() -> catalog.select(hostsOf(cluster))).orElse(List.of());
    List<TableName> names =
        (database.isEmpty()
                ? hosts.stream().map(host -> host.text(1)).distinct().toList()
                : List.of(database))
            .stream()
                .map(shard -> new TableName(shard.isEmpty() ? "default" : shard, name))
                .toList();
    long count = hosts.stream().map(host -> host.number(0)).distinct().count();
    boolean allHere =
        hosts.stream().allMatch(host -> host.number(2) == 1)
            && hosts.stream().map(host -> host.number(3)).distinct().count() == 1;
    Optional<List<Target>> remote =
        allHere ? Optional.empty() : Grants.ifAllowed(() -> targets(cluster, names));
    List<Target> tables = remote.orElseGet(() -> targets("", names));
    return new Shards(allHere ? "" : cluster, count, allHere || remote.isPresent(), tables);
  }

  private List<Target> targets(String cluster, List<TableName> names) {
    return names.stream()
        .flatMap(name -> targets(new TableLocation(cluster, name)).stream())
        .toList();
  }

  private static String hostsOf(String cluster) {
    String name =
        cluster.matches("\\{\\w+}")
            ? "getMacro(" + Sql.text(cluster.substring(1, cluster.length() - 1)) + ")"
            : Sql.text(cluster);
    return "SELECT shard_num, default_database, is_local OR host_address IN ('127.0.0.1', '::1'), port"
        + " FROM system.clusters WHERE cluster = "
        + name
        + " ORDER BY shard_num";
  }
}
