package io.cdcwriter.internal.deadletter;

import static io.cdcwriter.internal.deadletter.Malformed.list;
import static io.cdcwriter.internal.deadletter.Malformed.text;

import io.cdcwriter.internal.codec.value.ValueKinds;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the parsed JSON of {@link ValueWriter} back into Java values. */
record ValueReader(UnstoredValues unstored) {

  @Nullable Object read(@Nullable Object node) throws Malformed {
    if (node == null || node instanceof String || node instanceof Boolean) {
      return node;
    }
    if (node instanceof List) {
      return elements(node);
    }
    if (!(node instanceof Map<?, ?> object) || object.size() != 1) {
      throw new Malformed("a number or an object needs its type, as in {\"long\":\"1\"}");
    }
    String tag = String.valueOf(object.keySet().iterator().next());
    Object body = object.get(tag);
    return switch (tag) {
      case "map" -> map(pairs(body));
      case "record" -> record(body);
      case "pair" -> pair(body);
      case "set" -> set(elements(body));
      case "array" -> array(two(body));
      case "enum" -> constant(two(body));
      case "unstored" ->
          unstored.of(text(two(body).get(0), "a class"), text(two(body).get(1), "a text"));
      default -> scalar(tag, body);
    };
  }

  private static Object scalar(String tag, @Nullable Object body) throws Malformed {
    Scalar<?> scalar =
        Scalar.tagged(tag).orElseThrow(() -> new Malformed("a value has an unknown type"));
    try {
      return scalar.parser().parse(text(body, "a value of type " + tag));
    } catch (IOException | RuntimeException e) {
      throw new Malformed("a value is not a valid " + tag);
    }
  }

  private List<@Nullable Object> elements(@Nullable Object node) throws Malformed {
    List<@Nullable Object> elements = new ArrayList<>();
    for (Object element : list(node, "the elements")) {
      elements.add(read(element));
    }
    return elements;
  }

  private List<Map.Entry<@Nullable Object, @Nullable Object>> pairs(@Nullable Object node)
      throws Malformed {
    List<Map.Entry<@Nullable Object, @Nullable Object>> pairs = new ArrayList<>();
    for (Object pair : list(node, "the pairs")) {
      pairs.add(pair(pair));
    }
    return pairs;
  }

  private Map.Entry<@Nullable Object, @Nullable Object> pair(@Nullable Object node)
      throws Malformed {
    List<?> parts = two(node);
    return new SimpleImmutableEntry<@Nullable Object, @Nullable Object>(
        read(parts.get(0)), read(parts.get(1)));
  }

  static List<?> two(@Nullable Object node) throws Malformed {
    if (node instanceof List<?> parts && parts.size() == 2) {
      return parts;
    }
    throw new Malformed("a pair must be a JSON array of two");
  }

  /** Keys that were distinct can be equal now, and a list then keeps them all. */
  private Object map(List<Map.Entry<@Nullable Object, @Nullable Object>> pairs) {
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    pairs.forEach(pair -> map.put(pair.getKey(), pair.getValue()));
    return map.size() == pairs.size() ? map : pairs;
  }

  private Object set(List<@Nullable Object> elements) {
    Set<@Nullable Object> set = new LinkedHashSet<>(elements);
    return set.size() == elements.size() ? set : elements;
  }

  private Object record(@Nullable Object node) throws Malformed {
    List<Map.Entry<String, @Nullable Object>> components = new ArrayList<>();
    for (Map.Entry<@Nullable Object, @Nullable Object> pair : pairs(node)) {
      components.add(
          new SimpleImmutableEntry<String, @Nullable Object>(
              text(pair.getKey(), "a component's name"), pair.getValue()));
    }
    return ValueKinds.record(components);
  }

  private Object array(List<?> parts) throws Malformed {
    List<@Nullable Object> elements = elements(parts.get(1));
    Optional<Class<?>> type = load(parts.get(0)).filter(Class::isArray);
    if (type.isEmpty()) {
      return elements.toArray();
    }
    Object array = Array.newInstance(type.get().getComponentType(), elements.size());
    try {
      for (int i = 0; i < elements.size(); i++) {
        Array.set(array, i, elements.get(i));
      }
      return array;
    } catch (IllegalArgumentException e) {
      // Its elements came back as another class, as records do.
      return elements.toArray();
    }
  }

  /** Returns the name if this JVM lacks the constant. The name is all that a column stores. */
  private static Object constant(List<?> parts) throws Malformed {
    String name = text(parts.get(1), "a constant");
    Optional<Class<?>> type = load(parts.get(0)).filter(Class::isEnum);
    if (type.isPresent()) {
      for (Object constant : type.get().getEnumConstants()) {
        if (((Enum<?>) constant).name().equals(name)) {
          return constant;
        }
      }
    }
    return name;
  }

  /** Does not initialize the class, so naming one runs none of its code. */
  private static Optional<Class<?>> load(@Nullable Object name) throws Malformed {
    try {
      ClassLoader loader = Thread.currentThread().getContextClassLoader();
      return Optional.of(Class.forName(text(name, "a class"), false, loader));
    } catch (ClassNotFoundException | LinkageError e) {
      return Optional.empty();
    }
  }
}
