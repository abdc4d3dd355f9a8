package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Utf8;
import io.cdcwriter.internal.codec.json.JsonText;
import io.cdcwriter.internal.codec.text.Texts;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.value.Containers;
import org.jspecify.annotations.Nullable;

/**
 * A String that holds JSON. One bare NaN would make the server's JSON functions see an empty
 * document or throw, so it is left out and counted. Valid JSON stays byte for byte.
 */
final class JsonInStringEncoder extends StringEncoder {
  private final boolean declared;

  JsonInStringEncoder(EncodeContext context, int expectedRows) {
    super(context, expectedRows);
    this.declared = context.rules.json() == ValueRules.Json.DECLARED;
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof CharSequence text) {
      appendText(text.toString());
    } else if (Containers.isList(value) || Containers.fields(value) != null) {
      putCleaned(JsonWriter.write(value));
    } else {
      byte[] bytes = Utf8.bytesOf(value);
      String text = bytes != null ? Utf8.decode(bytes) : Texts.of(value);
      if (text != null) {
        appendText(text);
      } else if (bytes != null && declared) {
        throw JsonText.notJson();
      } else {
        super.append(value);
      }
    }
  }

  /** The empty string passes, since it is what a row holds that was given no document. */
  private void appendText(String text) throws BadValueException {
    if (text.isEmpty() || !(declared || JsonText.mayHoldNonFinite(text))) {
      put(text);
      return;
    }
    JsonText.Cleaned cleaned = JsonText.withoutNonFinite(text);
    if (cleaned != null) {
      putCleaned(cleaned);
    } else if (declared) {
      throw JsonText.notJson();
    } else {
      put(text);
    }
  }

  private void putCleaned(JsonText.Cleaned json) throws BadValueException {
    put(json.text());
    context.changes += json.removed();
  }
}
