package io.cdcwriter.internal.objects;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the adapter for a class. A library is known by name, so none has to be present. */
public final class Adapters {
  /** A class literal does not link its class, so these need no library until they are created. */
  private static final Map<String, Class<? extends Adapter>> LIBRARIES =
      Map.of(
          "com.fasterxml.jackson.databind.JsonNode", Jackson2Adapter.class,
          "tools.jackson.databind.JsonNode", Jackson3Adapter.class,
          "org.postgresql.util.PGobject", PostgresAdapter.class,
          "org.apache.avro.generic.GenericContainer", AvroAdapter.class,
          "org.apache.avro.util.Utf8", AvroAdapter.class,
          "com.google.protobuf.MessageOrBuilder", ProtobufAdapter.class,
          "com.google.protobuf.ByteString", ProtobufAdapter.class,
          "com.google.protobuf.Descriptors$EnumValueDescriptor", ProtobufAdapter.class);

  /** For the classes that outlive us. A ClassValue on one of them would keep our loader alive. */
  private static final Map<Class<?>, Optional<Adapter>> LASTING = new ConcurrentHashMap<>();

  private static final ClassValue<Optional<Adapter>> OTHERS =
      new ClassValue<>() {
        @Override
        protected Optional<Adapter> computeValue(Class<?> type) {
          return find(type);
        }
      };

  private static final Adapter OPTIONALS = Adapters::content;

  private Adapters() {}

  /**
   * Returns null for a plain value, a list, a map, and an object with no known meaning.
   *
   * @throws IllegalArgumentException the object's module does not let us read it
   */
  public static @Nullable Adapter of(Object value) {
    Class<?> type = value.getClass();
    if (type.getClassLoader() != null) {
      Optional<Adapter> known = LASTING.get(type);
      if (known == null) {
        known = outlivesUs(type) ? LASTING.computeIfAbsent(type, Adapters::find) : OTHERS.get(type);
      }
      return known.orElse(null);
    }
    boolean isOptional =
        value instanceof Optional
            || value instanceof OptionalLong
            || value instanceof OptionalInt
            || value instanceof OptionalDouble;
    return isOptional ? OPTIONALS : null;
  }

  private static boolean outlivesUs(Class<?> type) {
    ClassLoader loader = Adapters.class.getClassLoader();
    while (loader != null && loader != type.getClassLoader()) {
      loader = loader.getParent();
    }
    return loader != null;
  }

  private static @Nullable Object content(Object optional) {
    if (optional instanceof OptionalLong number) {
      return number.isPresent() ? number.getAsLong() : null;
    }
    if (optional instanceof OptionalInt number) {
      return number.isPresent() ? number.getAsInt() : null;
    }
    if (optional instanceof OptionalDouble number) {
      return number.isPresent() ? number.getAsDouble() : null;
    }
    return ((Optional<?>) optional).orElse(null);
  }

  private static Optional<Adapter> find(Class<?> type) {
    if (type.isRecord()) {
      return Optional.of(Accessors.ofRecord(type));
    }
    for (Class<?> supertype : supertypes(type)) {
      Class<? extends Adapter> adapter = LIBRARIES.get(supertype.getName());
      if (adapter != null) {
        return Optional.of(AdapterLoader.create(adapter, supertype));
      }
    }
    return JavaBeans.adapter(type);
  }

  /** Returns all that the class extends or implements, and last the class itself. */
  static List<Class<?>> supertypes(Class<?> type) {
    List<Class<?>> all = new ArrayList<>();
    if (type.getSuperclass() != null) {
      all.addAll(supertypes(type.getSuperclass()));
    }
    for (Class<?> implemented : type.getInterfaces()) {
      all.addAll(supertypes(implemented));
    }
    all.add(type);
    return all;
  }
}
