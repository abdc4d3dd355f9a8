package io.cdcwriter.internal.buffer;

import io.cdcwriter.Version;
import java.util.List;

/**
 * The positions between which some changes of one stream lie.
 *
 * @param stream a hash of its name
 */
public record Span(long stream, Version first, Version last) {

  /**
   * Some changes of one stream.
   *
   * @param rising whether no position is below the one before it
   */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  public record Listed(Span span, boolean rising, long[] hashes) {}

  public static List<Span> of(List<Listed> changes) {
    return changes.stream().map(Listed::span).toList();
  }
}
