package io.cdcwriter.bench;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import javax.tools.ToolProvider;
import org.jspecify.annotations.Nullable;

/** Compiles the class with a getter for each column that client-v2's POJO insert needs. */
final class Pojos {
  private Pojos() {}

  static List<Object> of(List<Column> columns, List<@Nullable Object[]> rows)
      throws IOException, ReflectiveOperationException {
    Constructor<?> constructor = compile(columns).getConstructor(Object[].class);
    List<Object> pojos = new ArrayList<>();
    for (@Nullable Object[] row : rows) {
      pojos.add(constructor.newInstance((Object) row));
    }
    return pojos;
  }

  private static Class<?> compile(List<Column> columns) throws IOException, IllegalAccessException {
    String name = "Pojo" + Long.toHexString(UUID.randomUUID().getLeastSignificantBits());
    Path directory = Files.createTempDirectory("pojo");
    Path source = directory.resolve(name + ".java");
    Path compiled = directory.resolve(name + ".class");
    try {
      Files.writeString(source, code(name, columns));
      ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", source.toString());
      return MethodHandles.lookup().defineClass(Files.readAllBytes(compiled));
    } finally {
      for (Path path : List.of(source, compiled, directory)) {
        Files.deleteIfExists(path);
      }
    }
  }

  private static String code(String name, List<Column> columns) {
    StringBuilder members = new StringBuilder();
    StringBuilder assignments = new StringBuilder();
    for (int i = 0; i < columns.size(); i++) {
      String type = columns.get(i).kind().javaType;
      String field = columns.get(i).name();
      String getter = "get" + Character.toUpperCase(field.charAt(0)) + field.substring(1);
      members.append("final %s %s;".formatted(type, field));
      members.append("public %s %s() { return %s; }".formatted(type, getter, field));
      assignments.append("%s = (%s) row[%s];".formatted(field, type, i));
    }
    return "package %s; public class %s { %s public %s(Object[] row) { %s } }"
        .formatted(Pojos.class.getPackageName(), name, members, name, assignments);
  }
}
