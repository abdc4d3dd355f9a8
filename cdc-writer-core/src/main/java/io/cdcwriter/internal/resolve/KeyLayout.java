package io.cdcwriter.internal.resolve;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.schema.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table's columns at the time of a dead letter. Only a digest of the letter's key is kept, so
 * after a change of the key, a patch's key has to be taken back to that form.
 *
 * @param key the key's columns, in the table's order
 * @param types their types
 * @param others the columns outside the key
 */
record KeyLayout(List<String> key, List<String> types, List<String> others) {
  /** The ways to order four columns. */
  private static final int MAX_MATCHES = 24;

  static KeyLayout of(Binding binding) {
    List<Slot> key = Key.inTableOrder(binding.keys());
    List<String> names = key.stream().map(Slot::name).toList();
    return new KeyLayout(
        names,
        key.stream().map(slot -> slot.column().type().text()).toList(),
        binding.schema().columns().keySet().stream().filter(n -> !names.contains(n)).toList());
  }

  static KeyLayout parse(List<String> texts) {
    int size = texts.indexOf("") / 2;
    return new KeyLayout(
        texts.subList(0, size),
        texts.subList(size, 2 * size),
        texts.subList(2 * size + 1, texts.size()));
  }

  List<String> texts() {
    return Stream.of(key, types, List.of(""), others).flatMap(List::stream).toList();
  }

  /** Stands for any key of this layout. */
  UUID anyKey() {
    return UUID.nameUUIDFromBytes(texts().toString().getBytes(UTF_8));
  }

  boolean hasKeyOf(KeyLayout other) {
    return key.equals(other.key) && types.equals(other.types);
  }

  /** Returns what gives the digests that a key of today may have had, or else {@link #anyKey}. */
  Function<Key, List<UUID>> digests(Binding now) {
    List<ColumnType> parsed = types.stream().map(ColumnType::parse).toList();
    List<List<Slot>> matches = matches(now, parsed);
    Schema schema = now.schema();
    // An integer that the old type cannot hold was no key then.
    List<UUID> otherwise =
        matches.size() == 1 && onlyIntegersChanged(matches.get(0), parsed)
            ? List.of()
            : List.of(anyKey());
    return today -> {
      List<UUID> known =
          matches.stream().flatMap(slots -> digest(today, slots, parsed, schema).stream()).toList();
      return known.isEmpty() ? otherwise : known;
    };
  }

  private static boolean onlyIntegersChanged(List<Slot> slots, List<ColumnType> types) {
    return IntStream.range(0, slots.size())
        .allMatch(
            i -> {
              ColumnType now = slots.get(i).column().type();
              return now.text().equals(types.get(i).text())
                  || (types.get(i).isInteger() && !now.isFloat());
            });
  }

  private static Optional<UUID> digest(
      Key today, List<Slot> slots, List<ColumnType> types, Schema schema) {
    ValueRules rules = ValueRules.strict(schema.serverZone(), schema.serverVersion());
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < slots.size(); i++) {
      Object value = today.value(slots.get(i));
      if (slots.get(i).column().type().text().equals(types.get(i).text())) {
        values.add(value);
      } else if (!mayBeRounded(value, types.get(i))) {
        values.addAll(SetAsideChange.stored(value, types.get(i), rules, schema));
      }
    }
    return values.size() == slots.size() ? Optional.of(Key.digest(values)) : Optional.empty();
  }

  /** Returns each way in which today's key columns may continue these. */
  private List<List<Slot>> matches(Binding now, List<ColumnType> parsed) {
    List<Slot> today = Key.inTableOrder(now.keys());
    List<List<Slot>> matches = List.of(List.of());
    for (int i = 0; i < key.size() && matches.size() <= MAX_MATCHES; i++) {
      List<List<Slot>> longer = new ArrayList<>();
      for (Slot slot : successors(i, today, now.schema())) {
        if (keepsValues(parsed.get(i), slot.column().type())) {
          matches.stream()
              .filter(match -> !match.contains(slot))
              .forEach(
                  match -> longer.add(Stream.concat(match.stream(), Stream.of(slot)).toList()));
        }
      }
      matches = longer;
    }
    return matches.size() <= MAX_MATCHES ? matches : List.of();
  }

  /** Columns that have changed places look just like columns that have exchanged their names. */
  private List<Slot> successors(int column, List<Slot> today, Schema schema) {
    List<String> names = today.stream().map(Slot::name).toList();
    int place = names.indexOf(key.get(column));
    if (place == column || names.stream().filter(key::contains).toList().equals(key)) {
      return List.of(today.get(place));
    }
    boolean hasLeftKey = place < 0 && schema.columns().containsKey(key.get(column));
    return today.stream().filter(slot -> !hasLeftKey && !others.contains(slot.name())).toList();
  }

  /** Another conversion may have rounded the key, and would lead back to a different one. */
  private static boolean keepsValues(ColumnType from, ColumnType to) {
    return to.isText()
        || (to.isFloat() && (from.isInteger() || from.base() instanceof StorageType.Decimal))
        || to.bare().holdsAllOf(from.bare())
        || (from.isTime() && to.isTime() && to.fractionDigits() >= from.fractionDigits());
  }

  /** Whether several integers or decimals of the type may have become this float. */
  private static boolean mayBeRounded(@Nullable Object value, ColumnType from) {
    double gap =
        value instanceof Float small
            ? Math.ulp(small)
            : value instanceof Double large ? Math.ulp(large) : 0;
    int scale = from.base() instanceof StorageType.Decimal decimal ? decimal.scale() : 0;
    return !from.isFloat() && gap >= Math.pow(10, -scale);
  }
}
