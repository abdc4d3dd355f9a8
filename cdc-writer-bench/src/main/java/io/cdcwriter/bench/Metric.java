package io.cdcwriter.bench;

/** A column of the report. */
enum Metric {
  ROWS_PER_SECOND("rows/s", true),
  SPEED_RATIO("speed ratio", true),
  CPU("CPU ns/row", false),
  CPU_RATIO("CPU ratio", false),
  ALLOCATION("alloc B/row", false),
  BUFFERED("peak buffered MiB", false),
  KEPT("heap kept MiB", false);

  final String heading;
  final boolean showsSpread;

  Metric(String heading, boolean showsSpread) {
    this.heading = heading;
    this.showsSpread = showsSpread;
  }
}
