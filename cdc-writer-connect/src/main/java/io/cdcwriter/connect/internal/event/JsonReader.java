package io.cdcwriter.connect.internal.event;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads a JSON object without changing a value, for events and for the command line's files.
 * Connect's JsonConverter will not do: it reads NaN as zero, rounds long fractions and puts a
 * default in place of NULL.
 */
public final class JsonReader {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          // The text is in memory already, and the writer has its own limit on a row's size.
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(2000)
                  .build())
          .build();

  public enum Problem {
    NOT_AN_OBJECT,
    SYNTAX,
    REPEATED_NAME,
    PAST_A_LIMIT,
    MORE_TEXT
  }

  /** Says what is wrong and where. Jackson's own messages quote the input. */
  public static final class Unreadable extends Exception {
    private static final long serialVersionUID = 1;

    private final Problem problem;
    private final long offset;
    private final String name;

    private Unreadable(Problem problem, JsonParser parser, String name) {
      super(problem.name(), null, false, false);
      this.problem = problem;
      this.name = name;
      offset = parser.currentLocation().getCharOffset();
    }

    public Problem problem() {
      return problem;
    }

    public long offset() {
      return offset;
    }

    /** Returns the name that is repeated, or else the empty string. */
    public String name() {
      return name;
    }
  }

  private interface MemberReader<T extends @Nullable Object> {
    T read(JsonParser parser) throws IOException, Unreadable;
  }

  private JsonReader() {}

  /** Reads an object into maps, lists, strings, booleans and exact numbers. */
  public static Map<String, @Nullable Object> object(String json) throws Unreadable {
    return JsonReader.<@Nullable Object>document(json, JsonReader::value);
  }

  /** Splits an object into the JSON text of its members; a null member is null. */
  static Map<String, @Nullable String> members(String json) throws Unreadable {
    return JsonReader.<@Nullable String>document(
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

  private static <T extends @Nullable Object> Map<String, T> document(
      String json, MemberReader<T> reader) throws Unreadable {
    try (JsonParser parser = FACTORY.createParser(json)) {
      try {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
          throw new Unreadable(Problem.NOT_AN_OBJECT, parser, "");
        }
        Map<String, T> members = object(parser, reader);
        if (!json.substring((int) parser.currentLocation().getCharOffset()).isBlank()) {
          throw new Unreadable(Problem.MORE_TEXT, parser, "");
        }
        return members;
      } catch (StreamConstraintsException | NumberFormatException e) {
        throw new Unreadable(Problem.PAST_A_LIMIT, parser, "");
      } catch (IOException e) {
        throw new Unreadable(Problem.SYNTAX, parser, "");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static <T extends @Nullable Object> Map<String, T> object(
      JsonParser parser, MemberReader<T> reader) throws IOException, Unreadable {
    Map<String, T> members = new LinkedHashMap<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      int before = members.size();
      parser.nextToken();
      members.put(name, reader.read(parser));
      if (members.size() == before) {
        throw new Unreadable(Problem.REPEATED_NAME, parser, name);
      }
    }
    return members;
  }

  private static @Nullable Object value(JsonParser parser) throws IOException, Unreadable {
    return switch (parser.currentToken()) {
      case START_OBJECT -> JsonReader.<@Nullable Object>object(parser, JsonReader::value);
      case START_ARRAY -> array(parser);
      case VALUE_STRING -> parser.getText();
      case VALUE_NUMBER_INT -> parser.getNumberValue();
      case VALUE_NUMBER_FLOAT -> fraction(parser);
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      default -> null;
    };
  }

  private static List<@Nullable Object> array(JsonParser parser) throws IOException, Unreadable {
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
