package io.cdcwriter.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.harness.Harness;
import io.cdcwriter.testkit.harness.Shape;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class SchedulesTest {
  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // The harness limits each schedule.
  void theWriterKeepsItsPromises() {
    int schedules = Integer.getInteger("harness.schedules", 40);
    Harness.Summary summary =
        Harness.of(WriterPipeline::new)
            .shapes(Shape.values())
            .run(Long.getLong("harness.seed", 1), schedules);

    System.out.println(summary);
    assertThat(summary.schedules()).isEqualTo(schedules);
  }
}
