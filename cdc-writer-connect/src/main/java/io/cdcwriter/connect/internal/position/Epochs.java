package io.cdcwriter.connect.internal.position;

import io.cdcwriter.CdcException;
import io.cdcwriter.connect.internal.event.Event;
import java.time.Instant;
import java.util.List;

/**
 * Numbers the stretches of a stream in which positions can be compared. An epoch is bound to the
 * time of its events, not to the time of a restart, so a replay gives each event the same one.
 */
public record Epochs(List<Instant> starts) {
  public Epochs {
    starts = starts.stream().distinct().toList();
    if (starts.size() > VersionBits.MAX_EPOCH) {
      throw new IllegalArgumentException(
          "There can be at most " + VersionBits.MAX_EPOCH + " epochs");
    }
  }

  public int of(Event event) {
    int epoch = 0;
    for (Instant start : starts) {
      if (!time(event.emitted()).isBefore(start)) {
        epoch++;
      }
    }
    return epoch;
  }

  /** Returns the failure for an event whose position cannot be compared with earlier ones. */
  static CdcException needed(Event event, String evidence) {
    return new CdcException(
        "%s: %s. Later changes would lose to the stored rows, so %s"
            .formatted(event.table(), evidence, remedy(event)));
  }

  static String remedy(Event event) {
    if (event.flattened() && event.emitted() == 0) {
      return "start a new version epoch. Its events need a time: add ts_ms to add.fields, and have them sent again.";
    }
    return "start a new version epoch: add %s to DebeziumWriter's epochs (debezium.epochs in Kafka Connect) and resume."
        .formatted(time(event.emitted()));
  }

  private static Instant time(long nanos) {
    return Instant.EPOCH.plusNanos(nanos);
  }
}
