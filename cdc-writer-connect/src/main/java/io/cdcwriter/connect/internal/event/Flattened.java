package io.cdcwriter.connect.internal.event;

import io.cdcwriter.connect.RefusedEventException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Puts together again the envelope that Debezium's ExtractNewRecordState has flattened.
 *
 * <p>An added field may be in the value or a header, with or without {@code source_} in its name.
 * Deletes that are sent as tombstones work if the position is in headers. The mode that drops
 * deletes then looks the same, so their loss cannot be seen.
 */
final class Flattened {
  static final String OP = "__op";
  static final String SETTINGS =
      "On ExtractNewRecordState, set delete.tombstone.handling.mode=rewrite"
          + " (delete.handling.mode before Debezium 2.5) and add.fields=op,ts_ms,name,db,table,snapshot"
          + " followed by schema,sequence,txId for PostgreSQL, or by file,pos,row,server_id,gtid for"
          + " MySQL and MariaDB, or else by connector,schema. Keep the prefix __";

  private static final String PREFIX = "__";
  private static final String SOURCE = "__source_";
  private static final String DELETED = "__deleted";
  private static final Set<String> OF_ENVELOPE = Set.of(OP, "__ts_ms", "__ts_us", "__ts_ns");
  private static final Pattern ADDED =
      Pattern.compile(
          "__(deleted|op|(transaction_)?(id|total_order|data_collection_order)|(source_)?("
              + "ts_[mun]s|version|connector|name|snapshot|db|schema|table|sequence"
              + "|txId|lsn|xmin|origin|origin_lsn|server_id|gtid|file|pos|row|thread|query"
              + "|change_lsn|commit_lsn|event_serial_no|scn|commit_scn|txSeq|user_name|row_id))");

  /** The topic prefix, the schema or database, and the table. */
  private static final Pattern SCHEMA_NAME = Pattern.compile("(.+)\\.([^.]+)\\.([^.]+)\\.Envelope");

  private Flattened() {}

  static boolean isAdded(String name) {
    return name.startsWith(PREFIX) && ADDED.matcher(name).matches();
  }

  /** Returns the fields that are no columns. They follow the columns, which may have like names. */
  static List<String> added(Collection<String> fields) {
    List<String> names = new ArrayList<>(fields);
    int deleted = names.indexOf(DELETED);
    int op = names.indexOf(OP);
    int start = deleted < 0 ? names.size() : deleted;
    // Only a __deleted that comes first shows exactly where the columns end.
    if (op >= 0 && op < start) {
      start = op;
      while (start > 0 && isAdded(names.get(start - 1))) {
        start--;
      }
    }
    return names.subList(start, names.size()).stream().filter(Flattened::isAdded).toList();
  }

  /** Whether a delete has a value, with the added fields. Otherwise it has only key and headers. */
  static boolean rewritesDeletes(@Nullable Map<String, @Nullable Object> value) {
    return value != null && value.containsKey(DELETED);
  }

  /**
   * Returns the envelope, with a source block of what is known.
   *
   * @param value null for a delete that is sent as a tombstone
   * @param columns those that its schema declares, or null. JSON need not keep their order.
   * @param schemaName stands in for the names that were not added
   */
  static Map<String, @Nullable Object> envelope(
      @Nullable Map<String, @Nullable Object> value,
      @Nullable Set<String> columns,
      Map<String, @Nullable Object> headers,
      String schemaName) {
    Map<String, @Nullable Object> added = new HashMap<>(headers);
    Map<String, @Nullable Object> row = null;
    if (value != null) {
      row = new LinkedHashMap<>(value);
      List<String> names =
          columns == null
              ? added(value.keySet())
              : value.keySet().stream()
                  .filter(name -> !columns.contains(name) && isAdded(name))
                  .toList();
      for (String name : names) {
        Object field = row.remove(name);
        // A stream is refused at its first row if its deletes would have no position.
        if (rewritesDeletes(value)) {
          added.put(name, field);
        }
      }
    }
    if (added.get(OP) == null) {
      throw new RefusedEventException(problem(value) + SETTINGS);
    }
    Map<String, @Nullable Object> envelope = new HashMap<>();
    Map<String, @Nullable Object> source = new HashMap<>();
    added.forEach(
        (name, field) ->
            (OF_ENVELOPE.contains(name) ? envelope : source)
                .put(name.substring((name.startsWith(SOURCE) ? SOURCE : PREFIX).length()), field));
    complete(source, schemaName);
    envelope.put("source", source);
    envelope.put("d".equals(envelope.get("op")) ? "before" : "after", row);
    return envelope;
  }

  private static String problem(@Nullable Map<String, @Nullable Object> value) {
    if (rewritesDeletes(value)) {
      return "The event is flattened, and has no field or header __op. ";
    }
    return value != null && value.containsKey(OP)
        ? "The event is flattened and has no field __deleted, so deletes are dropped or come as"
            + " tombstones without a position. "
        : "The event is not a Debezium envelope. For plain rows, give the sink input.format=json."
            + " A transformation that flattens events must keep their position and deletes. ";
  }

  private static void complete(Map<String, @Nullable Object> source, String schemaName) {
    if (source.containsKey("file") || source.containsKey("pos") || source.containsKey("gtid")) {
      source.putIfAbsent("connector", Event.MYSQL); // MariaDB's rows are ordered alike.
    } else if (source.get("sequence") != null || source.containsKey("lsn")) {
      source.putIfAbsent("connector", Event.POSTGRES);
    }
    Matcher name = SCHEMA_NAME.matcher(schemaName);
    if (name.matches()) {
      source.putIfAbsent("name", name.group(1));
      source.putIfAbsent(Event.hasBinlog(source.get("connector")) ? "db" : "schema", name.group(2));
      source.putIfAbsent("table", name.group(3));
    }
    for (String field : List.of("connector", "table")) {
      if (source.get(field) == null) {
        throw new RefusedEventException(
            "The event is flattened, and does not show its %s. %s"
                .formatted(field.equals("table") ? field : "position or connector", SETTINGS));
      }
    }
    source.computeIfPresent("table", (field, table) -> table.toString());
  }

  /** Reads an added header as any converter leaves it: parsed, as plain text, or as JSON. */
  static @Nullable Object header(@Nullable Object value) {
    Object parsed = value instanceof byte[] ? Json.text(value) : value;
    if (parsed instanceof String text && text.matches("(?s)[\"{].*|null|0|[1-9]\\d*")) {
      parsed = Json.value(text);
    }
    if (parsed instanceof Map<?, ?> withSchema) {
      parsed = withSchema.get("payload");
    }
    if (parsed instanceof Date) {
      return null; // Connect's default converter has mistaken a name or a GTID for that.
    }
    return parsed instanceof Byte || parsed instanceof Short
        ? (Object) ((Number) parsed).intValue()
        : parsed;
  }
}
