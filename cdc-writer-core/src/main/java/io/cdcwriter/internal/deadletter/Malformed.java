package io.cdcwriter.internal.deadletter;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A text that is no letter. The message says why, and quotes no value. */
final class Malformed extends Exception {
  private static final long serialVersionUID = 1;

  Malformed(String reason) {
    super(reason, null, false, false);
  }

  static String text(@Nullable Object node, String what) throws Malformed {
    if (node instanceof String text) {
      return text;
    }
    throw new Malformed(what + " must be a JSON string");
  }

  static List<?> list(@Nullable Object node, String what) throws Malformed {
    if (node instanceof List<?> list) {
      return list;
    }
    throw new Malformed(what + " must be a JSON array");
  }

  static Map<?, ?> object(@Nullable Object node, String what) throws Malformed {
    if (node instanceof Map<?, ?> object) {
      return object;
    }
    throw new Malformed(what + " must be a JSON object");
  }
}
