package io.cdcwriter.connect.internal.ddl;

import java.util.List;

/** Parses statements, and never executes them. */
public final class DdlParser {
  private DdlParser() {}

  /**
   * Returns the changes in an order in which they can be applied one by one.
   *
   * @param database the one that the statement's session had chosen
   * @throws IllegalArgumentException it may concern a table, and cannot be parsed
   */
  public static List<DdlChange> parse(String connector, String database, String statement) {
    throw new UnsupportedOperationException();
  }
}
