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

  /** Where a value lies in the text. */
  record Span(int start, int end) {
    String of(String json) {
      return json.substring(start, end);
    }
  }

  private interface Reader<T extends @Nullable Object> {
    T read(JsonParser parser) throws IOException, Unreadable;
  }

  private JsonReader() {}

  /** Reads an object into maps, lists, strings, booleans and exact numbers. */
  public static Map<String, @Nullable Object> object(String json) throws Unreadable {
    return document(json, JsonReader::object);
  }

  /** Reads the same, and is quicker where the names are those of the schema, in its order. */
  static Map<String, @Nullable Object> object(String json, ConnectSchema expected)
      throws Unreadable {
    return document(json, parser -> object(parser, expected.children()));
  }

  /** Reads an object, but gives the {@link Span} of an object that is its member of this name. */
  static Map<String, @Nullable Object> objectExcept(String json, String name) throws Unreadable {
    Reader<@Nullable Object> member =
        parser ->
            parser.isExpectedStartObjectToken() && name.equals(parser.currentName())
                ? skip(parser)
                : value(parser);
    return JsonReader.<Map<String, @Nullable Object>>document(
        json, parser -> JsonReader.<@Nullable Object>members(parser, member));
  }

  /** Splits an object into the JSON text of its members; a null member is null. */
  static Map<String, @Nullable String> members(String json) throws Unreadable {
    Reader<@Nullable String> member =
        parser -> parser.hasToken(JsonToken.VALUE_NULL) ? null : skip(parser).of(json);
    return JsonReader.<Map<String, @Nullable String>>document(
        json, parser -> JsonReader.<@Nullable String>members(parser, member));
  }

  private static Span skip(JsonParser parser) throws IOException {
    long start = parser.currentTokenLocation().getCharOffset();
    parser.skipChildren().finishToken();
    return new Span((int) start, (int) parser.currentLocation().getCharOffset());
  }

  private static <T> T document(String json, Reader<T> reader) throws Unreadable {
    try (JsonParser parser = FACTORY.createParser(json)) {
      try {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
          throw new Unreadable(Problem.NOT_AN_OBJECT, parser, "");
        }
        T members = reader.read(parser);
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

  private static Map<String, @Nullable Object> object(JsonParser parser)
      throws IOException, Unreadable {
    return JsonReader.<@Nullable Object>members(parser, JsonReader::value);
  }

  private static Map<String, @Nullable Object> object(
      JsonParser parser, FieldMap<ConnectSchema> expected) throws IOException, Unreadable {
    @Nullable Object[] values = new Object[expected.size()];
    int read = 0;
    for (; read < values.length && parser.nextFieldName(expected.jsonName(read)); read++) {
      values[read] =
          parser.nextToken() == JsonToken.START_OBJECT
              ? object(parser, expected.value(read).children())
              : value(parser);
    }
    if (read == values.length && parser.nextToken() == JsonToken.END_OBJECT) {
      return expected.with(values);
    }
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    for (int place = 0; place < read; place++) {
      members.put(expected.name(place), values[place]);
    }
    return JsonReader.<@Nullable Object>addMembers(parser, JsonReader::value, members);
  }

  private static <T extends @Nullable Object> Map<String, T> members(
      JsonParser parser, Reader<T> reader) throws IOException, Unreadable {
    parser.nextToken();
    return addMembers(parser, reader, new LinkedHashMap<>());
  }

  /** Reads from the present name to the object's end. */
  private static <T extends @Nullable Object> Map<String, T> addMembers(
      JsonParser parser, Reader<T> reader, Map<String, T> members) throws IOException, Unreadable {
    for (; parser.hasToken(JsonToken.FIELD_NAME); parser.nextToken()) {
      String name = parser.currentName();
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
      case START_OBJECT -> object(parser);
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
