package io.cdcwriter.cli;

import io.cdcwriter.TableOptions;
import java.util.function.Consumer;
import picocli.CommandLine.Option;

/** The one table option that inspecting takes too. */
final class KeyFlag implements Consumer<TableOptions> {
  @Option(
      names = "--key",
      split = ",",
      paramLabel = "COLUMN",
      description = "The source's key, if it is not the table's sorting key.")
  String[] key = {};

  boolean isGiven() {
    return key.length > 0;
  }

  @Override
  public void accept(TableOptions options) {
    if (isGiven()) {
      options.key(key);
    }
  }
}
