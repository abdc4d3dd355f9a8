package io.cdcwriter;

import java.math.BigInteger;

/**
 * An unsigned 128-bit position in the source's log. It orders the changes to one key, and must be
 * the same when the source is replayed.
 *
 * @param high the upper 64 bits, unsigned
 * @param low the lower 64 bits, unsigned
 */
public record Version(long high, long low) implements Comparable<Version> {
  /**
   * Returns the version with this value.
   *
   * @throws IllegalArgumentException the value is negative
   */
  public static Version of(long value) {
    if (value < 0) {
      throw new IllegalArgumentException("A version cannot be negative: " + value);
    }
    return new Version(0, value);
  }

  /**
   * Returns the version with this value.
   *
   * @throws IllegalArgumentException the value is negative or needs more than 128 bits
   */
  public static Version of(BigInteger value) {
    if (value.signum() < 0 || value.bitLength() > 128) {
      throw new IllegalArgumentException("A version is an unsigned 128-bit number: " + value);
    }
    return new Version(value.shiftRight(64).longValue(), value.longValue());
  }

  public BigInteger toBigInteger() {
    return unsigned(high).shiftLeft(64).or(unsigned(low));
  }

  private static BigInteger unsigned(long bits) {
    BigInteger rest = BigInteger.valueOf(bits & Long.MAX_VALUE);
    return bits < 0 ? rest.setBit(63) : rest;
  }

  @Override
  public int compareTo(Version other) {
    int order = Long.compareUnsigned(high, other.high);
    return order != 0 ? order : Long.compareUnsigned(low, other.low);
  }

  @Override
  public String toString() {
    return toBigInteger().toString();
  }
}
