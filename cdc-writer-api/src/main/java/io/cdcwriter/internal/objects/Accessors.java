package io.cdcwriter.internal.objects;

import io.cdcwriter.SourceSchema;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the records or the JavaBeans of one class. */
final class Accessors implements Adapter {
  private final String[] names;
  private final MethodHandle[] handles;
  private final boolean ordered;
  private final SourceSchema schema;

  /**
   * Takes a getter or a field for each name.
   *
   * @throws IllegalArgumentException the class's module does not let us read it
   */
  Accessors(Map<String, AccessibleObject> members, boolean ordered) {
    this.ordered = ordered;
    names = members.keySet().toArray(String[]::new);
    handles = members.values().stream().map(Accessors::handle).toArray(MethodHandle[]::new);
    List<SourceSchema.Field> fields = new ArrayList<>();
    members.forEach(
        (name, member) ->
            SourceSchema.Field.forJavaType(name, type(member)).ifPresent(fields::add));
    schema = new SourceSchema(fields, List.of());
  }

  static Accessors ofRecord(Class<?> type) {
    Map<String, AccessibleObject> accessors = new LinkedHashMap<>();
    for (RecordComponent component : type.getRecordComponents()) {
      accessors.put(component.getName(), component.getAccessor());
    }
    return new Accessors(accessors, true);
  }

  private static Type type(AccessibleObject member) {
    return member instanceof Method getter
        ? getter.getGenericReturnType()
        : ((Field) member).getGenericType();
  }

  private static MethodHandle handle(AccessibleObject member) {
    member.trySetAccessible();
    try {
      MethodHandle handle =
          member instanceof Method getter
              ? MethodHandles.lookup().unreflect(getter)
              : MethodHandles.lookup().unreflectGetter((Field) member);
      return handle.asType(MethodType.methodType(Object.class, Object.class));
    } catch (IllegalAccessException e) {
      throw new IllegalArgumentException("Cannot read " + member + ". Open its package.", e);
    }
  }

  @Override
  public Members read(Object value) {
    @Nullable Object[] values = new Object[names.length];
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = (Object) handles[i].invokeExact(value);
      } catch (Throwable e) {
        throw new IllegalArgumentException(
            "Cannot read " + names[i] + " of a " + value.getClass().getName(), e);
      }
    }
    return new Members(names, values, ordered);
  }

  @Override
  public SourceSchema schema(Object row) {
    return schema;
  }
}
