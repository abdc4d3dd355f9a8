package io.cdcwriter.cli;

import io.cdcwriter.cli.SourceCatalog.Name;
import io.cdcwriter.cli.SourceCatalog.Table;
import io.cdcwriter.cli.TableReport.Status;
import io.cdcwriter.connect.SourceTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the source table of each ClickHouse table. A Debezium writer has noted it, whatever name it
 * gave the mirror. Any other table goes by its name, unless that could mean several.
 */
final class Pairing {
  /**
   * Tables to compare, or one that cannot be compared.
   *
   * @param problem why they are not compared; null if they are
   */
  record Pair(
      @Nullable MirrorTable mirror,
      @Nullable Table source,
      @Nullable Status problem,
      String message) {

    /** Returns the names by which an option may pick it. */
    Stream<String> names() {
      return Stream.concat(
          Stream.ofNullable(mirror).map(table -> table.name().table()),
          Stream.ofNullable(source)
              .flatMap(table -> Stream.of(table.name().toString(), table.name().table())));
    }

    List<String> sourceFields() {
      return source == null
          ? List.of()
          : Stream.concat(source.columns().stream(), source.generated().stream()).toList();
    }
  }

  private final String database;
  private final Map<Name, Table> tables;
  private final List<MirrorTable> mirrors;

  Pairing(String database, Map<Name, Table> tables, List<MirrorTable> mirrors) {
    this.database = database;
    this.tables = tables;
    this.mirrors = mirrors;
  }

  /** Returns a pair for each table of either side, but for partitions that another pair covers. */
  List<Pair> all() {
    List<Pair> pairs = new ArrayList<>(mirrors.stream().map(this::of).toList());
    Set<Name> mirrored = new HashSet<>();
    pairs.stream().map(Pair::source).filter(Objects::nonNull).forEach(t -> mirrored.add(t.name()));
    for (Table table : tables.values()) {
      if (!table.partitioned() && !isCovered(table, mirrored)) {
        pairs.add(new Pair(null, table, Status.NO_MIRROR, "no table mirrors it"));
      }
    }
    return pairs;
  }

  private boolean isCovered(@Nullable Table table, Set<Name> mirrored) {
    return table != null
        && (mirrored.contains(table.name()) || isCovered(tables.get(table.parent()), mirrored));
  }

  Pair of(MirrorTable mirror) {
    SourceTable noted = mirror.source();
    if (mirror.isOldCopy()) {
      return new Pair(mirror, null, Status.SKIPPED, "it is a copy that was replaced");
    }
    if (noted == null) {
      return byName(mirror);
    }
    if (!isOfThisDatabase(noted)) {
      return new Pair(mirror, null, Status.SKIPPED, "it mirrors another database's " + noted);
    }
    Table table = tables.get(name(noted));
    return table == null
        ? new Pair(mirror, null, Status.NO_SOURCE, "the source has no table " + name(noted))
        : new Pair(mirror, table, null, "");
  }

  private Pair byName(MirrorTable mirror) {
    String name = mirror.name().table();
    List<Table> found =
        tables.values().stream()
            .filter(table -> name.equals(table.name().table()) || name.equals(longName(table)))
            .filter(table -> mirrors.stream().noneMatch(m -> !m.equals(mirror) && owns(m, table)))
            .toList();
    if (found.size() == 1) {
      return new Pair(mirror, found.get(0), null, "");
    }
    if (!found.isEmpty()) {
      List<Name> names = found.stream().map(Table::name).toList();
      return new Pair(
          mirror, null, Status.FAILED, "it could mirror any of " + names + ". Give --query.");
    }
    return mirrors.stream().anyMatch(other -> other.source() != null)
        ? new Pair(mirror, null, Status.SKIPPED, "no Debezium writer has written it")
        : new Pair(mirror, null, Status.NO_SOURCE, "the source has no table of that name");
  }

  private boolean owns(MirrorTable mirror, Table table) {
    SourceTable noted = mirror.source();
    return noted == null
        ? mirror.name().table().equals(longName(table))
        : !mirror.isOldCopy() && isOfThisDatabase(noted) && name(noted).equals(table.name());
  }

  private String longName(Table table) {
    String schema = table.name().schema();
    return (schema.isEmpty() ? database : schema) + "_" + table.name().table();
  }

  /** A flattened event may leave its database out. */
  private boolean isOfThisDatabase(SourceTable noted) {
    return noted.database().isEmpty() || noted.database().equals(database);
  }

  private static Name name(SourceTable noted) {
    return new Name(noted.schema(), noted.table());
  }

  /**
   * Refuses the pairs of a table that two connectors mirror. They may read two servers whose
   * databases have one name, and a repair from the wrong one would overwrite a whole mirror.
   */
  static List<Pair> withoutRivals(List<Pair> pairs) {
    return pairs.stream()
        .map(
            pair ->
                pairs.stream().anyMatch(other -> areRivals(pair, other))
                    ? new Pair(
                        pair.mirror(),
                        pair.source(),
                        Status.FAILED,
                        "connectors with different topic prefixes mirror its source table."
                            + " Leave out those of other servers with --skip.")
                    : pair)
        .toList();
  }

  private static boolean areRivals(Pair one, Pair other) {
    Table source = one.source();
    return source != null && source.equals(other.source()) && !server(one).equals(server(other));
  }

  private static String server(Pair pair) {
    MirrorTable mirror = pair.mirror();
    SourceTable noted = mirror == null ? null : mirror.source();
    return noted == null ? "" : noted.server();
  }
}
