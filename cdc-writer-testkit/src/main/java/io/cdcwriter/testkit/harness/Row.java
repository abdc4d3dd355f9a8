package io.cdcwriter.testkit.harness;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A row of the source. */
record Row(int id, int shelf, int amount, @Nullable String note) {
  static final String KEY = "id";

  /** The key of a row that a pipeline may store or refuse. */
  static final int SPARE_ID = -1;

  Map<String, @Nullable Object> fields() {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    fields.put(KEY, id);
    fields.put("shelf", shelf);
    fields.put("amount", amount);
    fields.put("note", note);
    return fields;
  }

  Map<String, @Nullable Object> key() {
    Map<String, @Nullable Object> key = new LinkedHashMap<>();
    key.put(KEY, id);
    return key;
  }

  /** Returns the row as the server prints it in the Values format. */
  String literal() {
    return "(" + id + "," + shelf + "," + amount + "," + quote(note) + ")";
  }

  static String quote(@Nullable Object value) {
    if (value instanceof String text) {
      String escaped = text.replace("\\", "\\\\").replace("'", "\\'");
      return "'" + escaped.replace("\t", "\\t").replace("\n", "\\n") + "'";
    }
    return value == null ? "NULL" : value.toString();
  }
}
