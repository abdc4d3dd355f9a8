package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Hashes the truncates in a state table, once for each change of that table. Most of its rows are
 * about other things, and for each of those every open table would otherwise read its truncates
 * again. Thread-safe.
 */
final class StoredTruncates {
  private static final String HASH =
      "SELECT (SELECT sum(sipHash64(key, value)) FROM %s WHERE position(key, 'truncate ') > 0)";

  private record Known(Set<String> state, Set<String> truncates) {}

  private final Server server;
  private final Topology topology;
  private final Map<TableLocation, Known> known = new ConcurrentHashMap<>();

  StoredTruncates(Server server, Topology topology) {
    this.server = server;
    this.topology = topology;
  }

  /**
   * Returns what changes with the truncates.
   *
   * @param state changes with any row, and so stands in where they cannot be hashed
   */
  Set<String> fingerprint(TableLocation table, String engine, Set<String> state) {
    // All tables ask at the same moment, and wait here for one read.
    return known.compute(
            table,
            (unused, last) ->
                last != null && last.state.equals(state)
                    ? last
                    : new Known(state, read(table, engine, state)))
        .truncates;
  }

  private Set<String> read(TableLocation table, String engine, Set<String> state) {
    try {
      // Each server has its own table then, and the query may reach another than the fence did.
      if (!Engine.hasReplicas(engine) && topology.reachesSeveralServers()) {
        return state;
      }
      Statement query = Statement.of("state", HASH.formatted(table.name().sql()));
      ConsistentReads reads = new ConsistentReads(server, table.name(), engine);
      return Set.of("truncates " + reads.select(query).get(0).text(0));
    } catch (ServerFault fault) {
      // Each table meets the fault again, where it is retried or reported.
      return state;
    }
  }
}
