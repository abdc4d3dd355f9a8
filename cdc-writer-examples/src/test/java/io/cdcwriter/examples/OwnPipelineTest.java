package io.cdcwriter.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.harness.Harness;
import io.cdcwriter.testkit.harness.Pipeline;
import io.cdcwriter.testkit.harness.Shape;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** How to test a pipeline of your own. Copy this, and put your consumer in place of ours. */
class OwnPipelineTest {
  @Test
  void theConsumerLosesNothing() {
    Harness.Summary summary = Harness.of(StockConsumer::new).run(1, 25);

    assertThat(summary.restarts()).isPositive();
  }

  /** A common slip: one line too early, the mark covers a change that is not yet written. */
  @Test
  void aConsumerThatMarksBeforeItWritesIsCaught() {
    Pipeline.Factory hasty =
        target ->
            new StockConsumer(target) {
              @Override
              public void accept(long offset, Change change) {
                offsets.mark(offset);
                stock.write(change);
              }
            };
    Harness harness = Harness.of(hasty).shapes(Shape.APPEND_ONLY).shrinkFor(Duration.ofSeconds(3));

    assertThatThrownBy(() -> harness.run(1, 200))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("; the safe offset is");
  }

  private static class StockConsumer implements Pipeline {
    final CdcWriter cdc;
    final TableWriter stock;
    final Offsets<Long> offsets;

    StockConsumer(Target target) {
      cdc =
          ClickHouseCdc.builder()
              .url(target.url())
              .credentials(target.user(), target.password())
              .deadLetters(target.deadLetters())
              .batchRows(target.batchRows())
              .backoff(Duration.ofMillis(1), Duration.ofMillis(2))
              .build();
      try {
        stock = cdc.table(target.table(), table -> table.key(target.key()));
      } catch (RuntimeException e) {
        cdc.close();
        throw e;
      }
      offsets = cdc.offsets();
    }

    @Override
    public void accept(long offset, Change change) {
      stock.write(change);
      offsets.mark(offset);
    }

    @Override
    public void flush() {
      cdc.flush();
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
}
