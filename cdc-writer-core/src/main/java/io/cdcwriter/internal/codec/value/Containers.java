package io.cdcwriter.internal.codec.value;

import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Fields;
import io.cdcwriter.internal.codec.json.JsonText;
import io.cdcwriter.internal.codec.text.Wkt;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.TypedValue;
import io.cdcwriter.internal.objects.Adapters;
import io.cdcwriter.internal.objects.Members;
import java.lang.reflect.Array;
import java.util.AbstractList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One view of the many Java types that hold other values. */
public final class Containers {
  private Containers() {}

  /** Whether this is a collection, or an array other than one of bytes or characters. */
  public static boolean isList(@Nullable Object value) {
    return value instanceof Collection
        || (value != null
            && value.getClass().isArray()
            && !(value instanceof byte[] || value instanceof char[]));
  }

  /** Returns the elements of a collection or of any array. */
  public static Collection<?> elements(@Nullable Object value, String expected)
      throws BadValueException {
    if (value instanceof Collection<?> collection) {
      return collection;
    }
    if (value == null || !value.getClass().isArray()) {
      throw BadValueException.wrongClass(value, expected);
    }
    Object array = value;
    return new AbstractList<@Nullable Object>() {
      @Override
      public @Nullable Object get(int index) {
        return array instanceof Object[] objects ? objects[index] : Array.get(array, index);
      }

      @Override
      public int size() {
        return Array.getLength(array);
      }
    };
  }

  /** Returns a map as it is, a caller's record as its components, and null for anything else. */
  public static @Nullable Map<?, ?> fields(@Nullable Object value) throws BadValueException {
    if (value instanceof Map<?, ?> map) {
      return map;
    }
    if (!(value instanceof Record) || value instanceof Version || value instanceof TypedValue) {
      return null;
    }
    try {
      Object components = Objects.requireNonNull(Adapters.of(value)).read(value);
      return new Fields(
          List.copyOf(((Members) Objects.requireNonNull(components)).entrySet()), true);
    } catch (RuntimeException e) {
      throw BadValueException.failed("reading a " + value.getClass().getName(), e);
    }
  }

  /** Returns what text spells in JSON, or in WKT for a geo type, and any other value as it is. */
  public static @Nullable Object spelled(@Nullable Object value, ColumnType type)
      throws BadValueException {
    if (!(value instanceof String || value instanceof StringBuilder)) {
      return value;
    }
    String text = value.toString();
    boolean wkt = Wkt.depth(type) >= 0 && !text.stripLeading().startsWith("[");
    return wkt ? Wkt.parse(text, type) : JsonText.parse(text);
  }
}
