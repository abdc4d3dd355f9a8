package io.cdcwriter.testkit.harness;

import java.util.List;

/**
 * One story to play against a pipeline. It ends with a flush.
 *
 * @param batchRows the batch size that the pipeline is asked to use
 */
public record Schedule(Shape shape, int batchRows, List<Step> steps) {
  public Schedule {
    steps = List.copyOf(steps);
  }

  Schedule withSteps(List<Step> steps) {
    return new Schedule(shape, batchRows, steps);
  }
}
