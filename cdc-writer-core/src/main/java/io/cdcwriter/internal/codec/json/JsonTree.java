package io.cdcwriter.internal.codec.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Fields;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.Numbers;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads JSON into maps, lists, strings, booleans and numbers that keep every digit. */
public final class JsonTree {
  private JsonTree() {}

  /**
   * Reads the value at the parser's current token. A map keeps a repeated key, unless the parser
   * refuses it.
   *
   * @param levels how many levels may lie below this value
   * @throws IOException the text is not JSON; the message quotes it
   */
  public static @Nullable Object read(JsonParser parser, int levels)
      throws IOException, BadValueException {
    if (levels < 0) {
      throw Limits.tooDeep();
    }
    return switch (parser.currentToken()) {
      case START_OBJECT -> {
        List<Map.Entry<String, @Nullable Object>> members = new ArrayList<>();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
          parser.nextToken();
          members.add(
              new AbstractMap.SimpleImmutableEntry<String, @Nullable Object>(
                  name, read(parser, levels - 1)));
        }
        yield new Fields(members, false);
      }
      case START_ARRAY -> {
        List<@Nullable Object> elements = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          elements.add(read(parser, levels - 1));
        }
        yield elements;
      }
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> number(parser);
      case VALUE_STRING -> parser.getText();
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      default -> null;
    };
  }

  private static Number number(JsonParser parser) throws IOException, BadValueException {
    if (isNonFinite(parser)) {
      return parser.getDoubleValue();
    }
    String digits = parser.getText();
    if (digits.length() <= 18 && parser.currentToken().id() == JsonToken.VALUE_NUMBER_INT.id()) {
      return digits.equals("-0") ? (Number) (-0.0) : (Number) parser.getLongValue();
    }
    BigDecimal number = Numbers.exact(digits);
    return number.signum() == 0 && digits.charAt(0) == '-' ? (Number) (-0.0) : number;
  }

  /** Goes by the spelling, because the parser also calls 1e999 infinite. */
  static boolean isNonFinite(JsonParser parser) throws IOException {
    return parser.currentToken() == JsonToken.VALUE_NUMBER_FLOAT
        && parser.getTextCharacters()[parser.getTextOffset() + parser.getTextLength() - 1] > '9';
  }
}
