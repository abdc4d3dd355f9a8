package io.cdcwriter.testkit.harness;

import static net.jqwik.api.Arbitraries.frequency;
import static net.jqwik.api.Arbitraries.frequencyOf;
import static net.jqwik.api.Arbitraries.just;
import static net.jqwik.api.Combinators.combine;

import io.cdcwriter.testkit.harness.Step.Action;
import io.cdcwriter.testkit.harness.Step.Ddl;
import io.cdcwriter.testkit.harness.Step.Disruption;
import io.cdcwriter.testkit.harness.Step.Edit;
import io.cdcwriter.testkit.harness.Step.Flaw;
import io.cdcwriter.testkit.harness.Step.Mishap;
import io.cdcwriter.testkit.harness.Step.Moment;
import io.cdcwriter.testkit.harness.Step.Routing;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/** jqwik generators of change logs and faults. Few keys are used, so that changes collide. */
public final class Schedules {
  private static final int MAX_STEPS = 30;
  private static final List<Action> MISTAKES =
      List.of(Action.MISSPELT_FIELD, Action.SHORT_NOTE, Action.LOSING_VERSION);

  private Schedules() {}

  /**
   * Returns schedules over these shapes, or over those up to {@link Shape#WITH_VIEW} if none is
   * named. Naming a later one also brings the actions after {@link Action#MERGE}, and amounts that
   * would wrap.
   */
  public static Arbitrary<Schedule> over(Shape... shapes) {
    return schedules(shapes, edits -> listOf(step(edits)));
  }

  /** Returns schedules that also have {@link #replicaFaults()}, for {@link Harness#replicas}. */
  static Arbitrary<Schedule> onReplicas(Shape... shapes) {
    return schedules(shapes, Schedules::stepsOnReplicas);
  }

  private static Arbitrary<Schedule> schedules(
      Shape[] shapes, Function<Arbitrary<Edit>, Arbitrary<List<Step>>> stepsOf) {
    // A single patch pins its key's order, so some logs must have none for reordering to bite.
    Arbitrary<List<Step>> steps =
        frequencyOf(
            Tuple.of(1, stepsOf.apply(wholeRowEdits())), Tuple.of(3, stepsOf.apply(allEdits())));
    Shape[] chosen =
        shapes.length > 0
            ? shapes
            : EnumSet.range(Shape.VERSIONED, Shape.WITH_VIEW).toArray(Shape[]::new);
    // Without such a shape, each seed keeps the schedule that it has always had.
    boolean varies = Stream.of(chosen).anyMatch(shape -> shape.compareTo(Shape.WITH_VIEW) > 0);
    return combine(
            Arbitraries.of(chosen),
            Arbitraries.of(1000, 8, 5, 3, 1),
            varies ? steps.map(Schedules::vary) : steps)
        .as(Schedule::new);
  }

  /** Turns some crashes, merges, flushes and negative amounts into rarer steps. */
  private static List<Step> vary(List<Step> steps) {
    List<Step> varied = new ArrayList<>(steps);
    for (int i = 0; i < steps.size(); i += 2) {
      Step step = steps.get(i);
      if (step == Action.CRASH || step == Action.MERGE) {
        varied.set(i, Action.RELOAD);
      } else if (step == Action.FLUSH) {
        varied.set(i, MISTAKES.get(i / 2 % MISTAKES.size()));
      } else if (step instanceof Step.Write write && write.flaw() == Flaw.NEGATIVE_AMOUNT) {
        varied.set(
            i,
            new Step.Write(
                write.edit(),
                Flaw.LARGE_AMOUNT,
                write.id(),
                write.newId(),
                write.shelf(),
                write.note()));
      }
    }
    return varied;
  }

  /** Returns changes of every kind, of which about one in seven has a flaw. */
  public static Arbitrary<Step> writes() {
    return writes(allEdits());
  }

  /** Returns duplicates, reordering, mishaps, outside DDL, merges and crashes. */
  public static Arbitrary<Step> faults() {
    Arbitrary<Boolean> onInsert = frequency(Tuple.of(3, true), Tuple.of(1, false));
    return frequencyOf(
        Tuple.of(8, combine(Arbitraries.of(Mishap.class), onInsert).<Step>as(Step.Inject::new)),
        Tuple.of(3, Arbitraries.of(1, 2, 3, 6).<Step>map(Step.Repeat::new)),
        Tuple.of(4, Arbitraries.of(1, 2, 3, 6).<Step>map(Step.Overtake::new)),
        Tuple.of(
            2,
            combine(Arbitraries.of(Ddl.class), Arbitraries.of(Moment.class))
                .<Step>as(Step.Alter::new)),
        Tuple.of(1, just(Action.CRASH)),
        Tuple.of(1, just(Action.MERGE)));
  }

