package io.cdcwriter.internal.state;

import io.cdcwriter.Version;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Statement;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The versions at which tables were truncated, as the state table holds them. Users store its keys
 * and values, so their form must not change. Each call is one attempt.
 *
 * <p>A key holds the table's identity, so that a new table of the same name starts clean. A fixed
 * Keeper path does not tell the two apart, so there a second entry marks the table that a version
 * belongs to.
 */
public record TruncateLog(StateTable state, Ddl ddl) {
  private static final String TRUNCATE = "truncate ";
  private static final String MARKS = "marks of ";

  /**
   * What tells a table from another on its Keeper path.
   *
   * @param uuids its uuid on one replica of each shard
   * @param servers those replicas
   * @param nodes when its Keeper nodes were created; none if the user may not see that
   */
  private record Marks(Set<String> uuids, Set<String> servers, Set<String> nodes) {
    static Marks parse(List<String> fields) {
      List<Set<String>> sets =
          fields.stream()
              .map(field -> field.isEmpty() ? Set.<String>of() : Set.of(field.split(",")))
              .toList();
      return new Marks(sets.get(0), sets.get(1), sets.get(2));
    }

    boolean differ(Marks other) {
      boolean keeperTells = !nodes.isEmpty() && !other.nodes.isEmpty();
      return Collections.disjoint(uuids, other.uuids)
          && (keeperTells
              ? Collections.disjoint(nodes, other.nodes)
              : !Collections.disjoint(servers, other.servers));
    }

    String text() {
      return Stream.of(uuids, servers, nodes)
          .map(set -> String.join(",", set))
          .collect(Collectors.joining(" "));
    }
  }

  public static TruncateLog of(TableName table, Ddl ddl) {
    return new TruncateLog(new StateTable(table.database(), ddl), ddl);
  }

  private static String key(Schema schema) {
    return TRUNCATE + schema.name() + " " + schema.identity();
  }

  /** Returns the version of the table's latest truncate, by any process. */
  public Optional<Version> latest(Schema schema) {
    return latest(key(schema), schema);
  }

  private Optional<Version> latest(String key, Schema schema) {
    NavigableSet<BigInteger> versions = new TreeSet<>();
    Map<BigInteger, List<Marks>> marked = new HashMap<>();
    for (Row entry : state.where("key IN (" + Sql.texts(List.of(key, MARKS + key)) + ")")) {
      List<String> fields = List.of(entry.text(1).split(" ", -1));
      BigInteger version = new BigInteger(fields.get(0));
      versions.add(version);
      if (fields.size() > 1) {
        marked
            .computeIfAbsent(version, unused -> new ArrayList<>())
            .add(Marks.parse(fields.subList(1, 4)));
      }
    }
    if (versions.isEmpty()) {
      return Optional.empty();
    }
    Optional<Marks> own = marks(schema);
    if (own.isEmpty() || !marked.containsKey(versions.last())) {
      // An earlier release has stored it. From now on it ends with its table too.
      own.ifPresent(marks -> Catalog.isDenied(() -> add(key, schema, Version.of(versions.last()))));
      return Optional.of(Version.of(versions.last()));
    }
    return marked.entrySet().stream()
        .filter(entry -> !entry.getValue().stream().allMatch(own.get()::differ))
        .map(entry -> Version.of(entry.getKey()))
        .max(Comparator.naturalOrder());
  }

  void add(Schema schema, Version version) {
    add(key(schema), schema, version);
  }

  private void add(String key, Schema schema, Version version) {
    Map<String, String> entries = new HashMap<>(Map.of(key, version.toString()));
    marks(schema).ifPresent(marks -> entries.put(MARKS + key, version + " " + marks.text()));
    state.add(entries);
  }

  /** Hands a table's truncates to its copy, also those made through a Distributed table. */
  public void carry(Schema table, Schema copy) {
    String suffix = " " + table.identity();
    String condition =
        "startsWith(key, %s) AND endsWith(key, %s)".formatted(Sql.text(TRUNCATE), Sql.text(suffix));
    for (String key : state.where(condition).stream().map(row -> row.text(0)).distinct().toList()) {
      String name = key.substring(0, key.length() - suffix.length());
      latest(key, table).ifPresent(version -> add(name + " " + copy.identity(), copy, version));
    }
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

  /** Returns nothing for a table whose identity is enough. */
  private Optional<Marks> marks(Schema schema) {
    Marks marks = new Marks(new TreeSet<>(), new TreeSet<>(), new TreeSet<>());
    for (Target table : schema.root().withShards().toList()) {
      if (table.definition().hasFixedKeeperPath()) {
        addMarks(table.place(), marks);
      }
    }
    return Optional.of(marks).filter(found -> !found.uuids.isEmpty());
  }

  private void addMarks(TableLocation table, Marks marks) {
    String tables = TableLocation.systemTable(table.cluster(), "tables");
    for (Row row :
        select(
            "SELECT toString(uuid), toString(serverUUID())"
                + Catalog.tablesNamed(tables, List.of(table.name())))) {
      marks.uuids.add(row.text(0));
      marks.servers.add(row.text(1));
    }
    String nodes =
        """
        SELECT concat(toString(czxid), '@', toString(toUInt32(ctime))) FROM %s WHERE name = 'log'
          AND path IN (SELECT zookeeper_path FROM system.replicas WHERE database = %s AND table = %s)\
        """
            .formatted(
                TableLocation.systemTable(table.cluster(), "zookeeper"),
                Sql.text(table.name().database()),
                Sql.text(table.name().table()));
    Catalog.isDenied(() -> select(nodes).forEach(row -> marks.nodes.add(row.text(0))));
  }

  private List<Row> select(String sql) {
    return ddl.server().select(Statement.of("state", sql));
  }
}
