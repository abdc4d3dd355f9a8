package io.cdcwriter.internal.transport;

/** A release of ClickHouse, as {@code version()} gives it. */
public record ServerVersion(int year, int month, String text) {
  static ServerVersion parse(String text) {
    String[] parts = text.split("\\.", 3);
    return new ServerVersion(Integer.parseInt(parts[0]), Integer.parseInt(parts[1]), text);
  }

  public boolean atLeast(int year, int month) {
    return this.year != year ? this.year > year : this.month >= month;
  }

  /** Whether an insert that comes just after a restart can miss the views of its table. */
  public boolean loadsViewsLate() {
    return !atLeast(25, 5);
  }

  @Override
  public String toString() {
    return text;
  }
}
