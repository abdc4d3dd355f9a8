package io.cdcwriter.testkit.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.harness.Step.Edit;
import io.cdcwriter.testkit.harness.Step.Flaw;
import java.io.IOException;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class HarnessTest {
  private static final Step GOOD = new Step.Write(Edit.UPSERT, Flaw.NONE, 1, 1, 2, "it's");
  private static final Step BAD = new Step.Write(Edit.UPSERT, Flaw.OUT_OF_RANGE, 1, 1, 2, null);

  /** Pipelines that store nothing. */
  private enum Habit {
    DROPS,
    REFUSES,
    THROWS,
    NEVER_COMMITS,
    COMMITS_AHEAD
  }

  @Test
  void aSeedAlwaysGivesTheSameSchedule() {
    assertThat(harness(Habit.DROPS).generate(7))
        .isEqualTo(harness(Habit.DROPS).generate(7))
        .isNotEqualTo(harness(Habit.DROPS).generate(8));
  }

  @Test
  void seedsKeepTheirSchedulesFromReleaseToRelease() {
    List<Schedule> schedules =
        LongStream.rangeClosed(1, 200).mapToObj(harness(Habit.DROPS)::generate).toList();
    assertThat(schedules.toString().hashCode()).isEqualTo(-2109441600);
  }

  @Test
  void aFailureIsShrunkToAShortStoryWithItsSeed() {
    assertThatThrownBy(() -> harness(Habit.DROPS).shapes(Shape.APPEND_ONLY).run(3, 10))
        .hasMessageStartingWith("Seed 3 fails")
        .hasMessageContaining("#1 upsert")
        .hasMessageNotContaining("#2");
  }

  @Test
  void aLostRowIsMissedInTheTableAndInTheView() {
    assertThatThrownBy(() -> check(Habit.DROPS, GOOD))
        .hasMessageContaining("the table lacks (1,2,101,'it\\'s')")
        .hasMessageContaining("the view lacks (1,101)");
  }

  @Test
  void aLostRowIsMissedOnEveryReplica() {
    Harness harness = harness(Habit.DROPS).replicas(ClickHouseCluster.shared());
    assertThatThrownBy(() -> harness.check(new Schedule(Shape.WITH_VIEW, 1, List.of(GOOD))))
        .hasMessageContainingAll(
            "the table at r0 lacks (1,2,101,",
            "the table at r1 lacks (1,2,101,",
            "the view at r0 lacks (1,101)",
            "the view at r1 lacks (1,101)");
  }

  @Test
  void aBadRowMustBeADeadLetterAndAGoodOneMustNot() {
    assertThat(check(Habit.REFUSES, BAD).deadLetters()).isOne();
    assertThatThrownBy(() -> check(Habit.DROPS, BAD))
        .hasMessageContaining(
            "no dead letter holds upsert {amount=101, id=1, note=NULL, shelf=256}");
    assertThatThrownBy(() -> check(Habit.REFUSES, GOOD))
        .hasMessageContaining("a dead letter wrongly holds upsert {amount=101");
  }

  @Test
  void aStopNeedsAReason() {
    assertThatThrownBy(() -> check(Habit.THROWS, GOOD))
        .hasMessageContaining("stopped though it could have gone on")
        .hasRootCauseMessage("Out of order");
  }

  @Test
  void theSafeOffsetMustReachTheEndAndNoFurther() {
    assertThatThrownBy(() -> check(Habit.NEVER_COMMITS, GOOD))
        .hasMessageContaining("the safe offset is 0, not 1");
    assertThatThrownBy(() -> check(Habit.COMMITS_AHEAD, GOOD))
        .hasMessageContaining("the safe offset 2 was never delivered");
  }

  private static Harness.Summary check(Habit habit, Step step) {
    return harness(habit).check(new Schedule(Shape.WITH_VIEW, 1, List.of(step)));
  }

  private static Harness harness(Habit habit) {
    return Harness.of(
        target ->
            new Pipeline() {
              private long last;

              @Override
              public void accept(long offset, Change change) throws IOException {
                last = offset;
                if (habit == Habit.THROWS) {
                  throw new IOException("Out of order");
                }
                if (habit == Habit.REFUSES) {
                  target.deadLetters().store(List.of(new DeadLetter(target.table(), change, "no")));
                }
              }

              @Override
              public void flush() {}

              @Override
              public long safeOffset() {
                return switch (habit) {
                  case NEVER_COMMITS -> 0;
                  case COMMITS_AHEAD -> last + 1;
                  default -> last;
                };
              }

              @Override
              public void close() {}
            });
  }
}
