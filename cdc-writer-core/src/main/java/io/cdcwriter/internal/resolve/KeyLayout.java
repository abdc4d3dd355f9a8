package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Schema;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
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
public record KeyLayout(List<String> key, List<String> types, List<String> others) {
  /** The ways to order four columns. */
  private static final int MAX_MATCHES = 24;

  public static KeyLayout of(Binding binding) {
    List<Slot> key = Key.inTableOrder(binding.keys());
    List<String> names = key.stream().map(Slot::name).toList();
    return new KeyLayout(
        names,
        key.stream().map(slot -> slot.column().type().text()).toList(),
        binding.schema().columns().keySet().stream().filter(n -> !names.contains(n)).toList());
  }

  public static KeyLayout parse(List<String> texts) {
    int size = texts.indexOf("") / 2;
    return new KeyLayout(
        texts.subList(0, size),
        texts.subList(size, 2 * size),
        texts.subList(2 * size + 1, texts.size()));
  }

  public List<String> texts() {
    return Stream.of(key, types, List.of(""), others).flatMap(List::stream).toList();
  }

  /** Takes each key column's one value, or none if that is unknown. */
  KeyDigest digest(Stream<List<?>> values) {
    return new KeyDigest(
        Stream.concat(Stream.of(List.of(key, types)), values)
            .map(value -> value.isEmpty() ? "" : Key.digest(value).toString())
            .toList());
  }

  KeyDigest digest(Key own) {
    return digest(own.valuesInTableOrder().stream().map(Collections::singletonList));
  }

  boolean hasKeyOf(KeyLayout other) {
    return key.equals(other.key) && types.equals(other.types);
  }

  /** Returns what gives the digests that a key of today may have had. */
  Function<Key, List<KeyDigest>> digests(Binding now) {
    if (hasKeyOf(of(now))) {
      return today -> List.of(digest(today));
    }
    List<ColumnType> parsed = types.stream().map(ColumnType::parse).toList();
    List<List<Column>> matches = matches(now, parsed);
    // If the types have only grown, a value that the old one cannot hold was no key then.
    List<KeyDigest> otherwise =
        matches.size() == 1 && onlyWidened(matches.get(0), parsed)
            ? List.of()
            : List.of(digest(key.stream().map(column -> List.of())));
    return today -> {
      List<KeyDigest> known =
          matches.stream().flatMap(match -> digest(today, match, parsed, now).stream()).toList();
      return known.isEmpty() ? otherwise : known;
    };
  }

  private static boolean onlyWidened(List<Column> match, List<ColumnType> types) {
    return IntStream.range(0, match.size())
        .allMatch(
            i -> {
              ColumnType now = match.get(i).type();
              return now.bare().holdsAllOf(types.get(i).bare())
                  || (types.get(i).isInteger() && !now.isFloat());
            });
  }

  private Optional<KeyDigest> digest(
      Key today, List<Column> match, List<ColumnType> parsed, Binding now) {
    Schema schema = now.schema();
    List<List<?>> values = new ArrayList<>();
    for (int i = 0; i < match.size(); i++) {
      Slot slot = now.slot(match.get(i).name());
      if (slot == null || !now.keys().key().contains(slot)) {
        // Not the stored row's value, which the letter may have been about to change.
        values.add(List.of());
      } else if (slot.column().type().text().equals(types.get(i))) {
        values.add(Collections.singletonList(today.value(slot)));
      } else {
        values.add(
            SetAsideChange.stored(today.value(slot), parsed.get(i), schema.strictRules(), schema));
        if (values.get(i).isEmpty() || mayBeRounded(today.value(slot), parsed.get(i))) {
          return Optional.empty();
        }
      }
    }
    return Optional.of(digest(values.stream()));
  }

  /**
   * Returns each way in which today's key, and the columns that have left it, continue this key.
   */
  private List<List<Column>> matches(Binding now, List<ColumnType> parsed) {
    List<String> keyToday = of(now).key;
    List<Column> today =
        now.schema().columns().values().stream()
            .filter(column -> keyToday.contains(column.name()) || key.contains(column.name()))
            .toList();
    List<List<Column>> matches = List.of(List.of());
    for (int i = 0; i < key.size() && matches.size() <= MAX_MATCHES; i++) {
      List<List<Column>> longer = new ArrayList<>();
      for (Column next : successors(i, today)) {
        if (keepsValues(parsed.get(i), next.type())) {
          matches.stream()
              .filter(match -> !match.contains(next))
              .forEach(
                  match -> longer.add(Stream.concat(match.stream(), Stream.of(next)).toList()));
        }
      }
      matches = longer;
    }
    return matches.size() <= MAX_MATCHES ? matches : List.of();
  }

  /** Columns that have changed places look just like columns that have exchanged their names. */
  private List<Column> successors(int index, List<Column> today) {
    List<String> names = today.stream().map(Column::name).toList();
    int place = names.indexOf(key.get(index));
    if (place == index || names.stream().filter(key::contains).toList().equals(key)) {
      return List.of(today.get(place));
    }
    return today.stream().filter(column -> !others.contains(column.name())).toList();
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
