package io.cdcwriter.connect.internal.event;

import com.fasterxml.jackson.core.io.SerializedString;
import java.util.AbstractMap;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * An ordered, unmodifiable map. All structs of one schema share its names, so each costs only an
 * array of values.
 */
public final class FieldMap<V extends @Nullable Object> extends AbstractMap<String, V> {
  @SuppressWarnings("ArrayRecordComponent") // It is compared by identity alone.
  private record Keys(SerializedString[] names, Map<String, Integer> places, Set<String> set) {}

  private static final Keys NONE =
      new Keys(new SerializedString[0], Collections.emptyMap(), Collections.emptySet());

  private final Keys keys;
  private final @Nullable Object[] values;

  private FieldMap(Keys keys, @Nullable Object[] values) {
    this.keys = keys;
    this.values = values;
  }

  static <V> FieldMap<V> copyOf(Map<String, V> fields) {
    Map<String, Integer> places = new LinkedHashMap<>();
    SerializedString[] names = new SerializedString[fields.size()];
    for (String name : fields.keySet()) {
      names[places.size()] = new SerializedString(name);
      places.put(name, places.size());
    }
    return new FieldMap<>(
        fields.isEmpty()
            ? NONE
            : new Keys(names, places, Collections.unmodifiableSet(places.keySet())),
        fields.values().toArray());
  }

  /** Returns a map of these names, which keeps the array. */
  Map<String, @Nullable Object> with(@Nullable Object[] others) {
    return new FieldMap<@Nullable Object>(keys, others);
  }

  @SuppressWarnings("ReferenceEquality") // Equal names of another schema take the longer way.
  boolean sharesNamesWith(FieldMap<?> other) {
    return keys == other.keys;
  }

  String name(int place) {
    return jsonName(place).getValue();
  }

  SerializedString jsonName(int place) {
    return keys.names[place];
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // Only copyOf and with give values.
  V value(int place) {
    return (V) values[place];
  }

  @Override
  public int size() {
    return values.length;
  }

  @Override
  public @Nullable V get(Object name) {
    Integer place = keys.places.get(name);
    return place == null ? null : value(place);
  }

  @Override
  public boolean containsKey(Object name) {
    return keys.places.containsKey(name);
  }

  @Override
  public Set<String> keySet() {
    return keys.set;
  }

  @Override
  public void forEach(BiConsumer<? super String, ? super V> action) {
    for (int place = 0; place < values.length; place++) {
      action.accept(name(place), value(place));
    }
  }

  @Override
  public Set<Entry<String, V>> entrySet() {
    Map<String, V> copy = new LinkedHashMap<>();
    forEach(copy::put);
    return Collections.unmodifiableSet(copy.entrySet());
  }
}
