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
 * so of many tables only those with an unknown stamp are printed. A stamp hashes the server and
 * what it knows of a table without printing: its uuid, its views and the time of its last DDL.
 * Thread-safe.
 */
final class Fingerprints {
  /** Up to here, printing them all is no dearer than a second request. */
  private static final int FEW = 20;

  /** Keeps a query far below the server's limit on its length. */
  private static final int MAX_NAME_CHARS = 50_000;

  private static final int MAX_STAMPS = 100_000;

  private static final String VIEWS =
      "arraySort(arrayZip(dependencies_database, dependencies_table))";

  private static final String STATE_ROWS = "if(" + Catalog.IS_STATE + ", ifNull(total_rows, 0), 0)";

  /**
   * The uuid is left out where {@link Definition#identity()} leaves it out. A replica's own size of
   * a state table proves nothing, so there its engine stands in, and {@link Fence} counts its rows.
   */
  private static final String FINGERPRINT =
      """
      if(%1$s AND match(engine, '^(Replicated|Shared)'), engine, hex(sipHash128(create_table_query,
        %2$s,
        if(engine IN ('Distributed', 'MaterializedView') OR (match(engine, '^(Replicated|Shared)')
          AND position(create_table_query, '{uuid}') = 0), '', toString(uuid)),
        %3$s)))\
      """
          .formatted(Catalog.IS_STATE, VIEWS, STATE_ROWS);

  private static final String STAMP =
      "sipHash64(%s, version(), database, name, uuid, metadata_modification_time, %s, %s)"
          .formatted(Server.ID, VIEWS, STATE_ROWS);

  /**
   * Whether the stamp will change with the fingerprint. The time has whole seconds, and is taken a
   * moment before its DDL shows, so a recent one may yet come to stand for another definition. It
   * is a file's, and proves nothing where there is none. On a shard, {@code now()} may be the time
   * of another host.
   */
  private static final String STAMP_IS_PROOF =
      """
      toInt64(metadata_modification_time) BETWEEN 1 AND toInt64(least(now(), nowInBlock())) - 5
        AND NOT startsWith(engine, 'Shared')\
      """;

  /** What {@link #read} needs at the end of a row. */
  static final String FIELDS =
      String.join(", ", "toUInt8(" + STAMP_IS_PROOF + ")", STAMP, FINGERPRINT);

  private final Server server;
  private final Cache<Long, String> byStamp =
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
    int end = row.values().size();
    String fingerprint = row.text(end - 1);
    if (row.number(end - 3) == 1) {
      byStamp.put(row.number(end - 2), fingerprint);
    }
    return fingerprint;
  }

  Map<TableLocation, Set<String>> of(String cluster, Collection<TableName> names) {
    List<TableLocation> places =
        names.stream().map(name -> new TableLocation(cluster, name)).toList();
    Map<TableLocation, Set<String>> found = new HashMap<>();
    if (places.size() <= FEW) {
      ask(places, place -> true, found);
      return found;
    }
    List<TableLocation> unknown = ask(places, due::contains, found);
    ask(unknown, place -> true, found);
    due.addAll(unknown);
    return found;
  }

  /** Prints some tables and lists the rest. Returns those whose listed stamp is unknown. */
  private List<TableLocation> ask(
      List<TableLocation> places,
      Predicate<TableLocation> prints,
      Map<TableLocation, Set<String>> found) {
    Set<TableLocation> unknown = new HashSet<>();
    for (List<TableLocation> page : pages(places)) {
      Set<TableLocation> printed = page.stream().filter(prints).collect(Collectors.toSet());
      Set<TableLocation> listed = new HashSet<>(page);
      listed.removeAll(printed);
      page.forEach(place -> found.put(place, new HashSet<>()));
      String tables = TableLocation.systemTable(page.get(0).cluster(), "tables");
      List<String> selects = new ArrayList<>();
      if (!printed.isEmpty()) {
        selects.add(
            "SELECT database, name, " + FIELDS + Catalog.tablesNamed(tables, names(printed)));
      }
      if (!listed.isEmpty()) {
        selects.add(listing(tables, names(listed)));
      }
      List<Row> rows = server.select(Statement.of("fence", String.join("\nUNION ALL ", selects)));
      due.removeAll(printed);
      for (Row row : rows) {
        TableLocation place =
            new TableLocation(page.get(0).cluster(), new TableName(row.text(0), row.text(1)));
        boolean isPrinted = !row.text(4).isEmpty();
        // Two databases may have tables of one name, so a row may be one that was not asked for.
        if (!(isPrinted ? printed : listed).contains(place)) {
          continue;
        }
        String fingerprint = isPrinted ? read(row) : byStamp.getIfPresent(row.number(3));
        if (fingerprint == null) {
          unknown.add(place);
        } else {
          Objects.requireNonNull(found.get(place)).add(fingerprint);
        }
        if (isPrinted && row.number(2) == 0) {
          due.add(place);
        }
      }
    }
    return List.copyOf(unknown);
  }

  private static List<TableName> names(Set<TableLocation> places) {
    return places.stream().map(TableLocation::name).toList();
  }

  /** The names go as one text, since parsing a long list is a quarter of the server's work. */
  private static String listing(String tables, List<TableName> names) {
    String list = Sql.texts(names.stream().map(TableName::table).distinct().toList());
    return "SELECT database, name, 0, %s, '' FROM %s WHERE database IN (%s) AND name IN CAST(%s, 'Array(String)')"
        .formatted(
            STAMP,
            tables,
            Sql.texts(names.stream().map(TableName::database).distinct().toList()),
            Sql.text("[" + list + "]"));
  }

  private static List<List<TableLocation>> pages(List<TableLocation> places) {
    List<List<TableLocation>> pages = new ArrayList<>();
    for (int from = 0, to = 0; from < places.size(); from = to) {
      for (int chars = 0; to < places.size() && chars < MAX_NAME_CHARS; to++) {
        chars += places.get(to).name().table().length() + "'', ".length();
      }
      pages.add(places.subList(from, to));
    }
    return pages;
  }
}
