package io.cdcwriter.examples;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Lists what a program may rely on in the published modules, as lines of {@code type: fact}. Each
 * fact has a line of its own, so a compatible change only adds lines.
 */
final class Signatures {
  static final String MUST_IMPLEMENT = ": must implement ";

  /** One class of each module. */
  private static final List<Class<?>> MODULES =
      List.of(
          io.cdcwriter.CdcWriter.class,
          io.cdcwriter.clickhouse.ClickHouseCdc.class,
          io.cdcwriter.connect.JsonEvent.class,
          io.cdcwriter.testkit.TestDatabase.class);

  private Signatures() {}

  static SortedSet<String> current()
      throws IOException, URISyntaxException, ClassNotFoundException {
    SortedSet<String> lines = new TreeSet<>();
    for (Class<?> module : MODULES) {
      for (String name : classNames(module)) {
        Class<?> type = Class.forName(name, false, module.getClassLoader());
        if (isVisible(type)) {
          facts(type).forEach(fact -> lines.add(shorten(name + ": " + fact)));
        }
      }
    }
    return lines;
  }

  private static String shorten(String line) {
    return line.replaceAll("\\b(java\\.lang|io\\.cdcwriter)\\.", "");
  }

  private static List<String> classNames(Class<?> module) throws IOException, URISyntaxException {
    Path location = Path.of(module.getProtectionDomain().getCodeSource().getLocation().toURI());
    if (Files.isDirectory(location)) {
      return classNames(location);
    }
    try (FileSystem jar = FileSystems.newFileSystem(location)) {
      return classNames(jar.getPath("/"));
    }
  }

  private static List<String> classNames(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      return files
          .map(file -> root.relativize(file).toString().replaceAll("[/\\\\]", "."))
          .filter(name -> name.startsWith("io.cdcwriter.") && name.endsWith(".class"))
          .filter(name -> !name.contains(".internal."))
          .map(name -> name.substring(0, name.lastIndexOf('.')))
          .toList();
    }
  }

  private static boolean isVisible(Class<?> type) {
    return isVisible(type.getModifiers())
        && (type.getEnclosingClass() == null || isVisible(type.getEnclosingClass()));
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static List<String> facts(Class<?> type) {
    List<String> facts = new ArrayList<>();
    facts.add((kind(type) + " " + variables(type.getTypeParameters())).strip());
    boolean open = !Modifier.isFinal(type.getModifiers()) && !type.isSealed() && !type.isEnum();
    if (open) {
      facts.add("can be extended");
    }
    Stream.concat(
            Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
        .filter(
            parent -> parent != Object.class && !(parent instanceof Class<?> c && !isVisible(c)))
        .forEach(parent -> facts.add("is " + parent.getTypeName()));
    for (Constructor<?> constructor : type.getDeclaredConstructors()) {
      if (isVisible(constructor.getModifiers())) {
        facts.add(modifiers(constructor) + "new" + parameters(constructor));
      }
    }
    for (Field field : type.getFields()) {
      facts.add(modifiers(field) + field.getGenericType().getTypeName() + " " + field.getName());
    }
    for (Method method : methods(type)) {
      String signature =
          modifiers(method)
              + variables(method.getTypeParameters())
              + method.getGenericReturnType().getTypeName()
              + " "
              + method.getName()
              + parameters(method);
      facts.add(signature);
      if (open && Modifier.isAbstract(method.getModifiers()) && method.getDefaultValue() == null) {
        facts.add("must implement " + method.getName() + parameters(method));
      }
    }
    return facts;
  }

  /** Inherited methods count, so that one may move up. Those of other libraries do not. */
  private static List<Method> methods(Class<?> type) {
    return Stream.concat(Stream.of(type.getMethods()), Stream.of(type.getDeclaredMethods()))
        .filter(method -> isVisible(method.getModifiers()) && !method.isSynthetic())
        .filter(method -> method.getDeclaringClass().getName().startsWith("io.cdcwriter."))
        .filter(method -> !List.of("equals", "hashCode", "toString").contains(method.getName()))
        .toList();
  }

  private static String kind(Class<?> type) {
    if (type.isInterface()) {
      return type.isAnnotation() ? "annotation" : "interface";
    }
    return Modifier.isAbstract(type.getModifiers()) && !type.isEnum() ? "abstract class" : "class";
  }

  private static String modifiers(Member member) {
    int kept = member.getModifiers() & (Modifier.STATIC | Modifier.PROTECTED);
    return kept == 0 ? "" : Modifier.toString(kept) + " ";
  }

  private static String parameters(Executable method) {
    String types = names(method.getGenericParameterTypes(), ", ");
    String thrown = names(method.getGenericExceptionTypes(), ", ");
    return "("
        + (method.isVarArgs() ? types.replaceFirst("\\[]$", "...") : types)
        + (thrown.isEmpty() ? ")" : ") throws " + thrown);
  }

  private static String variables(TypeVariable<?>[] variables) {
    return variables.length == 0
        ? ""
        : Stream.of(variables)
            .map(variable -> variable.getName() + " extends " + names(variable.getBounds(), " & "))
            .collect(joining(", ", "<", "> "));
  }

  private static String names(Type[] types, String separator) {
    return Stream.of(types).map(Type::getTypeName).collect(joining(separator));
  }
}
