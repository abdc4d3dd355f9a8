package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.ddl.DdlChange;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a table's new shape means for the rows that its mirror holds. No I/O. */
final class ShapeChange {
  private final Past past;
  private final Shape before;
  private final Shape after;

  /** The old name of each field that was renamed. */
  private final Map<String, String> renamed = new LinkedHashMap<>();

  /** The fields whose columns hold values that the source no longer has. */
  private final Set<String> stale = new LinkedHashSet<>();

  /** The dropped fields whose columns a new field would otherwise be given. */
  private final Set<String> namesakes = new LinkedHashSet<>();

  /** The stale fields whose old rows may hold anything, and why. */
  private final Map<String, String> doubts = new LinkedHashMap<>();

  private final Map<String, SourceType> retyped = new LinkedHashMap<>();
  private final Map<String, SourceType> dropped = new LinkedHashMap<>();
  private final boolean rekeyed;

  /**
   * @param postgres whether the source is PostgreSQL, which puts each new column last
   * @param oneTable false where the events of several tables share the mirror, and their shapes may
   *     differ at the same time
   * @param anyKey whether a person may have rebuilt the mirror for a new key, as a new epoch says
   */
  ShapeChange(
      Spellings spellings,
      Shape before,
      Shape after,
      boolean postgres,
      boolean oneTable,
      boolean anyKey) {
    past = spellings.past();
    this.before = before;
    this.after = after;
    if (postgres && oneTable && before.origin() != Shape.Origin.MIRROR) {
      followOrder();
    }
    if (oneTable) {
      after.fields().keySet().stream().filter(this::comesBack).forEach(stale::add);
    }
    if (oneTable && before.origin() != Shape.Origin.MIRROR) {
      after.fields().keySet().stream()
          .filter(field -> !renamed.containsKey(field))
          .flatMap(field -> spellings.namesakes(field).stream())
          .filter(old -> !after.fields().containsKey(old) && !renamed.containsValue(old))
          .forEach(namesakes::add);
    }
    followGone();
    after.fields().keySet().forEach(field -> followType(field, postgres));
    List<String> key = after.key().stream().map(this::nameBefore).toList();
    rekeyed =
        (!anyKey && !before.hasKey(key))
            || after.key().stream()
                .anyMatch(field -> stale.contains(field) && !renamed.containsKey(field));
  }

  /** A snapshot also sends generated columns, which have never been away. */
  private boolean comesBack(String field) {
    return !before.fields().containsKey(field)
        && past.hasHad(field)
        && !past.has(field)
        && (after.origin() == Shape.Origin.STREAM || past.wasStreamed(field));
  }

  /**
   * A column that stands before an old one is not new. So it has been renamed, if just one column
   * has gone from its place. An old name that has moved behind a later one was dropped and added.
   */
  private void followOrder() {
    List<String> old = List.copyOf(before.fields().keySet());
    List<String> unplaced = new ArrayList<>();
    int next = 0;
    boolean appended = false;
    for (String field : after.fields().keySet()) {
      int place = old.indexOf(field);
      if (place < 0) {
        if (after.origin() == Shape.Origin.STREAM) {
          unplaced.add(field);
        }
      } else if (appended || place < next) {
        appended = true;
        stale.add(field);
      } else {
        List<String> gone = old.subList(next, place);
        if (unplaced.size() > gone.size()) {
          doubt(field, "now follows a new column, so it may have been dropped and added again");
        } else if (unplaced.size() == gone.size()
            && gone.stream().noneMatch(after.fields()::containsKey)) {
          for (int i = 0; i < gone.size(); i++) {
            renamed.put(unplaced.get(i), gone.get(i));
          }
        }
        unplaced.clear();
        next = place + 1;
      }
    }
  }

  private void followGone() {
    if (before.origin() == Shape.Origin.MIRROR) {
      return;
    }
    for (String field : before.fields().keySet()) {
      if (after.fields().containsKey(field) || renamed.containsValue(field)) {
        continue;
      }
      if (!before.key().contains(field)) {
        // One that was never streamed may be generated, and so still have values at the source.
        (past.wasStreamed(field) ? dropped : retyped)
            .put(field, new SourceType(before.type(field).orNull(), before.type(field).kind()));
      }
      // A column is often replaced by filling a second one, which then takes its name.
      if (!Step.isRetired(field) && past.has(field) && past.wasStreamed(field)) {
        List.copyOf(stale).stream()
            .filter(reused -> !renamed.containsKey(reused))
            .forEach(
                reused -> doubt(reused, "is either new again, or the renamed column " + field));
      }
    }
  }

  private void followType(String field, boolean postgres) {
    SourceType old = typeBefore(field);
    SourceType type = after.type(field);
    if (old != null && old.conversionTo(type, postgres).isEmpty()) {
      doubt(
          field, "has changed from %s to %s".formatted(old.nameBeside(type), type.nameBeside(old)));
    } else if (old != null && old.isOutgrownBy(type)) {
      retyped.put(field, type);
    }
  }

  private void doubt(String field, String why) {
    renamed.remove(field);
    stale.add(field);
    doubts.put(
        field,
        "the column %s %s, and no event says what its old rows now hold".formatted(field, why));
  }

  private String nameBefore(String field) {
    return renamed.getOrDefault(field, field);
  }

  private @Nullable SourceType typeBefore(String field) {
    return stale.contains(field) && !renamed.containsKey(field)
        ? null
        : before.fields().get(nameBefore(field));
  }

  /** Returns why the mirror cannot follow by itself, if it cannot. */
  Optional<String> doubt() {
    List<String> causes = new ArrayList<>(doubts.values());
    if (rekeyed && !before.hasKey(after.key())) {
      causes.add("the key has changed from %s to %s".formatted(before.key(), after.key()));
    } else if (rekeyed && causes.isEmpty()) {
      causes.add("a column of the key has been dropped and added again");
    }
    return causes.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", causes));
  }

  /** Whether a rebuild leaves the mirror complete, with no new snapshot. */
  boolean isOnlyNewKey() {
    return doubts.isEmpty() && keepsKeyValues();
  }

  /** The old rows may lack the values of a column that was added. */
  private boolean keepsKeyValues() {
    return !after.key().isEmpty()
        && after.key().stream()
            .allMatch(field -> typeBefore(field) != null && past.isOriginal(nameBefore(field)));
  }

  /** Whether it would go wrong if the mirror already had rows of the new shape. */
  boolean movesValues() {
    return !stale.isEmpty() || !namesakes.isEmpty() || !renamed.isEmpty();
  }

  void plan(SourceTable table, Step.Builder steps) {
    if (rekeyed && !keepsKeyValues()) {
      steps.add(Step.Kind.RETIRE, table);
      return;
    }
    stale.forEach(field -> steps.retireColumn(table, field));
    namesakes.forEach(field -> steps.retireColumn(table, field));
    renamed.forEach((to, from) -> steps.add(Step.Kind.RENAME_COLUMN, table, from, to));
    for (String field : doubts.keySet()) {
      steps.add(Step.Kind.ADD_COLUMN, table, field, DdlChange.OldRows.UNKNOWN.name());
    }
    if (rekeyed) {
      steps.add(Step.Kind.RETIRE, table);
      steps.add(Step.Kind.REKEY, table, after.key().toArray(String[]::new));
    }
  }

  /** Returns the types that take NULL for the columns which the source no longer has. */
  Map<String, SourceType> dropped() {
    return dropped;
  }

  /** Returns the types that the columns need once the steps are taken. */
  Map<String, SourceType> retyped() {
    return retyped;
  }
}
