package io.cdcwriter.internal.objects;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.MessageOrBuilder;
import com.google.protobuf.UnknownFieldSet;
import io.cdcwriter.SourceSchema;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Reads Protobuf's messages, generated or dynamic, by their descriptors. */
final class ProtobufAdapter implements Adapter {
  private static final String WELL_KNOWN = "google.protobuf.";
  private static final Set<String> WRAPPERS =
      Set.of(
          "BoolValue",
          "Int32Value",
          "Int64Value",
          "UInt32Value",
          "UInt64Value",
          "FloatValue",
          "DoubleValue",
          "StringValue",
          "BytesValue",
          "Struct",
          "ListValue",
          "FieldMask");

  private final Map<Descriptor, SourceSchema> declared =
      Collections.synchronizedMap(new WeakHashMap<>());

  @Override
  public @Nullable Object read(Object value) {
    if (value instanceof ByteString bytes) {
      return bytes.toByteArray();
    }
    if (value instanceof EnumValueDescriptor constant) {
      return label(constant);
    }
    MessageOrBuilder message = (MessageOrBuilder) value;
    Descriptor type = message.getDescriptorForType();
    if (!message.getUnknownFields().asMap().isEmpty() || type.isExtendable()) {
      return withUndeclared(message);
    }
    if (isWrapper(type)) {
      return field(message, type.getFields().get(0));
    }
    return switch (type.getFullName()) {
      case WELL_KNOWN + "Timestamp" -> time(message, true);
      case WELL_KNOWN + "Duration" -> time(message, false);
      case WELL_KNOWN + "Value" -> kind(message);
      default -> members(message);
    };
  }

  /** Whether it is a well-known type that stands for its only field. */
  private static boolean isWrapper(Descriptor type) {
    String name = type.getFullName();
    return name.startsWith(WELL_KNOWN) && WRAPPERS.contains(name.substring(WELL_KNOWN.length()));
  }

  /** An unknown number is text, since an Enum column would take a number for one of its own. */
  private static @Nullable String label(EnumValueDescriptor constant) {
    if (constant.getType().getFullName().equals(WELL_KNOWN + "NullValue")) {
      return null;
    }
    return constant.getIndex() < 0 ? Integer.toString(constant.getNumber()) : constant.getName();
  }

  private static Object time(MessageOrBuilder message, boolean isInstant) {
    Descriptor type = message.getDescriptorForType();
    long seconds = (Long) message.getField(type.findFieldByNumber(1));
    int nanos = (Integer) message.getField(type.findFieldByNumber(2));
    boolean signsAgree = isInstant ? nanos >= 0 : Long.signum(seconds) * Integer.signum(nanos) >= 0;
    if (!signsAgree
        || Math.abs((long) nanos) > 999_999_999
        || seconds < Instant.MIN.getEpochSecond() + 1
        || seconds > Instant.MAX.getEpochSecond() - 1) {
      return new Unreadable(message, "the value is not a valid " + type.getFullName());
    }
    return isInstant ? Instant.ofEpochSecond(seconds, nanos) : Duration.ofSeconds(seconds, nanos);
  }

  private static @Nullable Object kind(MessageOrBuilder value) {
    FieldDescriptor set =
        value.getOneofFieldDescriptor(value.getDescriptorForType().getOneofs().get(0));
    return set == null
        ? new Unreadable(value, "the google.protobuf.Value has no kind")
        : field(value, set);
  }

  private static Members members(MessageOrBuilder message) {
    List<FieldDescriptor> fields = message.getDescriptorForType().getFields();
    String[] names = new String[fields.size()];
    @Nullable Object[] values = new Object[names.length];
    for (int i = 0; i < names.length; i++) {
      names[i] = fields.get(i).getName();
      values[i] = field(message, fields.get(i));
    }
    return new Members(names, values, true);
  }

