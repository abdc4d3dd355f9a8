package io.cdcwriter.internal.codec.column;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.json.JsonText;
import io.cdcwriter.internal.codec.text.Texts;
import io.cdcwriter.internal.codec.type.TypedValue;
import io.cdcwriter.internal.codec.value.Containers;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes maps, records, collections and arrays as valid JSON, with every digit of each number. */
final class JsonWriter {
  private final StringBuilder json = new StringBuilder();
  private int removed;

  private JsonWriter() {}

  /** Leaves out members that are NaN or infinite, and writes such elements of arrays as null. */
  static JsonText.Cleaned write(@Nullable Object value) throws BadValueException {
    JsonWriter writer = new JsonWriter();
    writer.value(value, 0);
    return new JsonText.Cleaned(writer.json.toString(), writer.removed);
  }

  private void value(@Nullable Object value, int depth) throws BadValueException {
    Limits.checkNesting(depth);
    if (json.length() > Limits.COLUMN_BYTES / 2) {
      throw Limits.columnFull();
    }
    Map<?, ?> fields = Containers.fields(value);
    if (value == null || remove(value)) {
      json.append("null");
    } else if (value instanceof TypedValue typed) {
      value(typed.value(), depth + 1);
    } else if (fields != null) {
      object(fields, depth);
    } else if (Containers.isList(value)) {
      json.append('[');
      String comma = "";
      for (Object element : Containers.elements(value, "a list")) {
        json.append(comma);
        value(element, depth + 1);
        comma = ",";
      }
      json.append(']');
    } else if (value instanceof Number || value instanceof Boolean) {
      json.append(text(value));
    } else {
      string(value);
    }
  }

  private void object(Map<?, ?> members, int depth) throws BadValueException {
    json.append('{');
    String comma = "";
    for (Map.Entry<?, ?> member : members.entrySet()) {
      if (!remove(member.getValue())) {
        json.append(comma);
        string(member.getKey());
        json.append(':');
        value(member.getValue(), depth + 1);
        comma = ",";
      }
    }
    json.append('}');
  }

  private boolean remove(@Nullable Object value) {
    boolean nonFinite = Numbers.isNonFinite(value);
    removed += nonFinite ? 1 : 0;
    return nonFinite;
  }

  private void string(@Nullable Object value) throws BadValueException {
    json.append('"');
    JsonStringEncoder.getInstance().quoteAsString(text(value), json);
    json.append('"');
  }

  /** Returns the text of a key or of a value that holds no others. */
  static String text(@Nullable Object value) throws BadValueException {
    if (value == null) {
      throw new BadValueException("a key in JSON cannot be null");
    }
    String text = Texts.of(value);
    if (text == null) {
      throw BadValueException.wrongClass(
          value, "only maps, lists, text, numbers, booleans and times as JSON");
    }
    return text;
  }
}
