package io.cdcwriter.connect;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** The lines at which a test cuts a capture. Each cut costs a writer's start, so CI takes a few. */
final class Cuts {
  private static final int SEED = Integer.getInteger("harness.seed", 1);

  private Cuts() {}

  /** Returns 0, some lines in order, and the size. {@code harness.schedules} asks for more. */
  static List<Integer> of(String capture, int size, int usual) {
    List<Integer> lines = new ArrayList<>(IntStream.range(1, size).boxed().toList());
    Collections.shuffle(lines, new Random((long) SEED * capture.hashCode()));
    int count = Math.min(lines.size(), Integer.getInteger("harness.schedules", usual));
    List<Integer> cuts = new ArrayList<>(lines.subList(0, count));
    cuts.addAll(List.of(0, size));
    Collections.sort(cuts);
    return cuts;
  }
}
