package io.cdcwriter;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A Java record's components as a row. A writer only visits them, which needs no hash table. */
final class RecordRow extends AbstractMap<String, @Nullable Object> {
  private static final ClassValue<Layout> LAYOUTS =
      new ClassValue<>() {
        @Override
        protected Layout computeValue(Class<?> type) {
          return new Layout(type.getRecordComponents());
        }
      };

  private static final class Layout {
    final String[] names;
    final MethodHandle[] accessors;
    final SourceSchema schema;

    Layout(RecordComponent[] components) {
      names = new String[components.length];
      accessors = new MethodHandle[components.length];
      List<SourceSchema.Field> fields = new ArrayList<>();
      for (int i = 0; i < components.length; i++) {
        names[i] = components[i].getName();
        accessors[i] = handle(components[i].getAccessor());
        SourceSchema.Field.forJavaType(names[i], components[i].getGenericType())
            .ifPresent(fields::add);
      }
      schema = new SourceSchema(fields, List.of());
    }

    private static MethodHandle handle(Method accessor) {
      accessor.setAccessible(true);
      try {
        return MethodHandles.lookup()
            .unreflect(accessor)
            .asType(MethodType.methodType(Object.class, Record.class));
      } catch (IllegalAccessException e) {
        throw new IllegalArgumentException("Cannot read " + accessor, e);
      }
    }
  }

  private final Layout layout;
  private final @Nullable Object[] values;
  private @Nullable Map<String, @Nullable Object> byName;

  RecordRow(Record row) {
    layout = LAYOUTS.get(row.getClass());
    values = new Object[layout.names.length];
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = (Object) layout.accessors[i].invokeExact(row);
      } catch (Throwable e) {
        throw new IllegalArgumentException(
            "Cannot read " + row.getClass().getName() + "." + layout.names[i] + "()", e);
      }
    }
  }

  SourceSchema schema() {
    return layout.schema;
  }

  @Override
  public int size() {
    return values.length;
  }

  @Override
  public void forEach(BiConsumer<? super String, ? super @Nullable Object> action) {
    for (int i = 0; i < values.length; i++) {
      action.accept(layout.names[i], values[i]);
    }
  }

  @Override
  public @Nullable Object get(Object name) {
    return byName().get(name);
  }

  @Override
  public Set<Entry<String, @Nullable Object>> entrySet() {
    return byName().entrySet();
  }

  /** The wrapper's final field makes it safe for threads to race here. */
  private Map<String, @Nullable Object> byName() {
    Map<String, @Nullable Object> known = byName;
    if (known == null) {
      Map<String, @Nullable Object> all = new LinkedHashMap<>();
      forEach(all::put);
      known = Collections.unmodifiableMap(all);
      byName = known;
    }
    return known;
  }
}
