package io.cdcwriter.internal.state;

import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What tells a table from another that was created on the same Keeper path, and so has the same
 * identity.
 *
 * @param uuids its uuid on one replica of each shard; none if its identity is enough
 * @param servers those replicas
 * @param nodes when its Keeper nodes were created; none if the user may not see that
 */
record KeeperMarks(Set<String> uuids, Set<String> servers, Set<String> nodes) {
  static final KeeperMarks NONE = new KeeperMarks(Set.of(), Set.of(), Set.of());

  private static final String NODES =
      """
      SELECT concat(toString(czxid), '@', toString(toUInt32(ctime))) FROM %s WHERE name = 'log'
        AND path IN (SELECT zookeeper_path FROM system.replicas WHERE %s)\
      """;

  static KeeperMarks read(Server server, Schema schema) {
    KeeperMarks marks = new KeeperMarks(new TreeSet<>(), new TreeSet<>(), new TreeSet<>());
    for (Target table : schema.root().withShards().toList()) {
      if (table.definition().hasFixedKeeperPath()) {
        marks.add(server, table.location());
      }
    }
    return marks;
  }

  private void add(Server server, TableLocation table) {
    String tables = TableLocation.systemTable(table.cluster(), "tables");
    String ids =
        "SELECT toString(uuid), toString(serverUUID())"
            + Catalog.tablesNamed(tables, List.of(table.name()));
    for (Row row : server.select(Statement.of("state", ids))) {
      uuids.add(row.text(0));
      servers.add(row.text(1));
    }
    String created =
        NODES.formatted(
            TableLocation.systemTable(table.cluster(), "zookeeper"), table.name().condition());
    Grants.runIfAllowed(
        () -> server.select(Statement.of("state", created)).forEach(row -> nodes.add(row.text(0))));
  }

  static KeeperMarks parse(String uuids, String servers, String nodes) {
    return new KeeperMarks(set(uuids), set(servers), set(nodes));
  }

  private static Set<String> set(String field) {
    return field.isEmpty() ? Set.of() : Set.of(field.split(","));
  }

  String text() {
    return Stream.of(uuids, servers, nodes)
        .map(set -> String.join(",", set))
        .collect(Collectors.joining(" "));
  }

  /** Whether they prove that the tables are two. */
  boolean differ(KeeperMarks other) {
    boolean keeperTells = !nodes.isEmpty() && !other.nodes.isEmpty();
    return Collections.disjoint(uuids, other.uuids)
        && (keeperTells
            ? Collections.disjoint(nodes, other.nodes)
            : !Collections.disjoint(servers, other.servers));
  }
}
