package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One line of a file, which should hold a JSON object. */
final class JsonLine {
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(2000)
                  .build())
          .build();
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  /** Says what is wrong with a line, without its number or its values. */
  static final class Malformed extends Exception {
    private static final long serialVersionUID = 1;

    Malformed(String problem) {
      super(problem);
    }
  }

  private final long number;
  private final @Nullable String text;

  JsonLine(long number, byte[] bytes) {
    this.number = number;
    this.text = decode(bytes);
  }

  private static @Nullable String decode(byte[] bytes) {
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
    } catch (CharacterCodingException e) {
      return null;
    }
  }

  /** Counts from 1, as an editor does. */
  long number() {
    return number;
  }

  boolean isBlank() {
    return text != null && text.isBlank();
  }

  String text() throws Malformed {
    if (text == null) {
      throw new Malformed(
          "it is not UTF-8; unpack the file if it is compressed, or save it as UTF-8");
    }
    return text;
  }

  /** Returns the object as maps, lists, strings, booleans and numbers that keep every digit. */
  Map<String, @Nullable Object> object() throws Malformed {
    String json = text();
    if (json.stripLeading().startsWith("[")) {
      throw new Malformed("it starts an array; put one object on each line, as jq -c '.[]' does");
    }
    if (!json.stripLeading().startsWith("{")) {
      throw new Malformed("it is not a JSON object; put one object on each line");
    }
    JsonParser parser = parser(json);
    try (parser) {
      parser.nextToken();
      Map<String, @Nullable Object> object = members(parser);
      if (!json.substring((int) parser.currentLocation().getCharOffset()).isBlank()) {
        throw new Malformed("more follows its object; put one on each line, with no comma");
      }
      return object;
    } catch (StreamConstraintsException | NumberFormatException e) {
      throw new Malformed("a number or a name is too long, or a value is nested too deeply");
    } catch (IOException e) {
      // The parser's own message quotes the line.
      throw new Malformed(
          "it is not valid JSON, near character " + parser.currentLocation().getColumnNr());
    }
  }

  private static JsonParser parser(String text) {
    try {
      return JSON.createParser(text);
    } catch (IOException e) {
      throw new AssertionError("A string cannot fail to be read", e);
    }
  }

  private static Map<String, @Nullable Object> members(JsonParser parser)
      throws IOException, Malformed {
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      if (members.containsKey(name)) {
        String printable = name.replaceAll("\\p{Cc}", "?");
        throw new Malformed("the key \"" + printable + "\" appears twice in one object");
      }
      parser.nextToken();
      members.put(name, value(parser));
    }
    return members;
  }

  private static @Nullable Object value(JsonParser parser) throws IOException, Malformed {
    return switch (parser.currentToken()) {
      case START_OBJECT -> members(parser);
      case START_ARRAY -> {
        List<@Nullable Object> elements = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          elements.add(value(parser));
        }
        yield elements;
      }
      case VALUE_NUMBER_INT -> parser.getNumberValue();
      case VALUE_NUMBER_FLOAT -> real(parser);
      case VALUE_STRING -> parser.getText();
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      default -> null;
    };
  }

  /** A BigDecimal keeps the digits. Only NaN, the infinities and minus zero need a double. */
  private static Object real(JsonParser parser) throws IOException {
    String digits = parser.getText();
    if (Character.isLetter(digits.charAt(digits.length() - 1))) {
      return parser.getDoubleValue();
    }
    BigDecimal exact = new BigDecimal(digits);
    return exact.signum() == 0 && digits.startsWith("-") ? Double.valueOf(-0.0) : exact;
  }
}
