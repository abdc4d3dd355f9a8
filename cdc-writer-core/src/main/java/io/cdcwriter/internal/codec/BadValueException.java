package io.cdcwriter.internal.codec;

import io.cdcwriter.internal.objects.JavaBeans;
import io.cdcwriter.internal.objects.Unreadable;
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
    if (value instanceof Unreadable unreadable) {
      return new BadValueException(unreadable.reason());
    }
    Class<?> type = value.getClass();
    String name = value instanceof Fields ? "record or object" : type.getTypeName();
    return new BadValueException(
        "a " + name + " does not fit; send " + expected + JavaBeans.advice(type));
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
