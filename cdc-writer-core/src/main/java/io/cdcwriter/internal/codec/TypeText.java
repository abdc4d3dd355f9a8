package io.cdcwriter.internal.codec;

import java.util.List;
import java.util.StringJoiner;

/** Spells the types that the codec makes up. */
final class TypeText {
  private TypeText() {}

  static String tuple(List<String> names, List<ColumnType> elements) {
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
