package io.cdcwriter.clickhouse;

import io.cdcwriter.CdcWriter;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** A writer's clock that runs as usual, and that a test can move forward. */
public final class SkippingClock {
  private final AtomicLong skipped = new AtomicLong();

  public CdcWriter build(ClickHouseCdc.Builder builder) {
    return builder.build(() -> System.nanoTime() + skipped.get());
  }

  public void skip(Duration time) {
    skipped.addAndGet(time.toNanos());
  }
}
