package io.cdcwriter.internal.codec.column;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.sql.Sql;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Builds blocks for the writer's own tables. */
public final class Blocks {
  /** Every server takes their values, so its version does not matter. */
  private static final ValueRules RULES = ValueRules.strict(ZoneOffset.UTC, "0.0");

  private Blocks() {}

  /** Takes each column's name and type, and each row's values in that order. */
  public static NativeBlock of(
      List<Map.Entry<String, String>> columns, List<List<@Nullable Object>> rows, ArrayPool pool) {
    List<NativeBlock.Column> encoded = new ArrayList<>();
    for (Map.Entry<String, String> column : columns) {
      int place = encoded.size();
      encoded.add(
          column(
              column.getKey(),
              column.getValue(),
              rows.size(),
              row -> rows.get(row).get(place),
              pool));
    }
    return new NativeBlock(rows.size(), encoded);
  }

  /** Returns the columns as a CREATE statement lists them. */
  public static String definitions(List<Map.Entry<String, String>> columns) {
    return columns.stream()
        .map(column -> column.getKey() + " " + column.getValue())
        .collect(Collectors.joining(", "));
  }

  public static NativeBlock.Column column(
      String name,
      String typeText,
      int rows,
      IntFunction<@Nullable Object> values,
      ArrayPool pool) {
    ColumnType type = ColumnType.parse(typeText);
    ColumnEncoder data = ColumnEncoder.create(type, RULES, rows, pool);
    try {
      for (int row = 0; row < rows; row++) {
        data.append(values.apply(row));
      }
    } catch (BadValueException e) {
      throw new CdcException("A value for " + Sql.name(name) + " is refused: " + e.getMessage());
    }
    return new NativeBlock.Column(name, type, data);
  }
}
