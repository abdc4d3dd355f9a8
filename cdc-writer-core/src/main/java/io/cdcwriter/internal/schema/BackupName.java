package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.TableName;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the name under which a migration keeps the table that it has replaced. */
public final class BackupName {
  private static final Pattern DATED = Pattern.compile("(?s)(.*)_before_\\d{8}(_\\d+)?");

  private BackupName() {}

  /** Returns the table whose backup would have this name, if it has that form. */
  public static Optional<TableName> original(TableName table) {
    Matcher dated = DATED.matcher(table.table());
    return dated.matches()
        ? Optional.of(new TableName(table.database(), dated.group(1)))
        : Optional.empty();
  }
}
