package io.cdcwriter.testkit.harness;

import java.util.ArrayList;
import java.util.List;

/** What happened in one trial, in the order in which it happened. Thread-safe. */
final class Story {
  private final List<String> lines = new ArrayList<>();

  synchronized void tell(String line) {
    lines.add(line);
  }

  @Override
  public synchronized String toString() {
    return String.join("\n", lines);
  }
}
