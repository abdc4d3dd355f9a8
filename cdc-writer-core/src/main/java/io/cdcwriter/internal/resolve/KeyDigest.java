package io.cdcwriter.internal.resolve;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Names a key without its values. Each column has its own digest, so that a key which has lost a
 * column still finds its changes.
 *
 * @param parts a digest of the columns' names and types, then one of each value, or an empty text
 *     where that is unknown
 */
public record KeyDigest(List<String> parts) {
  /** Returns the indexes of the unknown parts. */
  List<Integer> unknown() {
    return IntStream.range(0, parts.size()).filter(i -> parts.get(i).isEmpty()).boxed().toList();
  }

  int knownColumns() {
    return parts.size() - 1 - unknown().size();
  }

  public KeyDigest without(List<Integer> unknown) {
    return new KeyDigest(
        IntStream.range(0, parts.size())
            .mapToObj(i -> unknown.contains(i) ? "" : parts.get(i))
            .toList());
  }
}