  /** Returns changes of routing, and disruptions. Kills take seconds, so they are rare. */
  private static Arbitrary<Step> replicaFaults() {
    Arbitrary<Disruption> disruptions =
        frequency(
            Tuple.of(90, Disruption.LAG),
            Tuple.of(40, Disruption.UNREACHABLE),
            Tuple.of(20, Disruption.READ_ONLY),
            Tuple.of(1, Disruption.KILL),
            Tuple.of(1, Disruption.KILL_COORDINATOR));
    return frequencyOf(
        Tuple.of(1, routes()),
        Tuple.of(
            2, combine(disruptions, Arbitraries.of(Moment.class)).<Step>as(Step.Disrupt::new)));
  }

  private static Arbitrary<Step> routes() {
    return Arbitraries.of(Routing.class).map(Step.Route::new);
  }

  private static Arbitrary<List<Step>> stepsOnReplicas(Arbitrary<Edit> edits) {
    // The flushes spread the changes over more inserts, for the faults to fall between.
    Arbitrary<Step> step =
        frequencyOf(
            Tuple.of(15, step(edits)),
            Tuple.of(4, replicaFaults()),
            Tuple.of(1, just(Action.FLUSH)));
    Step lag = new Step.Disrupt(Disruption.LAG, Moment.NOW);
    return combine(routes(), listOf(step))
        .as((route, rest) -> Stream.concat(Stream.of(route, lag), rest.stream()).toList());
  }

  private static Arbitrary<Step> step(Arbitrary<Edit> edits) {
    return frequencyOf(
        Tuple.of(13, writes(edits)), Tuple.of(6, faults()), Tuple.of(1, just(Action.FLUSH)));
  }

  private static Arbitrary<List<Step>> listOf(Arbitrary<Step> step) {
    return step.list()
        .ofMinSize(4)
        .ofMaxSize(MAX_STEPS)
        .withSizeDistribution(RandomDistribution.uniform());
  }

  private static Arbitrary<Step> writes(Arbitrary<Edit> edits) {
    Arbitrary<Flaw> flaws = frequencyOf(Tuple.of(5, just(Flaw.NONE)), Tuple.of(1, flaws()));
    Arbitrary<Optional<String>> notes =
        Arbitraries.of("a", "b", "", "it's\t\\N\n", "żółć 😀").optional(0.7);
    return combine(
            edits,
            flaws,
            Arbitraries.of(1, 2, 3),
            Arbitraries.of(1, 2, 3, 4, 5),
            Arbitraries.of(0, 1, 2),
            notes)
        .as(
            (edit, flaw, id, newId, shelf, note) ->
                new Step.Write(edit, flaw, id, newId, shelf, note.orElse(null)));
  }

  private static Arbitrary<Flaw> flaws() {
    return frequencyOf(
        Tuple.of(2, Arbitraries.of(EnumSet.range(Flaw.NONE, Flaw.NO_ROW).toArray(Flaw[]::new))),
        Tuple.of(1, just(Flaw.NEGATIVE_AMOUNT)));
  }

  private static Arbitrary<Edit> wholeRowEdits() {
    return frequency(
        Tuple.of(3, Edit.UPSERT),
        Tuple.of(6, Edit.UPDATE),
        Tuple.of(3, Edit.MOVE),
        Tuple.of(3, Edit.DELETE),
        Tuple.of(1, Edit.TRUNCATE));
  }

  private static Arbitrary<Edit> allEdits() {
    Arbitrary<Edit> partial =
        Arbitraries.of(
            Edit.MOVE_BY_KEY,
            Edit.MOVE_BY_PATCH,
            Edit.MOVE_IN_TWO,
            Edit.PATCH_AMOUNT,
            Edit.PATCH_SHELF_AND_NOTE,
            Edit.DELETE_BY_KEY);
    return frequencyOf(Tuple.of(2, wholeRowEdits()), Tuple.of(3, partial));
  }
}
