package io.cdcwriter.connect.internal.ddl;

import io.cdcwriter.connect.internal.ddl.DdlChange.AddColumn;
import io.cdcwriter.connect.internal.ddl.DdlChange.OldRows;
import io.cdcwriter.connect.internal.ddl.DdlChange.Table;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells from a column's type and attributes what the rows that existed hold in it. */
final class ColumnDefinition {
  /** A text that needs no unescaping, which Debezium leaves undone in defaults and labels. */
  private static final String PLAIN = "('[^'\\\\]*'|\"[^\"\\\\]*\")";

  /** The server drops the trailing spaces of a CHAR and of a label. */
  private static final String TRIMMED = PLAIN + "(?<! ['\"])";

  private static final String WHOLE = "|0|-?[1-9]\\d*";

  /**
   * The types that have a zero, each with the defaults that Debezium declares as the server stores
   * them. It does not for {@code VARCHAR DEFAULT 007}, and reads a TIMESTAMP's in its own zone.
   */
  private enum Kind {
    NUMBER(
        "(TINY|SMALL|MEDIUM|BIG)?INT\\d?|INTEGER|DEC|DECIMAL|NUMERIC|FIXED|FLOAT\\d?|DOUBLE|REAL|BOOL|BOOLEAN",
        "['\"]?-?[\\d.]+(E[-+]?\\d+)?['\"]?|TRUE|FALSE"),
    BIT("BIT", "B'[01]+'|0|1|TRUE|FALSE"),
    CHAR("N?CHAR|CHARACTER|NATIONAL", TRIMMED + WHOLE),
    TEXT("N?VARCHAR|\\w*TEXT|VARBINARY|\\w*BLOB", PLAIN + WHOLE),
    LABEL("ENUM|SET", TRIMMED),
    YEAR("YEAR", "'?[12]\\d{3}'?"),
    DATE("DATE", "'\\d{4}-(?!00)\\d\\d-(?!00)\\d\\d'"),
    DATETIME("DATETIME", "'\\d{4}-(?!00)\\d\\d-(?!00)\\d\\d( \\d\\d:\\d\\d:\\d\\d(\\.\\d+)?)?'"),
    TIME("TIME", "'\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?'");

    final String types;
    final String defaults;

    Kind(String types, String defaults) {
      this.types = types;
      this.defaults = defaults;
    }
  }

  private final Words attributes;
  private final String type;
  private final @Nullable Kind kind;

  /** What the parentheses after the type hold: its labels, or its length and scale. */
  private final List<String> parameters;

  private ColumnDefinition(Words definition) {
    attributes = attributes(definition);
    String name = Words.upper(definition.next());
    type = name;
    kind = Stream.of(Kind.values()).filter(k -> name.matches(k.types)).findFirst().orElse(null);
    parameters =
        definition.peek().equals("(")
            ? definition.skip().split().stream().map(Words::peek).toList()
            : List.of();
  }

  static boolean isComputed(Words definition) {
    return attributes(definition).has("AS");
  }

  static AddColumn added(Table table, String column, Words definition) {
    ColumnDefinition added = new ColumnDefinition(definition);
    return new AddColumn(table, column, added.oldRows(), added.firstLabel());
  }

  private static Words attributes(Words definition) {
    return definition.outline("REFERENCES", "AFTER", "PARTITION");
  }

  private @Nullable String firstLabel() {
    String first = type.equals("ENUM") && !parameters.isEmpty() ? parameters.get(0) : "";
    return first.matches(TRIMMED) ? first.substring(1, first.length() - 1) : null;
  }

  private OldRows oldRows() {
    if (attributes.has("AS", "AUTO_INCREMENT", "SERIAL")) {
      return OldRows.UNKNOWN;
    }
    if (attributes.has("DEFAULT NULL")) {
      return OldRows.NULL;
    }
    if (attributes.find("DEFAULT")) {
      String value = (attributes.accept("-") ? "-" : "") + attributes.next();
      // Texts that follow each other are joined.
      boolean goesOn = attributes.peek().startsWith("'") || attributes.peek().startsWith("\"");
      return !goesOn && isStoredAsWritten(value) ? OldRows.DEFAULT : OldRows.UNKNOWN;
    }
    if (attributes.has("NOT NULL", "PRIMARY KEY")) {
      boolean hasZero = type.equals("ENUM") ? firstLabel() != null : kind != null;
      return hasZero ? OldRows.ZERO : OldRows.UNKNOWN;
    }
    // A server setting decides whether a bare TIMESTAMP takes the current time.
    return type.equals("TIMESTAMP") && !attributes.has("NULL") ? OldRows.UNKNOWN : OldRows.NULL;
  }

  private boolean isStoredAsWritten(String value) {
    if (kind == null || !Words.upper(value).matches(kind.defaults)) {
      return false;
    }
    return switch (kind) {
      case LABEL -> parameters.contains(value) || value.equals("''");
      // One server cuts surplus digits, and the other rounds them.
      case DATETIME, TIME ->
          value.matches(
              "[^.]*(\\.\\d{0," + (parameters.isEmpty() ? 0 : parameters.get(0)) + "}0*')?");
      default -> true;
    };
  }
}
