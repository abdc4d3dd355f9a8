package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.connect.internal.event.JsonReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One line of a file, which should hold a JSON object. */
final class JsonLine {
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
  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  Map<String, @Nullable Object> object() throws Malformed {
    String json = text();
    if (json.stripLeading().startsWith("[")) {
      throw new Malformed("it starts an array; put one object on each line, as jq -c '.[]' does");
    }
    if (!json.stripLeading().startsWith("{")) {
      throw new Malformed("it is not a JSON object; put one object on each line");
    }
    try {
      return JsonReader.object(json);
    } catch (JsonReader.Unreadable e) {
      throw new Malformed(describe(e));
    }
  }

  private static String describe(JsonReader.Unreadable failure) {
    return switch (failure.problem()) {
      case MORE_TEXT -> "more follows its object; put one on each line, with no comma";
      case PAST_A_LIMIT -> "a number or a name is too long, or a value is nested too deeply";
      case REPEATED_NAME ->
          "the key \""
              + failure.name().replaceAll("\\p{Cc}", "?")
              + "\" appears twice in one object";
      case SYNTAX, NOT_AN_OBJECT ->
          "it is not valid JSON, near character " + (failure.offset() + 1);
    };
  }
}
