package io.cdcwriter.testkit.harness;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.testkit.harness.Step.Action;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;

/** A schedule worked out: what the source delivers, in which order, and what happens in between. */
final class Script {
  /** A step that follows this many deliveries. */
  record Cue(int delivered, Step step) {}

  final Shape shape;
  final Source source;

  /** The stream as the pipeline sees it. An event's offset is its index plus one. */
  final List<Event> deliveries = new ArrayList<>();

  final List<Cue> cues = new ArrayList<>();

  Script(Schedule schedule) {
    shape = schedule.shape();
    source = new Source(shape);
    // The whole log comes first, because a later patch forbids an earlier reordering.
    Deque<List<Event>> written = new ArrayDeque<>();
    List<Step> steps = schedule.steps().stream().filter(this::isCountable).toList();
    for (Step step : steps) {
      if (step instanceof Step.Write write) {
        written.add(source.apply(write));
      }
    }
    for (Step step : steps) {
      if (step instanceof Step.Write) {
        deliveries.addAll(written.remove());
      } else if (step instanceof Step.Repeat repeat && !shape.countsOnce()) {
        int from = Math.max(0, deliveries.size() - repeat.changes());
        deliveries.addAll(List.copyOf(deliveries.subList(from, deliveries.size())));
      } else if (step instanceof Step.Overtake overtake) {
        overtake(overtake.changes());
      } else if (step instanceof Step.Alter alter ? applies(alter) : applies(step)) {
        cues.add(new Cue(deliveries.size(), step));
      }
    }
  }

  /** Leaves out what takes a table's receipts away, and what leaves its view's count open. */
  private boolean isCountable(Step step) {
    if (!shape.countsOnce()) {
      return true;
    }
    if (step instanceof Step.Alter alter) {
      return alter.ddl() == Step.Ddl.UNRELATED_COLUMN || alter.ddl() == Step.Ddl.WIDEN;
    }
    if (step instanceof Step.Inject inject) {
      return inject.onInsert() || inject.mishap() != Step.Mishap.ACCESS_DENIED;
    }
    boolean truncates = step instanceof Step.Write write && write.edit() == Step.Edit.TRUNCATE;
    return shape.isAppendOnly() || !(truncates || step instanceof Step.Overtake);
  }

  private void overtake(int changes) {
    int last = deliveries.size() - 1;
    for (int i = last; i > Math.max(0, last - changes); i--) {
      if (!commute(deliveries.get(i - 1), deliveries.get(i))) {
        return;
      }
      Collections.swap(deliveries, i - 1, i);
    }
  }

  private boolean commute(Event first, Event second) {
    return source.log().stream()
        .filter(Event::readsBack)
        .flatMap(event -> event.ids().stream())
        .noneMatch(id -> first.touches(id) && second.touches(id));
  }

  private boolean applies(Step step) {
    if (step == Action.LOSING_VERSION) {
      // A view would count it, and a second one would look like the replay of the first.
      return !shape.isAppendOnly()
          && !shape.hasView()
          && cues.stream().noneMatch(cue -> cue.step() == step);
    }
    return step == Action.SHORT_NOTE
        ? shape == Shape.DECLARED
        : step != Action.MISSPELT_FIELD || !shape.isAppendOnly();
  }

  private boolean applies(Step.Alter alter) {
    boolean patches =
        source.log().stream().anyMatch(event -> event.change().operation() == Operation.PATCH);
    return switch (alter.ddl()) {
      case MATERIALIZE -> !patches && shape != Shape.DECLARED;
      // A declared field without a column gets a new one.
      case RENAME ->
          !shape.isAppendOnly()
              && shape != Shape.DECLARED
              && !(patches && alter.moment() == Step.Moment.DURING_INSERT);
      // With a new name and a new identity, nothing would link the table to its state.
      case EXCHANGE -> shape != Shape.DECLARED;
      case UNRELATED_COLUMN, WIDEN -> true;
    };
  }
}
