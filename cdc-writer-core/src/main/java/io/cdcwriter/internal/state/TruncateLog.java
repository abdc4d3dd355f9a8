package io.cdcwriter.internal.state;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Place;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * The versions at which tables were truncated, as the state table holds them. Users store its keys
 * and values, so their form must not change.
 *
 * <p>A key holds the table's identity, so that a new table of the same name starts clean. A fixed
 * Keeper path does not tell the two apart. There the version is followed by marks of the table that
 * it belongs to: its uuid on one replica, and the creation of its Keeper node, which all share.
 */
public record TruncateLog(StateTable state, Ddl ddl) {
  public static TruncateLog of(TableName table, Ddl ddl) {
    return new TruncateLog(new StateTable(table.database(), ddl), ddl);
  }

  private static String key(Schema schema) {
    return "truncate " + schema.name() + " " + schema.identity();
  }

  /** Returns the version of the table's latest truncate, by any process. */
  public Optional<Version> latest(Schema schema) {
    return latest(schema, state.values(key(schema)));
  }

  private Optional<Version> latest(Schema schema, Collection<String> values) {
    List<List<String>> entries = values.stream().map(value -> List.of(value.split(" "))).toList();
    if (entries.stream().anyMatch(entry -> entry.size() > 1)) {
      // Entries without marks are older than those, and so are lower or belong to an earlier table.
      Set<String> marks = marks(schema);
      entries = entries.stream().filter(entry -> !Collections.disjoint(entry, marks)).toList();
    }
    return entries.stream()
        .map(entry -> Version.of(new BigInteger(entry.get(0))))
        .max(Comparator.naturalOrder());
  }

  void add(Schema schema, Version version) {
    add(key(schema), schema, version);
  }

  private void add(String key, Schema schema, Version version) {
    List<String> entry = new ArrayList<>(List.of(version.toString()));
    entry.addAll(marks(schema));
    state.add(key, String.join(" ", entry));
  }

  /** Hands a table's truncates to its copy, also those made through a Distributed table. */
  public void carry(Schema table, Schema copy) {
    String suffix = " " + table.identity();
    state.where("key LIKE 'truncate %' AND endsWith(key, " + Sql.text(suffix) + ")").stream()
        .collect(
            Collectors.groupingBy(
                row -> row.text(0), Collectors.mapping(row -> row.text(1), Collectors.toList())))
        .forEach(
            (key, values) -> {
              String name = key.substring(0, key.length() - suffix.length());
              latest(table, values)
                  .ifPresent(version -> add(name + " " + copy.identity(), copy, version));
            });
  }

  /**
   * Whether a table has taken over from an earlier one, as by an exchange, and is no fresh start.
   * It has if it holds rows, or if the earlier table was kept under another name.
   */
  boolean continues(Schema earlier, Schema schema) {
    Statement anyRow = Statement.of("state", "SELECT 1 FROM " + schema.name().sql() + " LIMIT 1");
    if (!new ConsistentReads(ddl.server(), schema).select(anyRow).isEmpty()) {
      return true;
    }
    String kept =
        "SELECT 1 FROM system.tables WHERE database = %s AND (toString(uuid) = %s OR position(engine_full, %s))"
            .formatted(
                Sql.text(earlier.storage().name().database()),
                Sql.text(earlier.storage().identity()),
                Sql.text(Sql.text(earlier.storage().identity())));
    return !earlier.identity().equals(schema.identity()) && !select(kept).isEmpty();
  }

  private Set<String> marks(Schema schema) {
    Set<String> marks = new TreeSet<>();
    for (Target table : schema.root().withShards().toList()) {
      if (table.definition().hasFixedKeeperPath()) {
        marksOf(table.place()).forEach(row -> marks.add(row.text(0)));
      }
    }
    return marks;
  }

  private List<Row> marksOf(Place table) {
    String sql =
        """
        SELECT toString(uuid)%s UNION ALL
        SELECT concat(toString(czxid), '@', toString(toUInt32(ctime))) FROM %s WHERE name = 'log'
          AND path IN (SELECT zookeeper_path FROM system.replicas WHERE database = %s AND table = %s)\
        """
            .formatted(
                Catalog.tablesNamed(
                    Place.systemTable(table.cluster(), "tables"), List.of(table.name())),
                Place.systemTable(table.cluster(), "zookeeper"),
                Sql.text(table.name().database()),
                Sql.text(table.name().table()));
    try {
      return select(sql);
    } catch (ServerFault fault) {
      if (!fault.isDenied()) {
        throw fault;
      }
      throw new Stop(
          ("a truncate of %s must not outlive it, and only Keeper tells it from a later table with the"
                  + " same path. Allow that: GRANT SELECT ON system.replicas TO <user>; GRANT SELECT ON"
                  + " system.zookeeper TO <user>")
              .formatted(table.name()),
          fault);
    }
  }

  private List<Row> select(String sql) {
    return ddl.server().select(Statement.of("state", sql));
  }
}
