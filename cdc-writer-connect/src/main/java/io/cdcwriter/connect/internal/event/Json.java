package io.cdcwriter.connect.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.cdcwriter.connect.RefusedEventException;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The JSON of events and of stored state. Text that cannot be read refuses its event. */
public final class Json {
  static final String NOT_AN_OBJECT = "The text is not a JSON object";

  private static final JsonFactory FACTORY = new JsonFactory();

  private Json() {}

  /** Returns what StringConverter or ByteArrayConverter has passed on. */
  public static String text(Object value) {
    if (value instanceof String text) {
      return text;
    }
    if (!(value instanceof byte[] bytes)) {
      throw new RefusedEventException(
          "Expected JSON or a struct, not " + value.getClass().getName());
    }
    return text(bytes, 0, bytes.length);
  }

  static String text(byte[] bytes, int from, int to) {
    // This is quicker than a decoder, but puts U+FFFD in place of what is not valid.
    String text = new String(bytes, from, to - from, UTF_8);
    if (text.indexOf('\uFFFD') >= 0
        && !ByteBuffer.wrap(bytes, from, to - from).equals(UTF_8.encode(text))) {
      throw new RefusedEventException("The record is not valid UTF-8");
    }
    return text;
  }

  /** Reads an object into maps, lists, strings, booleans and exact numbers. */
  public static Map<String, @Nullable Object> object(String json) {
    try {
      return JsonReader.object(json);
    } catch (JsonReader.Unreadable e) {
      throw refusal(e);
    }
  }

  /** Reads an object, but gives only the place of an object that is its member of this name. */
  static Map<String, @Nullable Object> objectExcept(String json, String name) {
    try {
      return JsonReader.objectExcept(json, name);
    } catch (JsonReader.Unreadable e) {
      throw refusal(e);
    }
  }

  /** Reads any value. */
  public static @Nullable Object value(String json) {
    return json.startsWith("{") ? object(json) : object("{\"\":" + json + "}").get("");
  }

  /** Splits an object into the JSON text of its members; a null member is null. */
  public static Map<String, @Nullable String> members(String json) {
    try {
      return JsonReader.members(json);
    } catch (JsonReader.Unreadable e) {
      throw refusal(e);
    }
  }

  /** A repeated name is left out, as it may be a key of a map in the row. */
  private static RefusedEventException refusal(JsonReader.Unreadable failure) {
    return new RefusedEventException(
        switch (failure.problem()) {
          case NOT_AN_OBJECT -> NOT_AN_OBJECT;
          case MORE_TEXT -> "More text follows the JSON object";
          case PAST_A_LIMIT ->
              "The JSON is past a limit: a number or a name is too long, or a value is nested too deeply";
          case SYNTAX, REPEATED_NAME ->
              "The JSON is malformed or repeats a name near character " + failure.offset();
        });
  }

  /** Writes strings, numbers and lists of those, sorted by name so that equal maps spell alike. */
  public static String write(Map<String, Object> members) {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = FACTORY.createGenerator(text)) {
      out.writeStartObject();
      for (Map.Entry<String, Object> member : new TreeMap<>(members).entrySet()) {
        out.writeFieldName(member.getKey());
        if (member.getValue() instanceof List<?> list) {
          out.writeStartArray();
          for (Object element : list) {
            out.writeObject(element);
          }
          out.writeEndArray();
        } else {
          out.writeObject(member.getValue());
        }
      }
      out.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }
}