  /** What a newer producer has added is a field like any other, so it is not lost silently. */
  private static Members withUndeclared(MessageOrBuilder message) {
    Map<String, @Nullable Object> all = new LinkedHashMap<>(members(message));
    for (FieldDescriptor field : message.getAllFields().keySet()) {
      if (field.isExtension()) {
        boolean isTaken = all.containsKey(field.getName());
        all.put(isTaken ? "[" + field.getFullName() + "]" : field.getName(), field(message, field));
      }
    }
    message
        .getUnknownFields()
        .asMap()
        .forEach(
            (number, field) ->
                all.put(
                    "unknown_field_" + number,
                    UnknownFieldSet.newBuilder().addField(number, field).build().toByteArray()));
    return new Members(all.keySet().toArray(String[]::new), all.values().toArray(), true);
  }

  /** A field that can tell that it is not set is NULL then. For any other, zero is a value. */
  private static @Nullable Object field(MessageOrBuilder message, FieldDescriptor field) {
    if (!field.isRepeated()) {
      return field.hasPresence() && !message.hasField(field)
          ? null
          : single(message.getField(field), field);
    }
    List<?> elements = (List<?>) message.getField(field);
    if (field.isMapField()) {
      FieldDescriptor key = field.getMessageType().findFieldByNumber(1);
      FieldDescriptor value = field.getMessageType().findFieldByNumber(2);
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      for (Object element : elements) {
        MessageOrBuilder entry = (MessageOrBuilder) element;
        map.put(single(entry.getField(key), key), single(entry.getField(value), value));
      }
      return map;
    }
    List<@Nullable Object> list = new ArrayList<>(elements.size());
    elements.forEach(element -> list.add(single(element, field)));
    return list;
  }

  /** Java holds Protobuf's unsigned numbers in signed ones. */
  private static @Nullable Object single(Object value, FieldDescriptor field) {
    return switch (field.getType()) {
      case UINT32, FIXED32 -> Integer.toUnsignedLong((Integer) value);
      case UINT64, FIXED64 ->
          (Long) value >= 0 ? value : new BigInteger(Long.toUnsignedString((Long) value));
      case ENUM -> label((EnumValueDescriptor) value);
      default -> value;
    };
  }

  @Override
  public @Nullable SourceSchema schema(Object row) {
    return row instanceof MessageOrBuilder message && !isWrapper(message.getDescriptorForType())
        ? declared.computeIfAbsent(message.getDescriptorForType(), ProtobufAdapter::declare)
        : null;
  }

  private static SourceSchema declare(Descriptor message) {
    List<SourceSchema.Field> fields = new ArrayList<>();
    for (FieldDescriptor field : message.getFields()) {
      columnType(field)
          .ifPresent(type -> fields.add(new SourceSchema.Field(field.getName(), type, null, true)));
    }
    return new SourceSchema(fields, List.of());
  }

  private static Optional<String> columnType(FieldDescriptor field) {
    if (field.isMapField()) {
      List<FieldDescriptor> entry = field.getMessageType().getFields();
      return scalarType(entry.get(0))
          .flatMap(key -> scalarType(entry.get(1)).map(value -> "Map(" + key + ", " + value + ")"));
    }
    String form = field.isRepeated() ? "Array(%s)" : field.hasPresence() ? "Nullable(%s)" : "%s";
    return scalarType(field).map(form::formatted);
  }

  private static Optional<String> scalarType(FieldDescriptor field) {
    return switch (field.getType()) {
      case BOOL -> Optional.of("Bool");
      case INT32, SINT32, SFIXED32 -> Optional.of("Int32");
      case INT64, SINT64, SFIXED64 -> Optional.of("Int64");
      case UINT32, FIXED32 -> Optional.of("UInt32");
      case UINT64, FIXED64 -> Optional.of("UInt64");
      case FLOAT -> Optional.of("Float32");
      case DOUBLE -> Optional.of("Float64");
      case STRING, BYTES, ENUM -> Optional.of("String");
      case MESSAGE, GROUP -> messageType(field.getMessageType());
    };
  }

  private static Optional<String> messageType(Descriptor type) {
    if (type.getFullName().equals(WELL_KNOWN + "Timestamp")) {
      return Optional.of("DateTime64(9, 'UTC')");
    }
    return isWrapper(type) && !type.getFields().get(0).isRepeated()
        ? scalarType(type.getFields().get(0))
        : Optional.empty();
  }
}
