package io.cdcwriter.internal.deadletter;

import com.fasterxml.jackson.core.JsonGenerator;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.codec.value.ValueKinds;
import io.cdcwriter.internal.objects.Adapters;
import io.cdcwriter.internal.objects.ProtobufEnums;
import io.cdcwriter.internal.objects.Unreadable;
import java.io.IOException;
import java.lang.reflect.Array;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes any Java value as JSON that names its type. {@link ValueReader} is its inverse. */
final class ValueWriter {
  private final JsonGenerator json;
  private final UnstoredValues unstored;
  private final Set<Object> enclosing = Collections.newSetFromMap(new IdentityHashMap<>());

  ValueWriter(JsonGenerator json, UnstoredValues unstored) {
    this.unstored = unstored;
    this.json = json;
  }

  void write(@Nullable Object given) throws IOException {
    Object value = given instanceof Enum<?> constant ? ProtobufEnums.read(constant) : given;
    if (value == null) {
      json.writeNull();
    } else if (value instanceof CharSequence text) {
      json.writeString(text.toString());
    } else if (value instanceof Boolean bool) {
      json.writeBoolean(bool);
    } else if (!unstored.partsOf(value).isEmpty()) {
      named("unstored", unstored.partsOf(value).get(0), unstored.partsOf(value).get(1));
    } else if (value instanceof Unreadable unreadable) {
      describe(unreadable.original());
    } else if (value instanceof Enum<?> constant) {
      named("enum", constant.getDeclaringClass().getName(), constant.name());
    } else {
      Optional<Scalar<?>> scalar = Scalar.of(value);
      if (scalar.isPresent()) {
        scalar(scalar.get(), value);
      } else if (enclosing.size() > ValueKinds.MAX_NESTING || !enclosing.add(value)) {
        named("unstored", value.getClass().getName(), "");
      } else {
        container(value);
        enclosing.remove(value);
      }
    }
  }

  private void scalar(Scalar<?> scalar, Object value) throws IOException {
    Optional<String> text = scalar.print(value);
    if (text.isEmpty()) {
      describe(value);
      return;
    }
    json.writeStartObject();
    json.writeStringField(scalar.tag(), text.get());
    json.writeEndObject();
  }

  private void container(Object value) throws IOException {
    Map<?, ?> components;
    try {
      components = ValueKinds.components(value);
    } catch (BadValueException e) {
      describe(value);
      return;
    }
    if (components != null) {
      tagged("record", () -> pairs(components));
    } else if (value instanceof Map<?, ?> map) {
      tagged("map", () -> pairs(map));
    } else if (value instanceof Map.Entry<?, ?> pair) {
      tagged("pair", () -> pair(pair));
    } else if (value instanceof Set<?> set) {
      tagged("set", () -> elements(set));
    } else if (value instanceof Collection<?> list && Adapters.of(list) == null) {
      elements(list);
    } else if (value.getClass().isArray()) {
      tagged("array", () -> array(value));
    } else {
      other(value);
    }
  }

  /** A row that was refused before it was copied may still hold a JavaBean or a JDBC handle. */
  @SuppressWarnings("ReferenceEquality")
  private void other(Object value) throws IOException {
    Object copy;
    try {
      copy = new ValueCopier(LetterWriter.MAX_BYTES).copy(value);
    } catch (BadValueException e) {
      copy = value;
    }
    if (copy == value) {
      describe(value);
    } else {
      write(copy);
    }
  }

  @SuppressWarnings("JavaUtilDate")
  private void describe(Object value) throws IOException {
    String text;
    try {
      // JDBC's dates and times print only a part of what they hold.
      text = String.valueOf(value instanceof Date d ? Instant.ofEpochMilli(d.getTime()) : value);
    } catch (RuntimeException | StackOverflowError e) {
      text = null;
    }
    named("unstored", value.getClass().getName(), text == null ? "" : text);
  }

  void pairs(Map<?, ?> map) throws IOException {
    json.writeStartArray();
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      pair(entry);
    }
    json.writeEndArray();
  }

  private void pair(Map.Entry<?, ?> pair) throws IOException {
    json.writeStartArray();
    write(pair.getKey());
    write(pair.getValue());
    json.writeEndArray();
  }

  void elements(Collection<?> elements) throws IOException {
    json.writeStartArray();
    for (Object element : elements) {
      write(element);
    }
    json.writeEndArray();
  }

  private void array(Object array) throws IOException {
    json.writeStartArray();
    json.writeString(array.getClass().getName());
    json.writeStartArray();
    for (int i = 0; i < Array.getLength(array); i++) {
      write(Array.get(array, i));
    }
    json.writeEndArray();
    json.writeEndArray();
  }

  private void named(String tag, String className, String text) throws IOException {
    tagged(tag, () -> json.writeArray(new String[] {className, text}, 0, 2));
  }

  private interface Body {
    void write() throws IOException;
  }

  private void tagged(String tag, Body body) throws IOException {
    json.writeStartObject();
    json.writeFieldName(tag);
    body.write();
    json.writeEndObject();
  }
}
