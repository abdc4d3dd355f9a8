package io.cdcwriter.testkit.harness;

import io.cdcwriter.testkit.ClickHouseCluster;
import java.util.BitSet;

/** Knows which replicas fetch no parts. Thread-safe. */
final class Lag {
  private final ClickHouseCluster cluster;
  private final Story story;
  private final BitSet lagging = new BitSet();

  Lag(ClickHouseCluster cluster, Story story) {
    this.cluster = cluster;
    this.story = story;
  }

  /** Makes every running replica lag, also in the tables created since the last call. */
  synchronized void begin() {
    for (int replica = 0; replica < cluster.replicas().size(); replica++) {
      if (cluster.replica(replica).isRunning()) {
        cluster.lag(replica);
        lagging.set(replica);
      }
    }
  }

  synchronized void end() {
    for (int replica : lagging.stream().toArray()) {
      endAt(replica);
    }
  }

  synchronized void endAt(int replica) {
    if (lagging.get(replica)) {
      lagging.clear(replica);
      story.tell("  r" + replica + " catches up");
      cluster.catchUp(replica);
    }
  }

  /** Comes before a replica is killed, which ends its lag. */
  synchronized void forget(int replica) {
    lagging.clear(replica);
  }
}
