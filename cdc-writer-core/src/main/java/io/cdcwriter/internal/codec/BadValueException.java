package io.cdcwriter.internal.codec;

import org.jspecify.annotations.Nullable;

/** A value that a column cannot hold. The message gives the cause and never the value. */
public final class BadValueException extends Exception {
  private static final long serialVersionUID = 1;

  public BadValueException(String message) {
    super(message, null, false, false);
  }

  public static BadValueException wrongClass(@Nullable Object value, String expected) {
    if (value == null) {
      return new BadValueException(
          "NULL does not fit a type that is not Nullable; make it Nullable or send a value");
    }
    return new BadValueException(
        "a " + value.getClass().getTypeName() + " does not fit; send " + expected);
  }

  /** Names only the failure's class, because its message may quote the value. */
  public static BadValueException failed(String action, Exception failure) {
    return new BadValueException(action + " threw " + failure.getClass().getName());
  }

  /** Says in which part of a larger value the fault lies. */
  public BadValueException within(String part) {
    return new BadValueException(part + ": " + getMessage());
  }
}
