package io.cdcwriter.internal.bind;

import java.util.List;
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
}
