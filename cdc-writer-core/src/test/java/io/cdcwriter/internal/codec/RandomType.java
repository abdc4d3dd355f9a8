package io.cdcwriter.internal.codec;

import java.util.Random;
import java.util.function.Supplier;

/** A made-up type of any kind, for tests in other packages. */
public record RandomType(String text, Supplier<Value> values) {
  /** A value in one of its spellings, and the server's one way of printing it. */
  public record Value(Object given, String printed) {}

  public static RandomType of(Random random) {
    Samples.TypeSampler type = new NestedSamples(random).any(random.nextInt(3));
    return new RandomType(
        type.text(),
        () -> {
          Samples.Sample sample = type.samples().get();
          return new Value(sample.value(), sample.literal());
        });
  }
}
