package io.cdcwriter.internal.codec;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.AbstractList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One view of the many Java types that hold other values. */
final class Containers {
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

  static boolean isSequence(@Nullable Object value) {
    return value instanceof Collection || (value != null && value.getClass().isArray());
  }

  /** Returns the elements of a collection or of any array. */
  static Collection<?> elements(@Nullable Object value, String expected) throws BadValueException {
    if (value instanceof Collection<?> collection) {
      return collection;
    }
    if (value == null || !isSequence(value)) {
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

  /** Returns a record's components by name, in their order. */
  static Map<String, @Nullable Object> components(Record record) throws BadValueException {
    Map<String, @Nullable Object> components = new LinkedHashMap<>();
    try {
      for (Method accessor : ACCESSORS.get(record.getClass())) {
        components.put(accessor.getName(), accessor.invoke(record));
      }
    } catch (ReflectiveOperationException e) {
      throw BadValueException.failed("reading a " + record.getClass().getName(), e);
    }
    return components;
  }
}
