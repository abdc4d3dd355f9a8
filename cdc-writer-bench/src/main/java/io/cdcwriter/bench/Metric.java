package io.cdcwriter.bench;

/** A column of the report. */
enum Metric {
  ROWS_PER_SECOND("rows/s", true),
  CPU("CPU ns/row", false),
  ALLOCATION("alloc B/row", false),
  BUFFERED("peak buffered MiB", false),
  KEPT("heap kept MiB", false),
  READ("FINAL read ms", true),
  MERGE("merge ms", true),
  READ_MERGED("FINAL after merge ms", true);

  final String heading;
  final boolean showsSpread;

  Metric(String heading, boolean showsSpread) {
    this.heading = heading;
    this.showsSpread = showsSpread;
  }
}
