package io.cdcwriter.internal.codec.type;

import java.time.LocalDate;

/** The days that a server can print and compute with. It stores any other number unchecked. */
public record DateRange(LocalDate first, LocalDate last) {
  public static final DateRange DATE = new DateRange(LocalDate.EPOCH, LocalDate.ofEpochDay(0xFFFF));

  /** The first version with all of the ranges below. */
  public static final String WIDEST_VERSION = "26.9";

  public static final DateRange CLASSIC =
      new DateRange(LocalDate.of(1900, 1, 1), LocalDate.of(2299, 12, 31));
  public static final DateRange EXTENDED =
      new DateRange(LocalDate.of(0, 1, 1), LocalDate.of(9999, 12, 31));
}
