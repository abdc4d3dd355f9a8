package io.cdcwriter.bench;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** One contender's figures in one scenario, round by round. */
record Result(String contender, Map<Metric, List<Double>> samples) {
  Result(String contender) {
    this(contender, new EnumMap<>(Metric.class));
  }

  void add(Metric metric, double value) {
    samples.computeIfAbsent(metric, m -> new ArrayList<>()).add(value);
  }

  List<Double> of(Metric metric) {
    return samples.getOrDefault(metric, List.of());
  }

  double median(Metric metric) {
    List<Double> sorted = of(metric).stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  /** Adds each round's ratios to the other's figures of the same round, which cancels drift. */
  void compareWith(Result baseline) {
    addRatios(Metric.SPEED_RATIO, Metric.ROWS_PER_SECOND, baseline);
    addRatios(Metric.CPU_RATIO, Metric.CPU, baseline);
  }

  private void addRatios(Metric ratio, Metric metric, Result baseline) {
    for (int round = 0; round < of(metric).size(); round++) {
      add(ratio, of(metric).get(round) / baseline.of(metric).get(round));
    }
  }
}
