package io.cdcwriter.harness;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.harness.Pipeline;
import java.time.Duration;

/** Our writer, used as the README says. */
class WriterPipeline implements Pipeline {
  private final CdcWriter cdc;
  private final TableWriter table;
  private final Offsets<Long> offsets;

  WriterPipeline(Target target) {
    this(target, ClickHouseCdc.builder().url(target.url()));
  }

  WriterPipeline(Target target, ClickHouseCdc.Builder builder) {
    cdc =
        builder
            .credentials(target.user(), target.password())
            .deadLetters(target.deadLetters())
            .batchRows(target.batchRows())
            // Batches then end where the schedule says, however busy the machine is.
            .linger(Duration.ofSeconds(10))
            .backoff(Duration.ofMillis(1), Duration.ofMillis(2))
            .compress(false)
            .build();
    try {
      table =
          target.key().isEmpty()
              ? cdc.table(target.table())
              : cdc.table(target.table(), options -> options.key(target.key()));
    } catch (RuntimeException e) {
      cdc.close();
      throw e;
    }
    offsets = cdc.offsets();
  }

  /** Returns a pipeline that writes through the proxy, and closes it. */
  static Pipeline behind(FaultProxy proxy, Target target, ClickHouseCdc.Builder builder) {
    try {
      return new WriterPipeline(target, builder.url(proxy.url())) {
        @Override
        public void close() {
          try (proxy) {
            super.close();
          }
        }
      };
    } catch (RuntimeException e) {
      proxy.close();
      throw e;
    }
  }

  @Override
  public void accept(long offset, Change change) {
    table.write(change);
    offsets.mark(offset);
  }

  @Override
  public void flush() {
    cdc.flush();
    if (losesVersions() || changesValues()) {
      throw new IllegalStateException("A change does not show as it was sent: " + table.findings());
    }
  }

  boolean losesVersions() {
    return table.findings().stream().anyMatch(found -> found.code() == Code.LOSING_VERSIONS);
  }

  boolean changesValues() {
    return cdc.stats().tables().values().stream().anyMatch(stats -> stats.changedValues() > 0);
  }

  @Override
  public long safeOffset() {
    return offsets.safe().orElse(0L);
  }

  @Override
  public void close() {
    cdc.close();
  }
}
