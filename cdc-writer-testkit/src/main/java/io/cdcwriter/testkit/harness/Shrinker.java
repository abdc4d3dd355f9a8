package io.cdcwriter.testkit.harness;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Cuts steps out of a failing schedule, in ever smaller runs. jqwik's shrinking would also try
 * every smaller value in every step, which is too slow against a real server.
 */
final class Shrinker {
  private Shrinker() {}

  /** Offers smaller and smaller schedules; the last that still fails is the smallest found. */
  static void shrink(Schedule failing, Predicate<Schedule> stillFails) {
    List<Step> steps = failing.steps();
    int run = Math.max(1, steps.size() / 2);
    while (run > 0) {
      int before = steps.size();
      for (int end = steps.size(); end > 0; end -= run) {
        List<Step> fewer = new ArrayList<>(steps);
        fewer.subList(Math.max(0, end - run), end).clear();
        if (stillFails.test(failing.withSteps(fewer))) {
          steps = fewer;
        }
      }
      if (run > 1 || steps.size() == before) {
        run /= 2;
      }
    }
  }
}
