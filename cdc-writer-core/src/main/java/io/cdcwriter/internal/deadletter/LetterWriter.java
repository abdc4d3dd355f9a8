package io.cdcwriter.internal.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.cdcwriter.CdcException;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.SourceSchema;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes a letter as one line of JSON, in the format that docs/dead-letters.md describes. */
final class LetterWriter {
  static final int FORMAT = 1;
  static final int MAX_BYTES = 256 << 20;

  /** How every letter begins. */
  static final String START = "{\"format\":";

  private static final JsonFactory JSON = new JsonFactory();

  private final JsonGenerator json;
  private final ValueWriter values;

  private LetterWriter(JsonGenerator json, UnstoredValues unstored) {
    this.json = json;
    values = new ValueWriter(json, unstored);
  }

  /**
   * Returns the line in UTF-8, without a line break.
   *
   * @throws CdcException it would be longer than {@link #MAX_BYTES}
   */
  static byte[] line(DeadLetter letter, Instant storedAt, UnstoredValues unstored) {
    ByteArrayOutputStream line =
        new ByteArrayOutputStream() {
          @Override
          public synchronized void write(byte[] bytes, int offset, int length) {
            if (length > MAX_BYTES - count) {
              throw new CdcException("The letter of " + letter.change() + " exceeds 256 MiB");
            }
            super.write(bytes, offset, length);
          }
        };
    try (JsonGenerator json = JSON.createGenerator(line)) {
      new LetterWriter(json, unstored).letter(letter, storedAt);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return line.toByteArray();
  }

  private void letter(DeadLetter letter, Instant storedAt) throws IOException {
    Change change = letter.change();
    json.writeStartObject();
    json.writeNumberField("format", FORMAT);
    json.writeStringField("storedAt", storedAt.toString());
    json.writeStringField("table", letter.table());
    json.writeStringField("operation", change.operation().name());
    if (change.version() != null) {
      json.writeStringField("version", change.version().toString());
    }
    if (change.stream() != null) {
      json.writeStringField("stream", change.stream());
      json.writeStringField("position", String.valueOf(change.position()));
    }
    if (change.occurrence() != null) {
      json.writeStringField("run", change.occurrence().run().toString());
      json.writeNumberField("occurrence", change.occurrence().number());
      if (change.occurrence().original() != 0) {
        json.writeStringField("original", Long.toString(change.occurrence().original()));
      }
    }
    json.writeStringField("reason", letter.reason());
    row("row", change.row());
    if (change.before() != null) {
      row("before", change.before());
    }
    if (change.schema() != null) {
      schema(change.schema());
    }
    if (change.origin() != null) {
      json.writeFieldName("origin");
      values.write(change.origin());
    }
    json.writeEndObject();
  }

  private void row(String member, Map<?, ?> row) throws IOException {
    json.writeFieldName(member);
    if (!row.keySet().stream().allMatch(LetterWriter::isJsonName)) {
      values.pairs(row);
      return;
    }
    json.writeStartObject();
    for (Map.Entry<?, ?> field : row.entrySet()) {
      json.writeFieldName(String.valueOf(field.getKey()));
      values.write(field.getValue());
    }
    json.writeEndObject();
  }

  /** Parsers refuse a lone surrogate in a name, though not in a value. */
  private static boolean isJsonName(@Nullable Object name) {
    return name instanceof String text && UTF_8.newEncoder().canEncode(text);
  }

  private void schema(SourceSchema schema) throws IOException {
    json.writeObjectFieldStart("schema");
    json.writeArrayFieldStart("fields");
    for (SourceSchema.Field field : schema.fields()) {
      json.writeStartObject();
      json.writeStringField("name", field.name());
      json.writeStringField("type", field.type());
      if (SourceSchema.Field.NULL.equals(field.constantDefault())) {
        json.writeBooleanField("nullInOlderRows", true);
      } else if (field.constantDefault() != null) {
        json.writeFieldName("default");
        values.write(field.constantDefault());
      }
      if (field.inferred()) {
        json.writeBooleanField("inferred", true);
      }
      json.writeEndObject();
    }
    json.writeEndArray();
    json.writeFieldName("key");
    values.elements(schema.key());
    json.writeEndObject();
  }
}
