package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.Change;
import io.cdcwriter.Version;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.Parts;
import io.cdcwriter.connect.internal.event.Placeholder;
import io.cdcwriter.connect.internal.position.StreamContext;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Decides what change an event of one row stands for. */
final class Changes {
  private static final String RESELECT = "Give the connector a ReselectColumnsPostProcessor";

  private final Placeholder placeholder;

  Changes(Placeholder placeholder) {
    this.placeholder = placeholder;
  }

  Change of(Event event, Version version, StreamContext stream) {
    if (event.op() == Event.Op.DELETE) {
      // PostgreSQL invents values for the other fields of the old image.
      Map<String, @Nullable Object> key =
          event.type().read(event.key().isEmpty() ? oldImage(event) : event.key());
      return event.vacates() ? Change.vacate(version, key) : Change.delete(version, key);
    }
    Map<String, @Nullable Object> row = row(event);
    boolean whole = row.size() == event.after().size();
    Map<String, @Nullable Object> oldKey = null;
    if (event.op() == Event.Op.UPDATE) {
      oldKey = movedFrom(event, row);
    } else if (!whole) {
      oldKey = event.type().read(vacatedKey(event, version, stream));
    }
    if (oldKey == null) {
      return whole ? Change.upsert(version, row) : Change.patch(version, row);
    }
    return whole ? Change.update(version, oldKey, row) : Change.patch(version, oldKey, row);
  }

  /** Reads the new image, without the large values that the source has left out. */
  Map<String, @Nullable Object> row(Event event) {
    boolean isWhole = event.op() == Event.Op.READ || event.hasBinlog();
    return event.type().read(isWhole ? event.after() : placeholder.removeFrom(event.after()));
  }

  /** Returns what identifies the old row of an update, unless that is simply the new row's key. */
  private static @Nullable Map<String, @Nullable Object> movedFrom(
      Event event, Map<String, @Nullable Object> row) {
    if (event.key().isEmpty()) {
      return event.type().read(oldImage(event));
    }
    Map<String, @Nullable Object> before = event.before();
    if (before == null || !before.keySet().containsAll(event.key().keySet())) {
      return null;
    }
    Map<String, @Nullable Object> oldKey = event.type().read(before, event.key().keySet());
    for (Map.Entry<String, @Nullable Object> field : oldKey.entrySet()) {
      if (!Objects.deepEquals(field.getValue(), row.get(field.getKey()))) {
        return oldKey;
      }
    }
    return null;
  }

  private static Map<String, @Nullable Object> oldImage(Event event) {
    Map<String, @Nullable Object> before = event.before();
    if (before == null) {
      throw new RefusedEventException(
          event.table() + ": the event has neither a key nor an old image. " + fullImages(event));
    }
    return before;
  }

  private static String fullImages(Event event) {
    if (event.key().isEmpty() && event.flattened()) {
      return "Give the source table a key, or do not flatten its events";
    }
    return event.isPostgres()
        ? "Set REPLICA IDENTITY FULL on the source table"
        : event.key().isEmpty() ? "Give the source table a key" : RESELECT;
  }

  /** Returns the key under which the values that a create leaves out are stored. */
  private static Map<String, @Nullable Object> vacatedKey(
      Event create, Version version, StreamContext stream) {
    Map<String, @Nullable Object> key = stream.vacatedFor(create, version);
    if (key != null) {
      return key;
    }
    String problem = create.table() + ": a change of key leaves out large values, and ";
    Object header = create.oldKey();
    if (header == null && !create.isPostgres()) {
      throw new RefusedEventException(
          create.table()
              + ": a new row leaves out large values. For Oracle, set lob.enabled=true. "
              + RESELECT);
    }
    if (header == null) {
      throw new RefusedEventException(
          problem + "the header __debezium.oldkey is missing. Pass the event's headers on");
    }
    if (stream.isPartition()) {
      // The other partition may lag, so the stored row need not be the one that moved.
      throw new RefusedEventException(
          problem
              + "the old key is in another Kafka partition. "
              + fullImages(create)
              + ", or give its topic one partition");
    }
    return Parts.keyFields(header);
  }
}
