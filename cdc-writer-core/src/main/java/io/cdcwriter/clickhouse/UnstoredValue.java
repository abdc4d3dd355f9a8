package io.cdcwriter.clickhouse;

import java.util.Objects;

/**
 * Stands in a dead letter for an object that the store could only describe, such as one of a class
 * that no column accepts. No column accepts this either, so a replay is refused again until the
 * value is replaced.
 *
 * <p>It also stands for a {@code java.sql.Date} or {@code Time} that was refused as ambiguous, an
 * IPv6 address that is scoped by an interface's name, and the part of a value that contains itself
 * or lies more than 100 levels deep.
 */
public final class UnstoredValue {
  // Not a record, which a column would store as JSON.
  private final String className;
  private final String text;

  public UnstoredValue(String className, String text) {
    this.className = Objects.requireNonNull(className, "className");
    this.text = Objects.requireNonNull(text, "text");
  }

  public String className() {
    return className;
  }

  /** Returns what the object printed as; empty if it could not be printed. */
  public String text() {
    return text;
  }

  /** Names only the class, so it is safe to log. */
  @Override
  public String toString() {
    return "an unstored " + className;
  }
}
