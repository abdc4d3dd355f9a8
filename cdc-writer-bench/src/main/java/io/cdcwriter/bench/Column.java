package io.cdcwriter.bench;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.function.Function;

/**
 * A column of the benchmark's tables.
 *
 * @param expression how the server makes its values, from a change's {@code number} and its row's
 *     {@code origin}
 */
record Column(String name, String type, Kind kind, String expression) {
  /** How Java holds a value. */
  enum Kind {
    LONG("long", Long::valueOf),
    INT("int", Integer::valueOf),
    DOUBLE("double", Double::valueOf),
    DECIMAL("java.math.BigDecimal", BigDecimal::new),
    INSTANT("java.time.Instant", Instant::parse),
    TEXT("String", text -> text);

    final String javaType;

    @SuppressWarnings("ImmutableEnumChecker") // The functions have no state.
    final Function<String, Object> parse;

    Kind(String javaType, Function<String, Object> parse) {
      this.javaType = javaType;
      this.parse = parse;
    }
  }

  /** A hash of anything that is NULL is NULL, which a sum would pass over. */
  String hashable() {
    return type.startsWith("Nullable") ? "ifNull(" + name + ", 'NULL')" : name;
  }
}
