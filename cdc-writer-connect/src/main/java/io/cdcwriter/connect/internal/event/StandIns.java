package io.cdcwriter.connect.internal.event;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Set;
import java.util.regex.Pattern;

/** Tells the defaults that Debezium may have declared in place of an expression. */
final class StandIns {
  /** For {@code now()}, in each of the modes for times. */
  private static final Set<Object> EPOCHS =
      Set.of(
          Instant.EPOCH,
          LocalDate.EPOCH,
          LocalDateTime.of(1970, 1, 1, 0, 0),
          "1970-01-01Z",
          "1970-01-01T00:00:00Z");

  /**
   * The empty text is for a function, and 0.0 for one of a decimal that is sent as text. An
   * expression without a quoted part is passed on as the server prints it.
   */
  private static final Pattern POSTGRES_TEXT =
      Pattern.compile(
          "(?s)|0\\.0+|(CURRENT_|SESSION_|SYSTEM_)?USER|CURRENT_(ROLE|CATALOG|SCHEMA)"
              + "|\\(.*\\)(::.+)?|\".+\\(.*\\)|\\s*CASE\\s.*\\sEND");

  private StandIns() {}

  /** MySQL's other expressions are declared as no default at all. */
  static boolean ofBinlog(Object value) {
    return EPOCHS.contains(value);
  }

  /** PostgreSQL's connector declares a zero of its own for a function of nearly any type. */
  static boolean ofPostgres(ConnectSchema field, Object value) {
    if (EPOCHS.contains(value)) {
      return true;
    }
    if (value instanceof String text) {
      return switch (field.name()) {
        case "io.debezium.data.Enum" -> false;
        case "io.debezium.data.Json" -> text.equals("{}");
        case "" -> POSTGRES_TEXT.matcher(text).matches();
        // The zero of a uuid, a time, an interval or bits has no other digit.
        default -> !text.matches("(?s).*[1-9a-f].*");
      };
    }
    return value instanceof BigDecimal decimal
        ? decimal.signum() == 0
        : value instanceof Number number
            ? number.doubleValue() == 0
            : value.equals(false) || value.equals(Duration.ZERO);
  }
}
