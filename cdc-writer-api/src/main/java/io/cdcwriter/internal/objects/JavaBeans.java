package io.cdcwriter.internal.objects;

import java.io.Externalizable;
import java.io.Serializable;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Decides which classes are JavaBeans. A bean's getters or public fields show all that it holds, so
 * that nothing is lost by storing those. It is also nothing more than its properties: it has no JDK
 * type, such as Thread, Number or Iterable, that gives it another meaning.
 */
public final class JavaBeans {
  private static final Set<Class<?>> WITHOUT_MEANING =
      Set.of(
          Object.class,
          Serializable.class,
          Externalizable.class,
          Cloneable.class,
          Comparable.class);

  private final Map<String, AccessibleObject> properties = new LinkedHashMap<>();
  private final List<String> hidden = new ArrayList<>();

  /** The fields that no getter is named for, and the properties that may show them. */
  private final List<Field> unnamed = new ArrayList<>();

  private final List<String> candidates = new ArrayList<>();

  private JavaBeans(Class<?> type) {
    List<Class<?>> supertypes = Adapters.supertypes(type);
    if (supertypes.stream().anyMatch(each -> isJdks(each) && !WITHOUT_MEANING.contains(each))) {
      return;
    }
    Map<String, Method> getters = getters(type);
    List<Field> fields =
        supertypes.stream()
            .flatMap(each -> Arrays.stream(each.getDeclaredFields()))
            .filter(field -> !Modifier.isStatic(field.getModifiers()) && !field.isSynthetic())
            .toList();
    if (fields.isEmpty()) {
      return;
    }
    for (Field field : fields) {
      if (!Modifier.isTransient(field.getModifiers())) {
        add(field, fields, getters);
      }
    }
    for (Method getter : getters.values()) {
      if (!properties.containsKey(property(getter))
          && unnamed.stream().anyMatch(field -> mayShow(type, getter, field))) {
        candidates.add(property(getter));
      }
      properties.putIfAbsent(property(getter), getter);
    }
    for (Field field : unnamed) {
      if (getters.values().stream().noneMatch(getter -> mayShow(type, getter, field))) {
        hidden.add(field.getName());
      }
    }
  }

  static Optional<Adapter> adapter(Class<?> type) {
    JavaBeans bean = new JavaBeans(type);
    return bean.properties.isEmpty() || !bean.hidden.isEmpty()
        ? Optional.empty()
        : Optional.of(new BeanAdapter(bean.properties, bean.unnamed, bean.candidates));
  }

  public static boolean areReadBy(Adapter adapter) {
    return adapter instanceof BeanAdapter;
  }

  /** Says why a class is no JavaBean, as the end of a message; or else nothing. */
  public static String advice(Class<?> type) {
    List<String> hidden = isJdks(type) ? List.of() : new JavaBeans(type).hidden;
    return hidden.isEmpty()
        ? ""
        : ". As a JavaBean it would lose its field %s, which has no getter and is not transient"
            .formatted(hidden.get(0));
  }

  private static boolean isJdks(Class<?> type) {
    String module = type.getModule().getName();
    return module != null && (module.startsWith("java.") || module.startsWith("jdk."));
  }

  /** Returns them by their own names, and sorted, since reflection has no fixed order. */
  private static Map<String, Method> getters(Class<?> type) {
    Map<String, Method> getters = new TreeMap<>();
    for (Method method : type.getMethods()) {
      if (isGetter(method)) {
        getters.merge(method.getName(), method, (one, other) -> one.isBridge() ? other : one);
      }
    }
    return getters;
  }

  private static boolean isGetter(Method method) {
    Class<?> result = method.getReturnType();
    return !Modifier.isStatic(method.getModifiers())
        && method.getParameterCount() == 0
        && result != void.class
        && method.getDeclaringClass() != Object.class
        // The getter of xAxis is getxAxis, but getaway and issued are no getters.
        && method.getName().matches((isFlag(result) ? "(get|is)" : "get") + "(\\P{Ll}|.\\p{Lu}).*");
  }

  private static boolean isFlag(Class<?> type) {
    return type == boolean.class || type == Boolean.class;
  }

  /** As getName may show fName. A property that can be set may be kept under any name. */
  private static boolean mayShow(Class<?> type, Method getter, Field field) {
    String setter = getter.getName().replaceFirst("get|is", "set");
    return letters(field.getName()).endsWith(letters(property(getter)))
        || (getter.getReturnType() == field.getType()
            && Arrays.stream(type.getMethods())
                .anyMatch(each -> each.getName().equals(setter) && each.getParameterCount() == 1));
  }

  /** Takes the field's getter out of those that are left. */
  private void add(Field field, List<Field> all, Map<String, Method> left) {
    String own = field.getName();
    boolean isPublic = Modifier.isPublic(field.getModifiers());
    Method getter =
        left.values().stream()
            .filter(each -> isNamedFor(each, own, all))
            .min(
                Comparator.comparing((Method each) -> each.getReturnType() != field.getType())
                    .thenComparing(each -> !property(each).equals(own)))
            .orElse(null);
    if (getter != null) {
      left.remove(getter.getName());
      // isDeleted may only tell whether the field deleted holds a time.
      boolean onlyTests =
          isFlag(getter.getReturnType()) && !letters(field.getType().getName()).contains("boolean");
      boolean keepsName = getter.getName().equals(own) || property(getter).equalsIgnoreCase(own);
      put(keepsName ? own : property(getter), isPublic || onlyTests ? field : getter);
    } else if (isPublic) {
      put(own, field);
    } else {
      unnamed.add(field);
    }
  }

  /** Lombok and Kotlin give the field isActive the getter isActive. Beside id, _id has none. */
  private static boolean isNamedFor(Method getter, String field, List<Field> all) {
    String property = property(getter);
    return getter.getName().equals(field)
        || property.equals(field)
        || (letters(property).equals(letters(field))
            && all.stream().noneMatch(other -> other.getName().equals(property)));
  }

  /** Android's style calls a field mName, and Kotlin keeps a lazy property in name$delegate. */
  private static String letters(String name) {
    return name.replaceAll("^m(?=\\p{Lu})|_|\\$delegate$", "").toLowerCase(Locale.ROOT);
  }

  private void put(String name, AccessibleObject member) {
    if (properties.putIfAbsent(name, member) != null) {
      hidden.add(name);
    }
  }

  /** As the JavaBeans specification has it, {@code getName} gives name and {@code getURL} URL. */
  private static String property(Method getter) {
    String name = getter.getName().substring(getter.getName().startsWith("is") ? 2 : 3);
    return name.length() > 1 && Character.isUpperCase(name.charAt(1))
        ? name
        : Character.toLowerCase(name.charAt(0)) + name.substring(1);
  }
}
