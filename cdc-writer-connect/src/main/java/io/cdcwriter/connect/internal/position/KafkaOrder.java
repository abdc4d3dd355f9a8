package io.cdcwriter.connect.internal.position;

import io.cdcwriter.CdcException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.internal.event.Event;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * Orders one server's events as Kafka holds them. Offsets alone will not do: they start again when
 * a key moves to an added partition or a topic is created anew, and a truncate is in only one
 * partition. So the time at which the connector emitted an event ranks above its offset.
 *
 * <p>Within a partition that time is never let fall. Where it would, a stored floor holds it up
 * from that offset on, so a replay gives the same versions.
 */
final class KafkaOrder {
  /** The kind of entry that holds floors. Details, for each: its stream, offset and time. */
  private static final String FLOORS = "floors";

  private static final int MAX_STEPS_BACK = 1000;

  /** The times, in microseconds, of one table's events in one partition. */
  private static final class Clock {
    final NavigableMap<Long, Long> floors = new TreeMap<>();
    long offset = -1;
    long latest;
    long latestChange;
    int stepsBack;

    long floor(long at) {
      Map.Entry<Long, Long> floor = floors.floorEntry(at);
      return floor == null ? 0 : floor.getValue();
    }

    void raise(long from, long time) {
      if (time > floor(from)) {
        floors.tailMap(from, true).values().removeIf(floor -> floor <= time);
        floors.put(from, time);
      }
    }
  }

  private final String server;
  private final StateEntries entries;
  private final Map<String, Clock> clocks = new HashMap<>();
  private int entriesRead;

  KafkaOrder(String server, StateEntries entries) {
    this.server = server;
    this.entries = entries;
  }

  SourcePosition place(Event event, int epoch, StreamContext stream, long offset) {
    if (event.emitted() <= 0) {
      throw new RefusedEventException(
          event.table() + ": the event has no ts_ms and its record no timestamp. Keep one of them");
    }
    String partition = stream.partition();
    long time = time(event, partition + " " + event.table(), offset);
    // After a topic's partitions were multiplied, a key that moves is in a higher one.
    int number = Integer.parseInt(partition.substring(partition.lastIndexOf('-') + 1));
    Version version =
        stream.vacatedAt(event).orElse(VersionBits.kafka(epoch, time, number, offset));
    return new SourcePosition(version, version, false, List.of());
  }

  private long time(Event event, String name, long offset) {
    Clock clock = clock(name);
    if (clock.offset < 0 || offset < clock.offset) {
      entries.refresh();
      readFloors();
      clock.latest = 0;
      clock.latestChange = 0;
    }
    long time = Math.max(TimeUnit.NANOSECONDS.toMicros(event.emitted()), clock.floor(offset));
    // A snapshot's threads overtake each other, and no two of its rows have one key.
    long least = event.isOfWholeSnapshot() ? clock.latestChange : clock.latest;
    if (time < least) {
      if (++clock.stepsBack > MAX_STEPS_BACK) {
        throw new CdcException(
            "%s: the ts_ms of its events keeps going back. Mend the connector's clock, or set debezium.version.class."
                .formatted(event.table()));
      }
      store(List.of(name, Long.toString(offset), Long.toString(least)));
      time = least;
    }
    clock.offset = offset;
    clock.latest = Math.max(clock.latest, time);
    if (!event.isOfWholeSnapshot()) {
      clock.latestChange = time;
    }
    return time;
  }

  /** Tells the partitions' next owners the time that they must not fall below. */
  void save() {
    List<String> floors = new ArrayList<>();
    clocks.forEach(
        (name, clock) -> {
          if (clock.latest > clock.floor(clock.offset + 1)) {
            floors.addAll(
                List.of(name, Long.toString(clock.offset + 1), Long.toString(clock.latest)));
          }
        });
    if (!floors.isEmpty()) {
      store(floors);
    }
  }

  private void store(List<String> floors) {
    entries.add(new StateEntry(FLOORS, server, Version.of(0), 0, floors));
    readFloors();
  }

  private void readFloors() {
    List<StateEntry> stored = entries.find(FLOORS, server);
    while (entriesRead < stored.size()) {
      List<String> floors = stored.get(entriesRead++).details();
      for (int i = 0; i < floors.size(); i += 3) {
        clock(floors.get(i))
            .raise(Long.parseLong(floors.get(i + 1)), Long.parseLong(floors.get(i + 2)));
      }
    }
  }

  private Clock clock(String name) {
    return clocks.computeIfAbsent(name, unused -> new Clock());
  }
}
