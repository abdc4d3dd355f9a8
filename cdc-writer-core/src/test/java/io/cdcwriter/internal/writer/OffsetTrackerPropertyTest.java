package io.cdcwriter.internal.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.Offsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class OffsetTrackerPropertyTest {
  private record Mark(int tracker, int position, Set<OffsetTracker.Ticket> waitsFor) {}

  @Property(seed = "3", tries = 500)
  void theSafeOffsetIsTheLatestMarkWhoseBatchesHaveAllSettled(
      @ForAll @Size(max = 60) List<@IntRange(max = 99) Integer> steps) {
    OffsetTracker ledger = new OffsetTracker();
    List<Offsets<Integer>> trackers = List.of(ledger.tracker(), ledger.tracker());
    List<OffsetTracker.Ticket> unsettled = new ArrayList<>();
    List<Mark> marks = new ArrayList<>();
    for (int step : steps) {
      if (step % 3 == 0) {
        unsettled.add(ledger.open());
      } else if (step % 3 == 1 && !unsettled.isEmpty()) {
        ledger.settle(unsettled.remove(step / 3 % unsettled.size()));
      } else {
        trackers.get(step % 2).mark(marks.size());
        marks.add(new Mark(step % 2, marks.size(), Set.copyOf(unsettled)));
      }
      for (int tracker = 0; tracker < 2; tracker++) {
        assertThat(trackers.get(tracker).safe()).isEqualTo(latestSafe(marks, tracker, unsettled));
      }
    }
  }

  private static Optional<Integer> latestSafe(
      List<Mark> marks, int tracker, List<OffsetTracker.Ticket> unsettled) {
    return marks.stream()
        .filter(mark -> mark.tracker == tracker && Collections.disjoint(mark.waitsFor, unsettled))
        .map(Mark::position)
        .max(Integer::compare);
  }
}
