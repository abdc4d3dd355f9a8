package io.cdcwriter.connect.internal.event;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.cdcwriter.connect.RefusedEventException;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads JSON without changing a value. Connect's JsonConverter will not do: it reads NaN as zero,
 * rounds long fractions and puts a default in place of NULL.
 */
public final class Json {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          // The text is in memory already, and the writer has its own limit on a row's size.
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();

  private interface MemberReader<T extends @Nullable Object> {
    T read(JsonParser parser) throws IOException;
  }

  private Json() {}

  /** Reads an object into maps, lists, strings, booleans and exact numbers. */
  public static Map<String, @Nullable Object> object(String json) {
    return Json.<@Nullable Object>document(json, Json::value);
  }

  /** Splits an object into the JSON text of its members; a null member is null. */
  public static Map<String, @Nullable String> members(String json) {
    return Json.<@Nullable String>document(
        json,
        parser -> {
          if (parser.currentToken() == JsonToken.VALUE_NULL) {
            return null;
          }
          long start = parser.currentTokenLocation().getCharOffset();
          parser.skipChildren().finishToken();
          return json.substring((int) start, (int) parser.currentLocation().getCharOffset());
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

  private static <T extends @Nullable Object> Map<String, T> document(
      String json, MemberReader<T> reader) {
    try (JsonParser parser = FACTORY.createParser(json)) {
      try {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
          throw new RefusedEventException("The text is not a JSON object");
        }
        Map<String, T> members = object(parser, reader);
        if (parser.nextToken() != null) {
          throw new RefusedEventException("More text follows the JSON object");
        }
        return members;
      } catch (StreamConstraintsException e) {
        throw new RefusedEventException("The JSON is past a limit: " + e.getOriginalMessage());
      } catch (IOException | NumberFormatException e) {
        // Jackson's message quotes the input, so only the place is passed on.
        JsonLocation place = parser.currentLocation();
        throw new RefusedEventException(
            "The JSON is malformed or repeats a name near character " + place.getCharOffset());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <T extends @Nullable Object> Map<String, T> object(
      JsonParser parser, MemberReader<T> reader) throws IOException {
    Map<String, T> members = new LinkedHashMap<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      members.put(name, reader.read(parser));
    }
    return members;
  }

  private static @Nullable Object value(JsonParser parser) throws IOException {
    return switch (parser.currentToken()) {
      case START_OBJECT -> Json.<@Nullable Object>object(parser, Json::value);
      case START_ARRAY -> array(parser);
      case VALUE_STRING -> parser.getText();
      case VALUE_NUMBER_INT -> parser.getNumberValue();
      case VALUE_NUMBER_FLOAT -> fraction(parser);
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      default -> null;
    };
  }

  private static List<@Nullable Object> array(JsonParser parser) throws IOException {
    List<@Nullable Object> elements = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      elements.add(value(parser));
    }
    return elements;
  }

  private static Number fraction(JsonParser parser) throws IOException {
    if (parser.isNaN()) {
      return parser.getDoubleValue();
    }
    BigDecimal exact = parser.getDecimalValue();
    if (exact.signum() == 0 && parser.getText().startsWith("-")) {
      return -0.0; // BigDecimal has no negative zero.
    }
    return exact;
  }
}
