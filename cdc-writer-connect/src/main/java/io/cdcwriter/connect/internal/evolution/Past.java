package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What a table's shapes and steps up to some version say, under the names that hold by then. */
final class Past {
  private final Comparator<String> order;
  private final Map<String, SourceType> known;
  private final Set<String> present;
  private final Set<String> original;
  private final Set<String> streamed;
  private final Set<String> inSnapshots;
  private final Map<String, Step> additions;
  private @Nullable Shape last;
  private @Nullable Version dropped;
  private boolean altered;
  private boolean emptied;

  private Past(SourceTable table) {
    order = Step.columnOrder(table);
    known = new TreeMap<>(order);
    present = new TreeSet<>(order);
    original = new TreeSet<>(order);
    streamed = new TreeSet<>(order);
    inSnapshots = new TreeSet<>(order);
    additions = new TreeMap<>(order);
  }

  static Past of(SourceTable table, Version version, SchemaLog log) {
    return of(table, version, step -> step.version().compareTo(version) <= 0, log);
  }

  static Past before(Step step, SchemaLog log) {
    return of(step.table(), step.version(), other -> Step.ORDER.compare(other, step) < 0, log);
  }

  private static Past of(
      SourceTable table, Version version, Predicate<Step> isPast, SchemaLog log) {
    List<Step> steps = log.steps(table).stream().filter(isPast).toList();
    int first = steps.size();
    while (first > 0 && steps.get(first - 1).kind() != Step.Kind.RENAME) {
      first--;
    }
    Step rename = first == 0 ? null : steps.get(first - 1);
    Past past =
        rename == null || rename.table().equals(table)
            ? new Past(table)
            : of(
                rename.table(),
                rename.version(),
                step -> Step.ORDER.compare(step, rename) < 0,
                log);
    int next = first;
    for (Shape shape : log.shapes(table)) {
      if (shape.version().compareTo(version) <= 0
          && (rename == null || shape.version().compareTo(rename.version()) > 0)) {
        for (;
            next < steps.size() && steps.get(next).version().compareTo(shape.version()) <= 0;
            next++) {
          past.add(steps.get(next));
        }
        past.add(shape);
      }
    }
    steps.subList(next, steps.size()).forEach(past::add);
    return past;
  }

  private void add(Shape shape) {
    if (last == null) {
      original.addAll(shape.fields().keySet());
    }
    last = shape;
    known.putAll(shape.fields());
    present.clear();
    present.addAll(shape.fields().keySet());
    if (shape.origin() == Shape.Origin.STREAM) {
      streamed.addAll(shape.fields().keySet());
    } else if (shape.origin() == Shape.Origin.SNAPSHOT) {
      inSnapshots.addAll(shape.fields().keySet());
    }
    altered = false;
    emptied = false;
  }

  void add(Step step) {
    altered |= step.kind() != Step.Kind.STOP;
    switch (step.kind()) {
      case DROP -> {
        emptied = true;
        dropped = step.version();
        present.clear();
        additions.clear();
      }
      case RENAME_COLUMN -> rename(step.column(), step.newName());
      case ADD_COLUMN -> {
        present.add(step.column());
        additions.put(step.column(), step);
      }
      case DROP_COLUMN -> present.remove(step.column());
      case REDEFINE_COLUMN -> additions.computeIfPresent(step.column(), (name, added) -> step);
      default -> {}
    }
  }

  private void rename(String from, String to) {
    UnaryOperator<String> renamed = name -> order.compare(name, from) == 0 ? to : name;
    for (Set<String> names : List.of(present, original, streamed, inSnapshots)) {
      if (names.remove(from)) {
        names.add(to);
      }
    }
    Optional.ofNullable(known.remove(from)).ifPresent(type -> known.put(to, type));
    Optional.ofNullable(additions.remove(from)).ifPresent(step -> additions.put(to, step));
    if (last != null) {
      Map<String, SourceType> fields = new LinkedHashMap<>();
      last.fields().forEach((name, type) -> fields.put(renamed.apply(name), type));
      List<String> key = last.key().stream().map(renamed).toList();
      last = new Shape(last.version(), last.emitted(), last.origin(), key, fields);
    }
  }

  Optional<Shape> last() {
    return Optional.ofNullable(last);
  }

  /** Whether a statement has concerned the table since its last shape. */
  boolean isAltered() {
    return altered;
  }

  /** Whether the table has been dropped since its last shape. */
  boolean isEmptied() {
    return emptied;
  }

  /** Returns when a table of this name was last dropped. */
  Optional<Version> dropped() {
    return Optional.ofNullable(dropped);
  }

  /** Whether the table is known to be there under this name. */
  boolean exists() {
    return last != null && !emptied;
  }

  /** Whether the table is known to have the column now. */
  boolean has(String field) {
    return present.contains(field);
  }

  boolean hasHad(String field) {
    return known.containsKey(field) || additions.containsKey(field);
  }

  /** Returns the fields that any shape has had. */
  Set<String> everSent() {
    return Collections.unmodifiableSet(known.keySet());
  }

  /** Whether each row has come with the field, as its first shape had it. */
  boolean isOriginal(String field) {
    return original.contains(field);
  }

  boolean wasStreamed(String field) {
    return streamed.contains(field);
  }

  /** Whether only snapshots have sent the field, and the stream has left it out since. */
  boolean isGenerated(String field) {
    return !streamed.isEmpty() && inSnapshots.contains(field) && !streamed.contains(field);
  }

  Map<String, SourceType> generated() {
    Map<String, SourceType> generated = new HashMap<>(known);
    generated.keySet().removeIf(field -> !isGenerated(field) || Step.isRetired(field));
    return generated;
  }

  /** Returns the step that added the field, or else one that has redefined it since. */
  Optional<Step> addition(String field) {
    return Optional.ofNullable(additions.get(field));
  }
}
