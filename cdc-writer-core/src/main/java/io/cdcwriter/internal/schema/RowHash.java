package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Statement;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** SQL by which the server compares rows of any types. */
public final class RowHash {
  private RowHash() {}

  /**
   * Returns SQL for bytes that are the same only for the same values, NULL included. JSON goes as
   * text, because its binary form depends on how a part has laid out its paths.
   */
  public static String bytes(Collection<Column> columns) {
    return bytes(columns.stream().map(RowHash::value));
  }

  private static String bytes(Stream<String> values) {
    return values.collect(Collectors.joining(", ", "formatRow('RowBinary', ", ")"));
  }

  public static String of(Collection<Column> columns) {
    return "sipHash64(" + bytes(columns) + ")";
  }

  /**
   * Takes -0.0 for 0, as older servers store it in a column that is mostly zeros, and a map in any
   * order.
   */
  public static String ignoringSignOfZero(Collection<Column> columns) {
    Stream<String> values = columns.stream().map(RowHash::loosely);
    return "sipHash64(" + bytes(values) + ")";
  }

  /**
   * Returns SQL that picks the rows which equal one of {@link Statement#BATCH} in these columns.
   * The hash decides. The key's columns only spare the server a scan.
   */
  public static String isInBatch(Schema schema, List<Column> columns) {
    Definition storage = schema.storage();
    Set<String> keys = storage.sortingColumns();
    keys.addAll(storage.columnsIn(storage.partitionKey()));
    Stream<String> indexed =
        columns.stream()
            .filter(column -> keys.contains(column.name()))
            // An index does not find NaN.
            .filter(column -> !column.type().text().contains("Float"))
            .map(column -> Sql.name(column.name()));
    return Stream.concat(indexed, Stream.of(ignoringSignOfZero(columns)))
        .map(sql -> "%s %s (SELECT %s FROM %s)".formatted(sql, schema.in(), sql, Statement.BATCH))
        .collect(Collectors.joining(" AND "));
  }

  private static String loosely(Column column) {
    String type = column.type().text();
    if (type.startsWith("Map(") && !type.contains("JSON")) {
      return "mapSort(" + value(column) + ")";
    }
    return value(column) + (column.type().isFloat() ? " + 0" : "");
  }

  private static String value(Column column) {
    String name = Sql.name(column.name());
    return column.type().text().contains("JSON") ? "toString(" + name + ")" : name;
  }
}
