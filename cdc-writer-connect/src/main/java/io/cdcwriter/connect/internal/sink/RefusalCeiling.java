package io.cdcwriter.connect.internal.sink;

import java.util.HashMap;
import java.util.Map;

/**
 * Applies the writer's ceiling on bad rows to records that never become rows. Each adds one to its
 * topic's debt, which readable records pay off, so a long good past hides no topic that turns bad.
 */
final class RefusalCeiling {
  private final double share;
  private final int tolerated;
  private final Map<String, Double> debts = new HashMap<>();

  RefusalCeiling(double share, int tolerated) {
    this.share = share;
    this.tolerated = tolerated;
  }

  void countReadable(String topic) {
    double credit = share / (1 - share);
    debts.computeIfPresent(topic, (unused, debt) -> debt > credit ? debt - credit : null);
  }

  /** Counts a refused record, and returns whether it may still be set aside. */
  boolean tolerates(String topic) {
    return share >= 1 || debts.merge(topic, 1.0, Double::sum) <= tolerated;
  }

  String excess() {
    return ("So were more than %s records and %s%% of the topic around it, which points to a converter"
            + " or the source. See %s.")
        .formatted(tolerated, Math.round(100 * share), SinkSettings.BAD_SHARE);
  }
}
