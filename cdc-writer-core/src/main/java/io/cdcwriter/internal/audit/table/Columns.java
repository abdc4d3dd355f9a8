package io.cdcwriter.internal.audit.table;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.TypedValue;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists of columns as SQL, and their values as maps. */
public final class Columns {
  private Columns() {}

  public static Column plain(String name, String type) {
    return new Column(name, ColumnType.parse(type), Column.Kind.ORDINARY, "");
  }

  public static List<String> names(Collection<Column> columns) {
    return columns.stream().map(Column::name).toList();
  }

  public static String sql(Collection<Column> columns) {
    return Sql.names(names(columns));
  }

  /** Returns the columns of both lists, each once. */
  public static List<Column> union(Collection<Column> first, Collection<Column> second) {
    return Stream.concat(first.stream(), second.stream()).distinct().toList();
  }

  /** Names the first values of a row. */
  public static Map<String, @Nullable Object> toMap(
      List<Column> columns, List<@Nullable Object> row) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      values.put(columns.get(i).name(), row.get(i));
    }
    return values;
  }

  /** Names the first values of a row, for a caller. */
  public static Map<String, @Nullable Object> shown(
      List<Column> columns, List<@Nullable Object> row) {
    Map<String, @Nullable Object> values = toMap(columns, row);
    values.replaceAll((name, value) -> value instanceof TypedValue typed ? typed.value() : value);
    return Collections.unmodifiableMap(values);
  }
}
