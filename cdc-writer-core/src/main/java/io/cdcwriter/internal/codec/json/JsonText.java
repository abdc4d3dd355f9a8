package io.cdcwriter.internal.codec.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Limits;
import java.io.IOException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Reads JSON text in which NaN and Infinity may stand bare, as Python and others write them. */
public final class JsonText {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          // A shared table of names would grow with the data, and keep some of it.
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              textLimit(Integer.MAX_VALUE).maxNumberLength(Integer.MAX_VALUE).build())
          .build();

  /** JSON from which so many numbers were removed. */
  public record Cleaned(String text, int removed) {}

  private JsonText() {}

  /** Starts a parser's limits, with this one on the length of strings and names. */
  public static StreamReadConstraints.Builder textLimit(int length) {
    StreamReadConstraints.Builder limits = StreamReadConstraints.builder().maxStringLength(length);
    try {
      return limits.maxNameLength(length);
    } catch (NoSuchMethodError e) {
      return limits; // Jackson 2.15, which Spark 3.5 imposes, does not limit names.
    }
  }

  /** Returns maps, lists, strings, booleans and exact numbers. A map keeps a repeated key. */
  public static @Nullable Object parse(String text) throws BadValueException {
    try (JsonParser parser = FACTORY.createParser(text)) {
      if (parser.nextToken() != null) {
        Object value = JsonTree.read(parser, Limits.NESTING);
        if (parser.nextToken() == null) {
          return value;
        }
      }
    } catch (IOException e) {
      // The parser's message quotes the text.
      throw notJson();
    }
    throw notJson();
  }

  public static boolean mayHoldNonFinite(String text) {
    return text.contains("NaN") || text.contains("Inf") || text.contains("INF");
  }

  /**
   * Leaves out the members that are NaN or infinite, and turns such elements of arrays into null.
   * Every other character stays. Returns null if the text is not JSON even then.
   */
  public static @Nullable Cleaned withoutNonFinite(String text) {
    try (JsonParser parser = FACTORY.createParser(text.toCharArray())) {
      return new Cleaner(text, parser).clean();
    } catch (IOException notJson) {
      return null;
    }
  }

  public static BadValueException notJson() {
    return new BadValueException(
        "the text is not one JSON value; send valid JSON, a map or a list");
  }

  private static final class Cleaner {
    private final String text;
    private final JsonParser parser;
    private final StringBuilder kept = new StringBuilder();

    /** By depth, whether the open object has a member that stays. */
    private final BitSet hasMember = new BitSet();

    private int copied;
    private int removed;

    Cleaner(String text, JsonParser parser) {
      this.text = text;
      this.parser = parser;
    }

    @Nullable Cleaned clean() throws IOException {
      if (parser.nextToken() == null || JsonTree.isNonFinite(parser)) {
        return null;
      }
      while (!parser.getParsingContext().inRoot()) {
        int depth = parser.getParsingContext().getNestingDepth();
        if (parser.currentToken() == JsonToken.START_OBJECT) {
          hasMember.clear(depth);
        }
        if (parser.nextToken() == JsonToken.FIELD_NAME) {
          member(depth);
        } else if (JsonTree.isNonFinite(parser)) {
          replace(start(), start() + parser.getTextLength(), "null");
        }
      }
      if (parser.nextToken() != null) {
        return null;
      }
      return new Cleaned(
          removed == 0 ? text : kept.append(text, copied, text.length()).toString(), removed);
    }

    private void member(int depth) throws IOException {
      int name = start();
      parser.nextToken();
      if (!JsonTree.isNonFinite(parser)) {
        hasMember.set(depth);
        return;
      }
      int end = start() + parser.getTextLength();
      if (hasMember.get(depth)) {
        replace(text.lastIndexOf(',', name), end, "");
        return;
      }
      int next = end;
      while (next < text.length() && text.charAt(next) <= ' ') {
        next++;
      }
      replace(name, text.startsWith(",", next) ? next + 1 : end, "");
    }

    private int start() {
      return (int) parser.currentTokenLocation().getCharOffset();
    }

    private void replace(int from, int to, String replacement) {
      kept.append(text, copied, from).append(replacement);
      copied = to;
      removed++;
    }
  }
}
