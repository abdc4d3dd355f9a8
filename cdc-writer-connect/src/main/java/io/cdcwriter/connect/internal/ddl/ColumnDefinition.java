package io.cdcwriter.connect.internal.ddl;

import io.cdcwriter.connect.internal.ddl.DdlChange.AddColumn;
import io.cdcwriter.connect.internal.ddl.DdlChange.OldRows;
import io.cdcwriter.connect.internal.ddl.DdlChange.Table;
import java.util.regex.Pattern;

/** Tells from a column's type and attributes what the rows that existed hold in it. */
final class ColumnDefinition {
  /** A text that needs no unescaping, which Debezium leaves undone in defaults and labels. */
  private static final String TEXT = "'[^'\\\\]*'|\"[^\"\\\\]*\"";

  private static final Pattern LITERAL =
      Pattern.compile(TEXT + "|[\\d.]+(E[-+]?\\d+)?|TRUE|FALSE|B'[01]+'");

  /** The other types, such as JSON, BINARY and the shapes, are filled in ways of their own. */
  private static final Pattern HAS_ZERO =
      Pattern.compile(
          ".*INT(EGER|\\d)?|DEC(IMAL)?|NUMERIC|FIXED|FLOAT\\d?|DOUBLE|REAL|BOOL(EAN)?|BIT|YEAR"
              + "|.*CHAR(ACTER)?|NATIONAL|.*TEXT|VARBINARY|.*BLOB|SET|DATE|DATETIME|TIME");

  private ColumnDefinition() {}

  static boolean isComputed(Words definition) {
    return attributes(definition).has("AS");
  }

  static AddColumn added(Table table, String column, Words definition) {
    Words attributes = attributes(definition);
    String type = Words.upper(definition.next());
    String label = null;
    if (type.equals("ENUM")) {
      String first = definition.skip().next();
      // The server drops a label's trailing spaces.
      label = first.matches(TEXT) ? first.substring(1, first.length() - 1).stripTrailing() : null;
    }
    boolean hasZero =
        label != null || (HAS_ZERO.matcher(type).matches() && !type.endsWith("POINT"));
    return new AddColumn(table, column, oldRows(attributes, type, hasZero), label);
  }

  private static OldRows oldRows(Words attributes, String type, boolean hasZero) {
    if (attributes.has("AS", "AUTO_INCREMENT", "SERIAL")) {
      return OldRows.UNKNOWN;
    }
    if (attributes.has("DEFAULT NULL")) {
      return OldRows.NULL;
    }
    if (attributes.find("DEFAULT")) {
      attributes.accept("-", "+");
      boolean literal = LITERAL.matcher(Words.upper(attributes.next())).matches();
      // Texts that follow each other are joined.
      boolean goesOn = attributes.peek().startsWith("'") || attributes.peek().startsWith("\"");
      return literal && !goesOn ? OldRows.DEFAULT : OldRows.UNKNOWN;
    }
    if (attributes.has("NOT NULL", "PRIMARY KEY")) {
      return hasZero ? OldRows.ZERO : OldRows.UNKNOWN;
    }
    // A server setting decides whether a bare TIMESTAMP takes the current time.
    return type.equals("TIMESTAMP") && !attributes.has("NULL") ? OldRows.UNKNOWN : OldRows.NULL;
  }

  private static Words attributes(Words definition) {
    return definition.outline("REFERENCES", "AFTER", "PARTITION");
  }
}
