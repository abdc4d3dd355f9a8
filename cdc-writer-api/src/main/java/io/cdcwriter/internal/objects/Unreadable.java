package io.cdcwriter.internal.objects;

/**
 * Stands for an object whose value could not be read. No column takes it, so its row is bad unless
 * its field is excluded.
 */
public final class Unreadable {
  // Not a record, which a column would store as JSON.
  private final Object original;
  private final String reason;

  /** The reason must not quote the value. */
  public Unreadable(Object original, String reason) {
    this.original = original;
    this.reason = reason;
  }

  public Object original() {
    return original;
  }

  public String reason() {
    return reason;
  }

  @Override
  public String toString() {
    return "an unreadable " + original.getClass().getName();
  }
}
