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

  double speed() {
    return median(Metric.ROWS_PER_SECOND);
  }
}
