package io.cdcwriter.cli;

import io.cdcwriter.Finding;
import io.cdcwriter.TableOptions;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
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
    key.accept(options);
    options.json(json).exclude(exclude).accept(accepted);
    timePatterns.forEach(options::timePattern);
    epochUnits.forEach(options::epochUnit);
  }
}
