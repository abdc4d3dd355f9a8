package io.cdcwriter.cli;

import picocli.CommandLine.Option;

/** How a command prints its result. */
final class Output {
  enum Format {
    TEXT,
    JSON
  }

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "text, or json for one JSON object. Default: text.")
  Format format = Format.TEXT;

  boolean isJson() {
    return format == Format.JSON;
  }
}
