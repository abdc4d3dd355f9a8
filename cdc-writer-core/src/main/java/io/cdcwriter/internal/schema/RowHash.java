package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Statement;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
    String sorted = sortMaps(Sql.name(column.name()), column.type(), 0);
    return comparable(column, sorted) + (column.type().isFloat() ? " + 0" : "");
  }

  private static String sortMaps(String sql, ColumnType type, int depth) {
    String item = "_cdc_item" + depth;
    if (!type.contains(StorageType.Mapping.class)) {
      return sql;
    } else if (type.shape() instanceof StorageType.Array array) {
      return "arrayMap(%s -> %s, %s)"
          .formatted(item, sortMaps(item, array.element(), depth + 1), sql);
    } else if (type.shape() instanceof StorageType.Mapping map) {
      return "mapSort(mapApply((%1$s_key, %1$s) -> (%1$s_key, %2$s), %3$s))"
          .formatted(item, sortMaps(item, map.value(), depth + 1), sql);
    } else if (type.shape() instanceof StorageType.Tuple tuple) {
      return IntStream.range(0, tuple.elements().size())
          .mapToObj(
              i ->
                  sortMaps(
                      "tupleElement(%s, %s)".formatted(sql, i + 1), tuple.elements().get(i), depth))
          .collect(Collectors.joining(", ", "tuple(", ")"));
    }
    return sql;
  }

  private static String value(Column column) {
    return comparable(column, Sql.name(column.name()));
  }

  private static String comparable(Column column, String sql) {
    return column.type().text().contains("JSON") ? "toString(" + sql + ")" : sql;
  }
}
