package io.cdcwriter.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Holds a scenario's medians against the library's goals. A goal whose figures are missing is left
 * out.
 */
final class Targets {
  static final List<String> HEADINGS = List.of("scenario", "figure", "measured", "target", "");

  private final String scenario;
  private final List<Result> results;
  private final List<List<String>> lines = new ArrayList<>();

  private Targets(String scenario, List<Result> results) {
    this.scenario = scenario;
    this.results = results;
  }

  static List<List<String>> of(String scenario, List<Result> results) {
    Targets targets = new Targets(scenario, results);
    targets.judge();
    return targets.lines;
  }

  private void judge() {
    switch (scenario) {
      case "rmt-10-distinct", "rmt-100-distinct" -> {
        ratio("map", fastest("-default"), 2);
        ratio("map", fastest("-tuned"), 1);
        ratio("typed", named("native"), 0.8);
      }
      case "rmt-10-hot", "rmt-100-hot" -> ratio("map", fastest("-default"), 3);
      case "null-10" -> {
        ratio("typed", fastest("-default", "-tuned"), 3);
        named("typed").ifPresent(this::allocation);
      }
      case "scale" -> {
        ratio("map-8-threads", named("map"), 0.75);
        ratio("map-100-tables", named("map"), 0.75);
        ratio("map-10x-rows", named("map"), 0.75);
        ratio("typed-8-threads", named("typed"), 0.75);
      }
      case "view" -> dryRun();
      default -> {}
    }
  }

  private void ratio(String contender, Optional<Result> other, double target) {
    Optional<Result> ours = named(contender);
    if (ours.isPresent() && other.isPresent()) {
      double ratio = ours.get().speed() / other.get().speed();
      add(
          contender + " over " + other.get().contender(),
          format("%.2fx", ratio),
          format("%.2fx", target),
          ratio >= target ? "met" : "MISSED");
    }
  }

  private void allocation(Result typed) {
    double bytes = typed.median(Metric.ALLOCATION);
    add("typed, allocated", format("%.1f B/row", bytes), "under 16", bytes < 16 ? "met" : "MISSED");
  }

  /** Any insert pays for running the view. What the library pays beyond that is its dry run. */
  private void dryRun() {
    Optional<Double> ours = viewNanos("map");
    Optional<Double> anyones = viewNanos("native");
    if (ours.isPresent() && anyones.isPresent()) {
      add("a view's cost to native", format("%.0f ns/row", anyones.get()), "", "");
      add("and beyond that, to map", format("%.0f ns/row", ours.get() - anyones.get()), "", "");
    }
  }

  private Optional<Double> viewNanos(String contender) {
    return named(contender + "-view")
        .flatMap(with -> named(contender).map(plain -> 1e9 / with.speed() - 1e9 / plain.speed()));
  }

  private Optional<Result> named(String contender) {
    return results.stream().filter(result -> result.contender().equals(contender)).findAny();
  }

  private Optional<Result> fastest(String... suffixes) {
    return results.stream()
        .filter(result -> Stream.of(suffixes).anyMatch(result.contender()::endsWith))
        .max(Comparator.comparingDouble(Result::speed));
  }

  private void add(String figure, String measured, String target, String verdict) {
    lines.add(List.of(scenario, figure, measured, target, verdict));
  }

  private static String format(String pattern, double value) {
    return String.format(Locale.ROOT, pattern, value);
  }
}
