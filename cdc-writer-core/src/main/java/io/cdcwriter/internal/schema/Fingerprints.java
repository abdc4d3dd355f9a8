package io.cdcwriter.internal.schema;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Hashes the definitions of tables. Printing one costs the server far more than listing the table,
 * so of many tables only those are printed whose listing, with its stamp, is unknown. Thread-safe.
 */
final class Fingerprints {
  /** Up to here, printing them all is no dearer than stamps and a second request. */
  private static final int FEW = 20;

  /** Keeps a query far below the server's limit on its length. */
  private static final int MAX_NAME_CHARS = 50_000;

  private static final int MAX_STAMPS = 100_000;

  /**
   * Hashes the server and the time of a table's last DDL, or is 0 where that proves nothing. The
   * time has whole seconds, and is taken a moment before its DDL shows, so a recent one may yet
   * come to stand for another definition. It is a file's, and some tables have none. On a shard,
   * {@code now()} may be the time of another host.
   */
  private static final String STAMP =
      """
      if(toInt64(metadata_modification_time) BETWEEN 1 AND toInt64(least(now(), nowInBlock())) - 5
        AND NOT startsWith(engine, 'Shared'),
        sipHash64(%s, version(), metadata_modification_time), 0)\
      """
          .formatted(Server.ID);

  /** What {@link #read} needs at the end of a row. */
  static final String FIELDS = Listed.COLUMNS + ", " + STAMP + ", create_table_query";

  private final Server server;
  private final Cache<String, String> byStamp =
      Caffeine.newBuilder().maximumSize(MAX_STAMPS).executor(Runnable::run).build();

  /**
   * The tables that the next check prints in its first request. A balancer that takes turns could
   * otherwise send each listing to one replica and each printing to another.
   */
  private final Set<TableLocation> due = ConcurrentHashMap.newKeySet();

  Fingerprints(Server server) {
    this.server = server;
  }

  /** Returns the fingerprint of a row that ends in {@link #FIELDS}, and remembers it if it may. */
  String read(Row row) {
    Listed table = Listed.endOf(row);
    String fingerprint = table.fingerprint();
    if (table.stamp() != 0) {
      byStamp.put(table.key(), fingerprint);
    }
    return fingerprint;
  }

  Map<TableLocation, Set<String>> of(String cluster, Collection<TableName> names) {
    List<TableLocation> locations =
        names.stream().map(name -> new TableLocation(cluster, name)).toList();
    Map<TableLocation, Set<String>> found = new HashMap<>();
    if (locations.size() <= FEW) {
      ask(locations, location -> true, "0", found);
      return found;
    }
    List<TableLocation> unknown = ask(locations, due::contains, STAMP, found);
    ask(unknown, location -> true, STAMP, found);
    due.addAll(unknown);
    return found;
  }

  /** Prints some tables and lists the rest. Returns those whose listed stamp is unknown. */
  private List<TableLocation> ask(
      List<TableLocation> locations,
      Predicate<TableLocation> prints,
      String stamp,
      Map<TableLocation, Set<String>> found) {
    Set<TableLocation> unknown = new HashSet<>();
    for (List<TableLocation> page : pages(locations)) {
      Set<TableLocation> printed = page.stream().filter(prints).collect(Collectors.toSet());
      Set<TableLocation> listed = new HashSet<>(page);
      listed.removeAll(printed);
      page.forEach(location -> found.put(location, new HashSet<>()));
      String tables = TableLocation.systemTable(page.get(0).cluster(), "tables");
      String select = "SELECT " + Listed.COLUMNS + ", " + stamp;
      List<String> selects = new ArrayList<>();
      if (!printed.isEmpty()) {
        selects.add(select + ", create_table_query" + Catalog.tablesNamed(tables, names(printed)));
      }
      if (!listed.isEmpty()) {
        selects.add(select + ", NULL" + listing(tables, names(listed)));
      }
      List<Row> rows = server.select(Statement.of("fence", String.join("\nUNION ALL ", selects)));
      due.removeAll(printed);
      for (Row row : rows) {
        Listed table = Listed.endOf(row);
        TableLocation location = new TableLocation(page.get(0).cluster(), table.name());
        boolean isPrinted = table.definition() != null;
        // Two databases may have tables of one name, so a row may be one that was not asked for.
        if (!(isPrinted ? printed : listed).contains(location)) {
          continue;
        }
        String fingerprint = isPrinted ? read(row) : byStamp.getIfPresent(table.key());
        if (fingerprint == null) {
          unknown.add(location);
        } else {
          Objects.requireNonNull(found.get(location)).add(fingerprint);
        }
        if (isPrinted && table.stamp() == 0) {
          due.add(location);
        }
      }
    }
    return List.copyOf(unknown);
  }

  private static List<TableName> names(Set<TableLocation> locations) {
    return locations.stream().map(TableLocation::name).toList();
  }

  /** The names go as one text, since parsing a long list is a quarter of the server's work. */
  private static String listing(String tables, List<TableName> names) {
    String list = Sql.texts(names.stream().map(TableName::table).distinct().toList());
    return " FROM %s WHERE database IN (%s) AND name IN CAST(%s, 'Array(String)')"
        .formatted(
            tables,
            Sql.texts(names.stream().map(TableName::database).distinct().toList()),
            Sql.text("[" + list + "]"));
  }

  private static List<List<TableLocation>> pages(List<TableLocation> locations) {
    List<List<TableLocation>> pages = new ArrayList<>();
    for (int from = 0, to = 0; from < locations.size(); from = to) {
      for (int chars = 0; to < locations.size() && chars < MAX_NAME_CHARS; to++) {
        chars += locations.get(to).name().table().length() + "'', ".length();
      }
      pages.add(locations.subList(from, to));
    }
    return pages;
  }
}
