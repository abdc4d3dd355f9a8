package io.cdcwriter.testkit.harness;

import static java.util.stream.Collectors.joining;

import io.cdcwriter.Change;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A change in the source's log, with what the model knows of it.
 *
 * @param ids the keys that it touches; empty for a truncate
 * @param row the row that it leaves, if any
 * @param readsBack whether it can be applied only with the stored row at hand
 */
record Event(Change change, Set<Integer> ids, @Nullable Row row, boolean bad, boolean readsBack) {
  boolean isTruncate() {
    return change.operation() == Change.Operation.TRUNCATE;
  }

  boolean touches(int id) {
    return isTruncate() || ids.contains(id);
  }

  /** Returns all that a change holds, whatever the order of its fields or their number classes. */
  static String describe(Change change) {
    Map<String, ? extends @Nullable Object> before = change.before();
    return change.operation().name().toLowerCase(Locale.ROOT)
        + (change.version() == null ? "" : " v" + change.version())
        + (before == null ? "" : " " + describe(before) + " ->")
        + (change.row().isEmpty() ? "" : " " + describe(change.row()));
  }

  private static String describe(Map<String, ? extends @Nullable Object> fields) {
    return fields.keySet().stream()
        .sorted()
        .map(name -> name + "=" + Row.quote(fields.get(name)))
        .collect(joining(", ", "{", "}"));
  }
}
