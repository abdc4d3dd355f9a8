package io.cdcwriter.internal.bind;

import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Names match exactly, or else ignoring case. */
public final class Names {
  private Names() {}

  /** Returns the candidates that match. More than one means that the name is ambiguous. */
  public static List<String> match(String name, Set<String> candidates) {
    return candidates.contains(name)
        ? List.of(name)
        : candidates.stream().filter(name::equalsIgnoreCase).toList();
  }

  /** Whether they differ, beyond case and underscores, in one letter or one swap at most. */
  static boolean areAlike(String name, String other) {
    String a = letters(name);
    String b = letters(other);
    int shorter = Math.min(a.length(), b.length());
    int head = 0;
    while (head < shorter && a.charAt(head) == b.charAt(head)) {
      head++;
    }
    int tail = 0;
    while (head + tail < shorter
        && a.charAt(a.length() - 1 - tail) == b.charAt(b.length() - 1 - tail)) {
      tail++;
    }
    String ours = a.substring(head, a.length() - tail);
    String theirs = b.substring(head, b.length() - tail);
    if (ours.isEmpty() && theirs.isEmpty()) {
      return true;
    }
    // Any two short names are a letter apart.
    return shorter > 2
        && (Math.max(ours.length(), theirs.length()) == 1
            || (ours.length() == 2 && theirs.contentEquals(new StringBuilder(ours).reverse())));
  }

  private static String letters(String name) {
    return name.replace("_", "").toLowerCase(Locale.ROOT);
  }
}
