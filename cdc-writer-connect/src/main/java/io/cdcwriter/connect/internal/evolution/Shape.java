package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.ConnectSchema;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.position.StateEntry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The fields and the key that a table's events have had from some version on.
 *
 * <p>Users store it as a {@link StateEntry}, whose details are the origin, the number of key
 * fields, their names, and then each field's name, declared type and kind.
 *
 * @param fields in the source's order
 */
record Shape(
    Version version,
    long emitted,
    Origin origin,
    List<String> key,
    Map<String, SourceType> fields) {
  static final String KIND = "shape";

  enum Origin {
    /** It may have generated columns, which PostgreSQL does not stream. */
    SNAPSHOT,
    STREAM,
    /** The columns of a mirror that is older than its shapes. A person may have added some. */
    MIRROR
  }

  static Shape of(Event event, Version version) {
    List<String> key = List.copyOf(event.key().keySet());
    Map<String, SourceType> fields = new LinkedHashMap<>();
    for (Field field : event.type().declare(key).fields()) {
      ConnectSchema schema = Objects.requireNonNull(event.type().fields().get(field.name()));
      fields.put(field.name(), SourceType.of(field.type(), schema));
    }
    Origin origin = event.op() == Event.Op.READ ? Origin.SNAPSHOT : Origin.STREAM;
    return new Shape(version, event.emitted(), origin, key, fields);
  }

  boolean isOfSnapshot() {
    return origin == Origin.SNAPSHOT;
  }

  Shape at(Version other) {
    return new Shape(other, emitted, origin, key, fields);
  }

  Shape withKey(List<String> other) {
    return new Shape(version, emitted, origin, other, fields);
  }

  boolean hasKey(List<String> other) {
    return Set.copyOf(key).equals(Set.copyOf(other));
  }

  /** Compares key, names, order and types, without the fields that the test picks. */
  boolean isSameAs(Shape other, Predicate<String> ignored) {
    List<String> names = names(ignored);
    return hasKey(other.key)
        && names.equals(other.names(ignored))
        && names.stream().allMatch(name -> type(name).isSameAs(other.type(name)));
  }

  private List<String> names(Predicate<String> ignored) {
    return fields.keySet().stream().filter(ignored.negate()).toList();
  }

  SourceType type(String field) {
    return Objects.requireNonNull(fields.get(field));
  }

  StateEntry toEntry() {
    List<String> details = new ArrayList<>(List.of(origin.name(), String.valueOf(key.size())));
    details.addAll(key);
    fields.forEach((name, type) -> details.addAll(List.of(name, type.declared(), type.kind())));
    return new StateEntry(KIND, "", version, emitted, details);
  }

  static Shape of(StateEntry entry) {
    List<String> details = entry.details();
    int firstField = 2 + Integer.parseInt(details.get(1));
    Map<String, SourceType> fields = new LinkedHashMap<>();
    for (int i = firstField; i < details.size(); i += 3) {
      fields.put(details.get(i), new SourceType(details.get(i + 1), details.get(i + 2)));
    }
    return new Shape(
        entry.version(),
        entry.emitted(),
        Origin.valueOf(details.get(0)),
        details.subList(2, firstField),
        fields);
  }
}
