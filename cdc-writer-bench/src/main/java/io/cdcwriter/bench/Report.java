package io.cdcwriter.bench;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Prints Markdown tables that also read well on a terminal. */
record Report(PrintWriter out) {
  void results(String title, List<Result> results) {
    Set<Metric> metrics = results.get(0).samples().keySet();
    List<String> headings = new ArrayList<>(List.of("contender"));
    metrics.forEach(metric -> headings.add(metric.heading));
    List<List<String>> lines = new ArrayList<>();
    for (Result result : results) {
      List<String> line = new ArrayList<>(List.of(result.contender()));
      metrics.forEach(metric -> line.add(cell(result, metric)));
      lines.add(line);
    }
    table(title, headings, lines);
  }

  private static String cell(Result result, Metric metric) {
    List<Double> samples = result.of(metric);
    double median = result.median(metric);
    if (!Double.isFinite(median)) {
      // A small sample can take less CPU time than one tick of its clock.
      return "too small";
    }
    String figure = String.format(Locale.ROOT, median < 10 ? "%.2f" : "%,.0f", median);
    if (!metric.showsSpread || samples.size() == 1) {
      return figure;
    }
    double below = 100 * (1 - Collections.min(samples) / median);
    double above = 100 * (Collections.max(samples) / median - 1);
    return String.format(Locale.ROOT, "%s (-%.0f%% +%.0f%%)", figure, below, above);
  }

  private void table(String title, List<String> headings, List<List<String>> lines) {
    List<List<String>> all = new ArrayList<>(List.of(headings));
    all.add(Collections.nCopies(headings.size(), "---"));
    all.addAll(lines);
    out.printf("%n### %s%n%n", title);
    for (List<String> line : all) {
      for (int column = 0; column < line.size(); column++) {
        out.printf(
            "| %s ", line.get(column) + " ".repeat(width(all, column) - line.get(column).length()));
      }
      out.println("|");
    }
  }

  private static int width(List<List<String>> lines, int column) {
    return lines.stream().mapToInt(line -> line.get(column).length()).max().orElse(0);
  }
}
