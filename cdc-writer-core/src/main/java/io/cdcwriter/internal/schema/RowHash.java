package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Sql;
import java.util.Collection;
import java.util.stream.Collectors;

/** SQL by which the server compares rows of any types. */
public final class RowHash {
  private RowHash() {}

  /**
   * Returns SQL for bytes that are the same only for the same values, NULL included. JSON goes as
   * text, because its binary form depends on how a part has laid out its paths.
   */
  public static String bytes(Collection<Column> columns) {
    return columns.stream()
        .map(
            column ->
                (column.type().text().contains("JSON") ? "toString(%s)" : "%s")
                    .formatted(Sql.name(column.name())))
        .collect(Collectors.joining(", ", "formatRow('RowBinary', ", ")"));
  }

  public static String of(Collection<Column> columns) {
    return "sipHash64(" + bytes(columns) + ")";
  }
}
