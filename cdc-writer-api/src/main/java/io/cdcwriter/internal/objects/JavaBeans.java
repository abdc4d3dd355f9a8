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
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Decides which classes are JavaBeans. A bean has getters, and they or its public fields show all
 * that it holds, so that nothing is lost by storing those. It is also nothing more than its
 * properties: it has no JDK type, such as Thread, Number or Iterable, that gives it another
 * meaning.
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
    if (getters.isEmpty() || fields.isEmpty()) {
      return;
    }
    List<Field> unnamed = new ArrayList<>();
    for (Field field : fields) {
      if (!add(field, getters)) {
        unnamed.add(field);
      }
    }
    for (Field field : unnamed) {
      // A property that can be set is kept in some field, whatever that is called.
      getters.values().stream()
          .filter(getter -> getter.getReturnType() == field.getType() && hasSetter(type, getter))
          .findFirst()
          .ifPresentOrElse(
              getter -> take(property(getter), getter, getters), () -> hidden.add(field.getName()));
    }
    getters.values().forEach(computed -> properties.putIfAbsent(property(computed), computed));
  }

  static Optional<Adapter> adapter(Class<?> type) {
    JavaBeans bean = new JavaBeans(type);
    return bean.properties.isEmpty() || !bean.hidden.isEmpty()
        ? Optional.empty()
        : Optional.of(new Accessors(bean.properties, false));
  }

  public static boolean areReadBy(Adapter adapter) {
    return adapter instanceof Accessors accessors && !accessors.ordered;
  }

  /** Says why a class that has getters is no JavaBean, as the end of a message; or else nothing. */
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
    boolean isFlag = result == boolean.class || result == Boolean.class;
    return !Modifier.isStatic(method.getModifiers())
        && method.getParameterCount() == 0
        && result != void.class
        && method.getDeclaringClass() != Object.class
        // The getter of xAxis is getxAxis, but getaway and issued are no getters.
        && method.getName().matches((isFlag ? "(get|is)" : "get") + "(\\P{Ll}|.\\p{Lu}).*");
  }

  private static boolean hasSetter(Class<?> type, Method getter) {
    String name = getter.getName().replaceFirst("get|is", "set");
    return Arrays.stream(type.getMethods())
        .anyMatch(method -> method.getName().equals(name) && method.getParameterCount() == 1);
  }

  /** Returns false if the field has to be stored, but is not public and names no getter. */
  private boolean add(Field field, Map<String, Method> getters) {
    String own = field.getName();
    String letters = own.replace("_", "");
    Optional<Method> getter =
        getters.values().stream()
            .filter(
                each ->
                    each.getName().equals(own)
                        || property(each).replace("_", "").equalsIgnoreCase(letters))
            .min(Comparator.comparing(each -> !property(each).equals(own)));
    if (getter.isPresent()) {
      Method found = getter.get();
      // Lombok and Kotlin give the field isActive the getter isActive.
      String name = found.getName().equals(own) ? own : property(found);
      take(name.equalsIgnoreCase(own) ? own : name, found, getters);
    } else if (!Modifier.isTransient(field.getModifiers())) {
      if (!Modifier.isPublic(field.getModifiers())) {
        return false;
      }
      put(own, field);
    }
    return true;
  }

  private void take(String name, Method getter, Map<String, Method> left) {
    left.remove(getter.getName());
    put(name, getter);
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
