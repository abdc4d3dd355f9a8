package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.SourceState;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Json;
import io.cdcwriter.connect.internal.event.Names;
import io.cdcwriter.connect.internal.position.StateEntries;
import io.cdcwriter.connect.internal.position.StateEntry;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The stored steps and shapes of one database's mirrors, as of the last refresh. */
final class SchemaLog {
  /** Steps that are stored together. Details: a name for their cause, then each step. */
  private static final String STEPS = "steps";

  /** A step has been taken. Details: the step. */
  private static final String DONE = "done";

  /** A person has agreed to a step. Details: the step. */
  private static final String AGREED = "agreed";

  /** The writer gets the schema events of the server in the details. */
  private static final String SUBSCRIBED = "subscribed";

  private final SourceState state;
  private final StateEntries entries;
  private final Map<SourceTable, StateEntries> shapes = new HashMap<>();
  private final Map<SourceTable, List<Step>> steps = new HashMap<>();
  private final Map<Version, List<String>> causes = new HashMap<>();
  private final Set<Step> pending = new HashSet<>();
  private final Set<Step> agreed = new HashSet<>();
  private int readSteps;
  private int readDone;
  private boolean read;
  private boolean foreignSteps;

  SchemaLog(SourceState state) {
    this.state = state;
    entries = new StateEntries(state, "debezium.steps");
  }

  void refresh() {
    entries.refresh();
    index(read);
    read = true;
  }

  /** Returns a number that grows with each step and each mark of one as done. */
  int size() {
    return readSteps + readDone;
  }

  /** Whether another writer has taken a step since this one first read the log. */
  boolean hasForeignSteps() {
    if (read) {
      refresh();
    }
    return foreignSteps;
  }

  private void index(boolean foreign) {
    List<StateEntry> groups = entries.find(STEPS, "");
    for (; readSteps < groups.size(); readSteps++) {
      StateEntry group = groups.get(readSteps);
      List<String> details = group.details();
      causes.computeIfAbsent(group.version(), unused -> new ArrayList<>()).add(details.get(0));
      details.subList(1, details.size()).forEach(json -> index(Step.parse(json, group.version())));
    }
    List<StateEntry> done = entries.find(DONE, "");
    for (; readDone < done.size(); readDone++) {
      pending.remove(step(done.get(readDone)));
      foreignSteps |= foreign;
    }
    entries.find(AGREED, "").forEach(entry -> agreed.add(step(entry)));
  }

  private void index(Step step) {
    for (SourceTable table : Set.copyOf(List.of(step.table(), step.other()))) {
      List<Step> own = steps.computeIfAbsent(table, unused -> new ArrayList<>());
      own.add(step);
      own.sort(Step.ORDER);
    }
    if (step.kind().changesMirror()) {
      pending.add(step);
    }
  }

  private static Step step(StateEntry mark) {
    return Step.parse(mark.details().get(0), mark.version());
  }

  Set<SourceTable> tables() {
    return steps.keySet();
  }

  /** Returns the steps that concern the table, in order. */
  List<Step> steps(SourceTable table) {
    return steps.getOrDefault(table, List.of());
  }

  /** Returns the steps that have yet to change a mirror, in order. */
  List<Step> pending() {
    return pending.stream().sorted(Step.ORDER).toList();
  }

  boolean isPending(Step step) {
    return pending.contains(step);
  }

  /** Whether the source has since dropped the table, so that its rows need not be right. */
  boolean isEmptiedAfter(SourceTable table, Version version) {
    for (Step step : steps(table)) {
      if (step.version().compareTo(version) > 0) {
        if (step.table().equals(table) && step.kind() == Step.Kind.RENAME) {
          return isEmptiedAfter(step.other(), step.version());
        }
        if (step.kind() == Step.Kind.DROP && !step.needsAgreement()) {
          return true;
        }
      }
    }
    return false;
  }

  boolean isAgreed(Step step) {
    return agreed.contains(step);
  }

  /** Stores all the steps that the planner gives, or none. A cause counts once at a version. */
  void add(Version version, String cause, Consumer<Step.Builder> planner) {
    List<String> earlier = causes.getOrDefault(version, List.of());
    if (earlier.contains(cause)) {
      return;
    }
    // One statement can be several events, and one event has fewer steps than this.
    Step.Builder group = new Step.Builder(version, 20_000 * earlier.size());
    planner.accept(group);
    if (!group.steps().isEmpty()) {
      add(
          STEPS,
          version,
          Stream.concat(Stream.of(cause), group.steps().stream().map(Step::toJson)).toList());
    }
  }

  void markDone(Step step) {
    add(DONE, step.version(), List.of(step.toJson()));
  }

  void markAgreed(Step step) {
    add(AGREED, step.version(), List.of(step.toJson()));
  }

  void markSubscribed(String server) {
    if (!read) {
      refresh();
    }
    add(SUBSCRIBED, Version.of(0), List.of(server));
  }

  boolean isSubscribed(String server) {
    return entries.find(SUBSCRIBED, "").stream()
        .anyMatch(entry -> entry.details().contains(server));
  }

  private void add(String kind, Version version, List<String> details) {
    entries.add(new StateEntry(kind, "", version, 0, details));
    index(false);
  }

  /** Returns the table's shapes under this name, in order. */
  List<Shape> shapes(SourceTable table) {
    return shapeEntries(table).find(Shape.KIND, "").stream()
        .map(Shape::of)
        .sorted(Comparator.comparing(Shape::version).thenComparingLong(Shape::emitted))
        .toList();
  }

  void add(SourceTable table, Shape shape) {
    shapeEntries(table).add(shape.toEntry());
  }

  /** Has the next call read the table's shapes again. */
  void forgetShapes(SourceTable table) {
    shapes.remove(table);
  }

  private StateEntries shapeEntries(SourceTable table) {
    return shapes.computeIfAbsent(
        table,
        unused -> {
          String name = Json.write(Map.of("table", Names.parts(table)));
          StateEntries stored = new StateEntries(state, "debezium.shapes." + name);
          stored.refresh();
          return stored;
        });
  }
}
