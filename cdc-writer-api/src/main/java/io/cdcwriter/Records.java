package io.cdcwriter;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads Java records as rows. */
final class Records {
  private record Layout(List<Method> accessors, SourceSchema schema) {}

  private static final ClassValue<Layout> LAYOUTS =
      new ClassValue<>() {
        @Override
        protected Layout computeValue(Class<?> type) {
          List<Method> accessors = new ArrayList<>();
          List<SourceSchema.Field> fields = new ArrayList<>();
          for (RecordComponent component : type.getRecordComponents()) {
            Method accessor = component.getAccessor();
            accessor.setAccessible(true);
            accessors.add(accessor);
            SourceSchema.Field.forJavaType(component.getName(), component.getGenericType())
                .ifPresent(fields::add);
          }
          return new Layout(accessors, new SourceSchema(fields, List.of()));
        }
      };

  private Records() {}

  static SourceSchema schema(Record row) {
    return LAYOUTS.get(row.getClass()).schema();
  }

  static Map<String, ? extends @Nullable Object> fields(Record row) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    for (Method accessor : LAYOUTS.get(row.getClass()).accessors()) {
      try {
        fields.put(accessor.getName(), accessor.invoke(row));
      } catch (ReflectiveOperationException e) {
        throw new IllegalArgumentException("Cannot read " + accessor, e);
      }
    }
    return fields;
  }
}
