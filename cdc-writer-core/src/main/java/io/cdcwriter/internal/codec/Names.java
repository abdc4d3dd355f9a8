package io.cdcwriter.internal.codec;

import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** Names match exactly, or else ignoring case, or else as camelCase does snake_case. */
public final class Names {
  private Names() {}

  /** Returns the candidates that match. More than one means that the name is ambiguous. */
  public static List<String> match(String name, Collection<String> candidates) {
    if (candidates.contains(name)) {
      return List.of(name);
    }
    List<String> inAnyCase = candidates.stream().filter(name::equalsIgnoreCase).toList();
    return !inAnyCase.isEmpty()
        ? inAnyCase
        : candidates.stream().filter(other -> areRespelled(name, other)).toList();
  }

  /**
   * Whether they differ by more than case, but only by underscores where the other starts a word.
   * So {@code httpURL} is {@code http_url}, and {@code address2} is {@code address_2}. But {@code
   * nowHere} is not {@code no_where}, and {@code id} is not {@code _id}.
   */
  public static boolean areRespelled(String name, String other) {
    int i = 0;
    int j = 0;
    boolean differ = false;
    while (i < name.length() && j < other.length()) {
      if (name.regionMatches(true, i, other, j, 1)) {
        i++;
        j++;
      } else if (name.charAt(i) == '_' && startsWord(other, j) && !name.startsWith("_", i + 1)) {
        i++;
        differ = true;
      } else if (other.charAt(j) == '_' && startsWord(name, i) && !other.startsWith("_", j + 1)) {
        j++;
        differ = true;
      } else {
        return false;
      }
    }
    return differ && i == name.length() && j == other.length();
  }

  /**
   * Any capital may, since acronyms can adjoin. A name in capitals alone shows no words by them.
   */
  private static boolean startsWord(String name, int at) {
    if (at == 0 || !Character.isLetterOrDigit(name.charAt(at - 1))) {
      return false;
    }
    char first = name.charAt(at);
    return (Character.isUpperCase(first) && name.chars().anyMatch(Character::isLowerCase))
        || Character.isDigit(first) != Character.isDigit(name.charAt(at - 1));
  }

  /** Whether they differ, beyond case and underscores, in one letter or one swap at most. */
  public static boolean areAlike(String name, String other) {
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
