package io.cdcwriter.internal.codec.value;

import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Fields;
import io.cdcwriter.internal.codec.json.JsonText;
import io.cdcwriter.internal.codec.text.Wkt;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.TypedValue;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One view of the many Java types that hold other values. */
public final class Containers {
  /** Finding a record's components is slow, and they never change. */
  private static final ClassValue<Method[]> ACCESSORS =
      new ClassValue<>() {
        @Override
        protected Method[] computeValue(Class<?> type) {
          RecordComponent[] components = type.getRecordComponents();
          Method[] accessors = new Method[components.length];
          for (int i = 0; i < accessors.length; i++) {
            accessors[i] = components[i].getAccessor();
            accessors[i].trySetAccessible();
          }
          return accessors;
        }
      };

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
    List<Map.Entry<String, @Nullable Object>> components = new ArrayList<>();
    try {
      for (Method accessor : ACCESSORS.get(value.getClass())) {
        components.add(
            new AbstractMap.SimpleImmutableEntry<String, @Nullable Object>(
                accessor.getName(), accessor.invoke(value)));
      }
    } catch (ReflectiveOperationException e) {
      throw BadValueException.failed("reading a " + value.getClass().getName(), e);
    }
    return new Fields(components, true);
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
