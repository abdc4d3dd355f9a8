package io.cdcwriter.internal.objects;

import io.cdcwriter.SourceSchema;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Reads the JavaBeans of one class. Where no getter is named for a field, only the values can tell
 * whether a getter shows it, so they are compared for each bean.
 */
final class BeanAdapter implements Adapter {
  private final Accessors properties;
  private final List<Accessors> unnamed;
  private final List<String> candidates;

  /** Takes as candidates the names of the properties that may show the unnamed fields. */
  BeanAdapter(
      Map<String, AccessibleObject> properties, List<Field> unnamed, List<String> candidates) {
    this.properties = new Accessors(properties, false);
    this.unnamed =
        unnamed.stream()
            .map(field -> new Accessors(Map.of(field.getName(), field), false))
            .toList();
    this.candidates = candidates;
  }

  @Override
  public Object read(Object bean) {
    Members shown = properties.read(bean);
    if (unnamed.isEmpty()) {
      return shown;
    }
    List<String> left = new ArrayList<>(candidates);
    for (Accessors reader : unnamed) {
      var field = reader.read(bean).entrySet().iterator().next();
      Object held = field.getValue();
      if (held != null && !take(held, left, shown)) {
        return new Unreadable(
            bean,
            "as a JavaBean it would lose its field %s, which no getter returns and is not transient"
                .formatted(field.getKey()));
      }
    }
    return shown;
  }

  /** Removes one property that has this value, since it cannot stand for a second field. */
  private static boolean take(Object held, List<String> left, Members shown) {
    for (String name : left) {
      Object value = shown.get(name);
      if (Objects.deepEquals(held, value) || Optional.of(held).equals(value)) {
        return left.remove(name);
      }
    }
    return false;
  }

  @Override
  public SourceSchema schema(Object row) {
    return properties.schema(row);
  }
}
