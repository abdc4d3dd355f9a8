package io.cdcwriter.bench;

/** A contender that is ready to write. It lives through all rounds, as a pipeline's would. */
interface Feeder {
  /** Comes before each sample, when the tables have been reset. It is not timed. */
  default void prepare() throws Exception {}

  /** Writes all rows, and returns when they are stored. This alone is timed. */
  void write() throws Exception;

  void close() throws Exception;

  /** Returns the most of its memory budget that was seen in use, if it has one. */
  default long peakBufferedBytes() {
    return 0;
  }
}
