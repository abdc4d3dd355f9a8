package io.cdcwriter.internal.codec.type;

import java.util.List;
import java.util.StringJoiner;

/** Spells the types that the codec makes up. */
public final class TypeText {
  /** Users' tables hold these names, so they must not change. */
  static final List<String> OR_NULL_NAMES = List.of("is_not_null", "value");

  private TypeText() {}

  /** An array, map or tuple cannot be Nullable, so it gets a flag, whose default means NULL. */
  public static String orNull(ColumnType type) {
    return type.isComposite()
        ? tuple(OR_NULL_NAMES, List.of(ColumnType.parse("Bool"), type))
        : "Nullable(" + type + ")";
  }

  public static String tuple(List<String> names, List<ColumnType> elements) {
    StringJoiner text = new StringJoiner(", ", "Tuple(", ")");
    for (int i = 0; i < elements.size(); i++) {
      text.add((names.isEmpty() ? "" : quote(names.get(i), '`') + " ") + elements.get(i));
    }
    return text.toString();
  }

  static String quote(String text, char quote) {
    return quote + text.replace("\\", "\\\\").replace(String.valueOf(quote), "\\" + quote) + quote;
  }
}
