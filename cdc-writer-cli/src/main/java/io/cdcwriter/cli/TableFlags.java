package io.cdcwriter.cli;

import io.cdcwriter.Finding;
import io.cdcwriter.TableOptions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command line's spelling of {@link TableOptions}. */
final class TableFlags implements Consumer<TableOptions> {
  @Mixin KeyFlag key = new KeyFlag();

  @Option(
      names = "--json",
      split = ",",
      paramLabel = "COLUMN",
      description = "String columns that hold JSON.")
  String[] json = {};

  @Option(
      names = "--exclude",
      split = ",",
      paramLabel = "FIELD",
      description = "Fields that are not to be stored.")
  String[] exclude = {};

  @Option(
      names = "--round",
      split = ",",
      paramLabel = "COLUMN",
      description = "Columns that round a value with more digits than they keep.")
  String[] round = {};

  @Option(
      names = "--clamp",
      split = ",",
      paramLabel = "COLUMN",
      description = "Columns that take their nearest limit for a value out of range.")
  String[] clamp = {};

  @Option(
      names = "--null-when-bad",
      split = ",",
      paramLabel = "COLUMN",
      description = "Columns that take NULL for a value that they cannot hold.")
  String[] nullWhenBad = {};

  @Option(
      names = "--time-pattern",
      paramLabel = "COLUMN=PATTERN",
      description = "How a column's times are spelled, such as day=dd/MM/uuuu.")
  Map<String, String> timePatterns = new LinkedHashMap<>();

  @Option(
      names = "--epoch-unit",
      paramLabel = "COLUMN=UNIT",
      description = "What a column's numbers count, such as at=microseconds.")
  Map<String, TimeUnit> epochUnits = new LinkedHashMap<>();

  @Option(
      names = "--accept",
      split = ",",
      paramLabel = "CODE",
      description = "Write despite these errors of 'inspect'.")
  Finding.Code[] accepted = {};

  @Override
  public void accept(TableOptions options) {
    apply(options, "");
  }

  /** Returns one table's options, where each column is given as TABLE.COLUMN. */
  Consumer<TableOptions> of(String table) {
    return options -> apply(options, table + ".");
  }

  /** Returns the options with this key, unless they name another. */
  static Consumer<TableOptions> withKey(List<String> key, Consumer<TableOptions> options) {
    return table -> options.accept(table.key(key.toArray(String[]::new)));
  }

  private void apply(TableOptions options, String prefix) {
    String[] ownKey = own(key.key, prefix);
    if (ownKey.length > 0) {
      options.key(ownKey);
    }
    options.json(own(json, prefix)).exclude(own(exclude, prefix)).round(own(round, prefix));
    options.clamp(own(clamp, prefix)).nullWhenBad(own(nullWhenBad, prefix)).accept(accepted);
    own(timePatterns, prefix).forEach(options::timePattern);
    own(epochUnits, prefix).forEach(options::epochUnit);
  }

  private static String[] own(String[] columns, String prefix) {
    return Stream.of(columns)
        .filter(column -> column.startsWith(prefix))
        .map(column -> column.substring(prefix.length()))
        .toArray(String[]::new);
  }

  private static <T> Map<String, T> own(Map<String, T> byColumn, String prefix) {
    Map<String, T> own = new LinkedHashMap<>();
    byColumn.forEach(
        (column, value) -> {
          if (column.startsWith(prefix)) {
            own.put(column.substring(prefix.length()), value);
          }
        });
    return own;
  }

  /** Returns the columns that each option names. */
  Map<String, List<String>> columnsByOption() {
    Map<String, List<String>> columns = new LinkedHashMap<>();
    columns.put("--key", List.of(key.key));
    columns.put("--json", List.of(json));
    columns.put("--exclude", List.of(exclude));
    columns.put("--round", List.of(round));
    columns.put("--clamp", List.of(clamp));
    columns.put("--null-when-bad", List.of(nullWhenBad));
    columns.put("--time-pattern", List.copyOf(timePatterns.keySet()));
    columns.put("--epoch-unit", List.copyOf(epochUnits.keySet()));
    return columns;
  }
}
