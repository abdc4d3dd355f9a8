package io.cdcwriter.connect.internal.position;

import io.cdcwriter.Version;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.Parts;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the last few events of one ordered stream mean for the next. */
public final class StreamContext {
  private record RowSlot(long row, boolean create) {}

  private record Vacated(Event delete, Version version) {}

  private final String partition;
  private @Nullable Vacated vacated;
  private @Nullable Event unfinished;

  private String openingTransaction = "";
  private final Set<SourceTable> opened = new HashSet<>();
  private final Map<SourceTable, Version> snapshots = new HashMap<>();

  private @Nullable Version position;
  private final Map<RowSlot, Event> rows = new HashMap<>();
  private boolean sawFirstRow;
  private long lastRow;
  private long lastEmitted;

  /** Takes the name of a Kafka partition, or an empty text for all that a connector sends. */
  public StreamContext(String partition) {
    this.partition = partition;
  }

  /** A partition holds only some of a table's events, and other partitions may run ahead. */
  public boolean isPartition() {
    return !partition.isEmpty();
  }

  public String partition() {
    return partition;
  }

  /** Names the event whose change is written but whose other work has not ended, or none. */
  public void setUnfinished(@Nullable Event event) {
    unfinished = event;
  }

  public boolean isUnfinished(Event event) {
    return unfinished != null
        && unfinished.emitted() == event.emitted()
        && unfinished.source().equals(event.source())
        && isReplay(unfinished, event);
  }

  public void passed(Event event, Version version) {
    vacated = event.vacates() ? new Vacated(event, version) : null;
  }

  /** Returns the old key, if the last event was the first half of this change of key. */
  public @Nullable Map<String, @Nullable Object> vacatedFor(Event create, Version version) {
    return vacated != null
            && vacated.version.equals(version)
            && vacated.delete.table().equals(create.table())
        ? vacated.delete.key()
        : null;
  }

  /** Returns the last event's version, if that deleted the key which this create replaces. */
  Optional<Version> vacatedAt(Event create) {
    Object oldKey = create.oldKey();
    if (vacated == null || oldKey == null || !vacated.delete.table().equals(create.table())) {
      return Optional.empty();
    }
    try {
      boolean same = spell(vacated.delete.key()).equals(spell(Parts.keyFields(oldKey)));
      return same ? Optional.of(vacated.version) : Optional.empty();
    } catch (RefusedEventException e) {
      return Optional.empty(); // Only a row that leaves values out needs the header.
    }
  }

  /** Header converters do not keep the types of numbers. */
  private static String spell(Map<String, @Nullable Object> key) {
    return Arrays.deepToString(new TreeMap<>(key).values().toArray());
  }

  /** Holds the position of each flattened table's last start-up snapshot in this stream. */
  Map<SourceTable, Version> snapshots() {
    return snapshots;
  }

  /** Whether this event's transaction has been noted for its table. */
  boolean hasOpened(Event event) {
    return event.text("txId").equals(openingTransaction) && opened.contains(event.table());
  }

  void opened(Event event) {
    if (!event.text("txId").equals(openingTransaction)) {
      openingTransaction = event.text("txId");
      opened.clear();
    }
    opened.add(event.table());
  }

  /** Whether row numbers began anew at one binlog position, other than by a replay. */
  boolean restartsRows(Event event, Version at, long row) {
    if (!at.equals(position)) {
      sawFirstRow = position != null && position.compareTo(at) < 0;
      position = at;
      rows.clear();
      lastRow = row;
    }
    // The two halves of a change of key share a row number.
    RowSlot slot = new RowSlot(row, event.op() == Event.Op.CREATE);
    Event earlier = rows.get(slot);
    boolean restarts =
        earlier == null
            ? sawFirstRow && row < lastRow && event.emitted() > lastEmitted
            : !isReplay(earlier, event);
    if (restarts) {
      return true;
    }
    rows.putIfAbsent(slot, event);
    lastRow = row;
    lastEmitted = event.emitted();
    return false;
  }

  private static boolean isReplay(Event earlier, Event event) {
    return earlier.isLike(event)
        && Arrays.deepEquals(earlier.after().values().toArray(), event.after().values().toArray());
  }
}
