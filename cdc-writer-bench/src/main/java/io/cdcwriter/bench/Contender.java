package io.cdcwriter.bench;

import io.cdcwriter.bench.Tables.Layout;

/**
 * One way to write a scenario's rows.
 *
 * @param passes how many times it writes them, with rising versions
 */
record Contender(String name, Layout layout, int passes, Opener opener) {
  interface Opener {
    Feeder open(Dataset data, Tables tables) throws Exception;
  }
}
