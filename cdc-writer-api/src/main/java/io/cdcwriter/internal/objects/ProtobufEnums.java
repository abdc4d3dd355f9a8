package io.cdcwriter.internal.objects;

import java.lang.reflect.InvocationTargetException;
import org.jspecify.annotations.Nullable;

/** Knows the two generated constants that do not mean their names. It needs no Protobuf classes. */
public final class ProtobufEnums {
  private ProtobufEnums() {}

  /** Returns null or {@link Unreadable} for those, and any other constant as it is. */
  public static @Nullable Object read(Enum<?> constant) {
    return switch (constant.name()) {
      case "NULL_VALUE" ->
          constant.getDeclaringClass().getName().endsWith(".protobuf.NullValue") ? null : constant;
      case "UNRECOGNIZED" ->
          hidesNumber(constant)
              ? new Unreadable(
                  constant,
                  "Protobuf's UNRECOGNIZED does not tell what was sent; send its number, or the whole message")
              : constant;
      default -> constant;
    };
  }

  private static boolean hidesNumber(Enum<?> constant) {
    try {
      constant.getDeclaringClass().getMethod("getNumber").invoke(constant);
      return false;
    } catch (ReflectiveOperationException e) {
      return e instanceof InvocationTargetException;
    }
  }
}
