package io.cdcwriter.internal.bind;

import static java.util.stream.Collectors.joining;

import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A column that the user has to add.
 *
 * @param definitions the column and its NULL flag, if it needs one, as ADD COLUMN takes them
 * @param guessed whether its type comes from a value, not from a schema
 * @param obstacle why the writer did not add it although it may add columns, or empty
 */
record MissingColumn(String field, List<String> definitions, boolean guessed, String obstacle) {
  /** A source that puts data into its field names must not fill the log. */
  private static final int MAX_REPORTED = 100;

  /** Names the fields, and ends with one ALTER for all of them. */
  static String report(TableName table, List<MissingColumn> missing) {
    Map<String, MissingColumn> columns = new LinkedHashMap<>();
    for (MissingColumn column : missing) {
      // A column for each spelling would split a field's values.
      if (columns.size() < MAX_REPORTED && Names.match(column.field, columns.keySet()).isEmpty()) {
        columns.put(column.field, column);
      }
    }
    String problem =
        columns.size() == 1
            ? "the source sends the field %s, which has no column%s. If it is no typo, exclude it"
            : "the source sends the fields %s, each of which has no column%s. If they are no typos, exclude them";
    return problem.formatted(
            Sql.names(List.copyOf(columns.keySet())),
            missing.stream().map(MissingColumn::obstacle).distinct().collect(joining()))
        + (missing.stream().anyMatch(MissingColumn::guessed)
            ? " or run this, after checking its types, which are guesses: "
            : " or run: ")
        + "ALTER TABLE "
        + table.sql()
        + columns.values().stream()
            .flatMap(column -> column.definitions.stream())
            .collect(joining(", ADD COLUMN ", " ADD COLUMN ", ""));
  }
}
