package io.cdcwriter.internal.deadletter;

import static io.cdcwriter.internal.deadletter.Malformed.list;
import static io.cdcwriter.internal.deadletter.Malformed.object;
import static io.cdcwriter.internal.deadletter.Malformed.text;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadFeature;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.json.JsonText;
import io.cdcwriter.internal.codec.json.JsonTree;
import io.cdcwriter.internal.sql.Sql;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads the lines of {@link LetterWriter}. Not thread-safe. */
final class LetterReader {

  static final JsonFactory JSON =
      new JsonFactoryBuilder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(JsonText.textLimit(LetterWriter.MAX_BYTES).build())
          .build();

  /** The writer is fastest when a table's changes share one instance. */
  private final Map<String, SourceSchema> lastSchemas = new HashMap<>();

  private final ValueReader values;

  LetterReader(UnstoredValues unstored) {
    values = new ValueReader(unstored);
  }

  DeadLetter read(String line) throws Malformed {
    Map<?, ?> letter = object(parse(line), "a letter");
    if (!(letter.get("format") instanceof Long format)) {
      throw new Malformed("it has no format number");
    }
    if (format != LetterWriter.FORMAT) {
      throw new Malformed(
          "it has format %s, and this release reads format %s"
              .formatted(format, LetterWriter.FORMAT));
    }
    String table = text(letter.get("table"), "table");
    Change change = identified(change(letter), letter);
    if (letter.get("schema") != null) {
      SourceSchema schema = schema(object(letter.get("schema"), "schema"));
      change = change.withSchema(lastSchemas.merge(table, schema, (a, b) -> a.equals(b) ? a : b));
    }
    Object origin = values.read(letter.get("origin"));
    return new DeadLetter(
        table,
        origin == null ? change : change.withOrigin(origin),
        text(letter.get("reason"), "reason"));
  }

  private Change change(Map<?, ?> letter) throws Malformed {
    Object version = letter.get("version");
    Map<String, @Nullable Object> before = null;
    if (letter.get("before") != null) {
      before = row(letter.get("before"));
    }
    try {
      return Change.of(
          Change.Operation.valueOf(text(letter.get("operation"), "operation")),
          version == null ? null : Version.of(new BigInteger(text(version, "version"))),
          before,
          row(letter.get("row")));
    } catch (IllegalArgumentException e) {
      throw new Malformed("its operation, version and old image do not make a change");
    }
  }

  private static Change identified(Change bare, Map<?, ?> letter) throws Malformed {
    Change change = bare;
    try {
      if (letter.get("stream") != null || letter.get("position") != null) {
        Version position = Version.of(new BigInteger(text(letter.get("position"), "position")));
        change = change.withPosition(text(letter.get("stream"), "stream"), position);
      }
      if (letter.get("run") != null || letter.get("occurrence") != null) {
        UUID run = UUID.fromString(text(letter.get("run"), "run"));
        int number = Integer.parseInt(String.valueOf(letter.get("occurrence")));
        long original =
            Long.parseLong(String.valueOf(Objects.requireNonNullElse(letter.get("original"), "0")));
        change = change.withOccurrence(new Change.Occurrence(run, number, original));
      }
      return change;
    } catch (IllegalArgumentException e) {
      throw new Malformed("its position, run, occurrence or original is not valid");
    }
  }

  @SuppressWarnings("NullAway") // A field without a name is one reason for a letter.
  private Map<String, @Nullable Object> row(@Nullable Object node) throws Malformed {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    if (node instanceof List<?> pairs) {
      for (Object pair : pairs) {
        List<?> parts = ValueReader.two(pair);
        Object name = parts.get(0);
        row.put(name == null ? null : name.toString(), values.read(parts.get(1)));
      }
      return row;
    }
    for (Map.Entry<?, ?> field : object(node, "a row").entrySet()) {
      String name = String.valueOf(field.getKey());
      try {
        row.put(name, values.read(field.getValue()));
      } catch (Malformed e) {
        throw new Malformed("field " + Sql.name(name) + ": " + e.getMessage());
      }
    }
    return row;
  }

  private SourceSchema schema(Map<?, ?> schema) throws Malformed {
    List<SourceSchema.Field> fields = new ArrayList<>();
    for (Object node : list(schema.get("fields"), "fields")) {
      Map<?, ?> field = object(node, "a field");
      fields.add(
          new SourceSchema.Field(
              text(field.get("name"), "name"),
              text(field.get("type"), "type"),
              Boolean.TRUE.equals(field.get("nullInOlderRows"))
                  ? SourceSchema.Field.NULL
                  : values.read(field.get("default")),
              field.get("inferred") instanceof Boolean inferred && inferred));
    }
    List<String> key = new ArrayList<>();
    for (Object name : list(schema.get("key"), "key")) {
      key.add(text(name, "a name in key"));
    }
    return new SourceSchema(fields, key);
  }

  private static @Nullable Object parse(String line) throws Malformed {
    try (JsonParser json = JSON.createParser(line)) {
      Object tree = json.nextToken() == null ? null : JsonTree.read(json, Integer.MAX_VALUE);
      if (json.nextToken() != null) {
        throw new Malformed("something follows the letter on its line");
      }
      return tree;
    } catch (IOException | BadValueException e) {
      // The parser's message quotes the text.
      throw new Malformed("it is not valid JSON on one line, or repeats a name");
    }
  }
}
