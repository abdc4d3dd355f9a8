package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.connect.SourceTable;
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
  private final Shape before;
  private final Shape after;

  /** The old name of each field that was renamed. */
  private final Map<String, String> renamed = new LinkedHashMap<>();

  /** The fields whose columns hold values that the source no longer has. */
  private final Set<String> stale = new LinkedHashSet<>();

  private final Map<String, SourceType> retyped = new LinkedHashMap<>();
  private final List<String> doubts = new ArrayList<>();
  private final boolean rekeyed;

  /**
   * @param postgres whether the source is PostgreSQL, which puts each new column last
   * @param oneTable false where the events of several tables share the mirror, and their shapes may
   *     differ at the same time
   * @param anyKey whether a person may have rebuilt the mirror for a new key, as a new epoch says
   */
  ShapeChange(
      Past past, Shape before, Shape after, boolean postgres, boolean oneTable, boolean anyKey) {
    this.before = before;
    this.after = after;
    if (postgres && oneTable && before.origin() != Shape.Origin.MIRROR) {
      followOrder(past);
    }
    for (String field : after.fields().keySet()) {
      boolean comesBack =
          oneTable
              && !before.fields().containsKey(field)
              && past.hasHad(field)
              && !past.has(field)
              && !(after.origin() == Shape.Origin.SNAPSHOT && past.isGenerated(field));
      if (comesBack) {
        stale.add(field);
      }
      SourceType old = typeBefore(field);
      if (old != null) {
        followType(field, old, postgres);
      }
    }
    before
        .fields()
        .forEach(
            (field, type) -> {
              boolean gone = !after.fields().containsKey(field) && !renamed.containsValue(field);
              if (gone && before.origin() != Shape.Origin.MIRROR && !before.key().contains(field)) {
                retyped.put(field, new SourceType(type.orNull(), type.kind()));
              }
            });
    List<String> key =
        after.key().stream().map(field -> renamed.getOrDefault(field, field)).toList();
    rekeyed = (!anyKey && !before.hasKey(key)) || after.key().stream().anyMatch(stale::contains);
    if (rekeyed) {
      doubts.add("the key has changed from %s to %s".formatted(before.key(), after.key()));
    }
  }

  /**
   * A column that stands before an old one is not new. So it has been renamed, if just one column
   * has gone from its place. An old name that has moved behind a later one was dropped and added.
   */
  private void followOrder(Past past) {
    List<String> old =
        before.fields().keySet().stream().filter(name -> isCompared(name, past)).toList();
    List<String> unplaced = new ArrayList<>();
    int next = 0;
    boolean appended = false;
    for (String field : after.fields().keySet()) {
      int place = old.indexOf(field);
      if (place >= 0 && (appended || place < next || unplaced.size() > place - next)) {
        appended = true;
        stale.add(field);
      } else if (place >= 0) {
        List<String> gone = old.subList(next, place);
        boolean certain =
            unplaced.size() == gone.size() && gone.stream().noneMatch(after.fields()::containsKey);
        for (int i = 0; certain && i < gone.size(); i++) {
          renamed.put(unplaced.get(i), gone.get(i));
        }
        unplaced.clear();
        next = place + 1;
      } else if (isCompared(field, past) && !before.fields().containsKey(field)) {
        unplaced.add(field);
      }
    }
  }

  /** Leaves out what may be a generated column, which only one of the two shapes shows. */
  private boolean isCompared(String field, Past past) {
    return !(after.origin() == Shape.Origin.SNAPSHOT && past.isGenerated(field));
  }

  private @Nullable SourceType typeBefore(String field) {
    String name = renamed.get(field);
    return name == null && stale.contains(field)
        ? null
        : before.fields().get(name == null ? field : name);
  }

  private void followType(String field, SourceType old, boolean postgres) {
    SourceType type = after.type(field);
    if (old.conversionTo(type, postgres).isEmpty()) {
      renamed.remove(field);
      stale.add(field);
      doubts.add(
          "the column %s has changed from %s to %s, and no event says what its old rows now hold"
              .formatted(field, old, type));
    } else if (old.isOutgrownBy(type)) {
      retyped.put(field, type);
    }
  }

  /** Returns why the mirror cannot follow by itself, if it cannot. */
  Optional<String> doubt() {
    return doubts.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", doubts));
  }

  /** Whether a rebuild leaves the mirror complete, with no new snapshot. */
  boolean isOnlyNewKey() {
    return doubts.size() == 1 && rekeyed && keepsKeyValues();
  }

  private boolean keepsKeyValues() {
    return !after.key().isEmpty()
        && after.key().stream().allMatch(field -> typeBefore(field) != null);
  }

  /** Whether it would go wrong if the mirror already had rows of the new shape. */
  boolean movesValues() {
    return !stale.isEmpty() || !renamed.isEmpty();
  }

  void plan(SourceTable table, Step.Builder steps) {
    if (rekeyed && !keepsKeyValues()) {
      steps.add(Step.Kind.RETIRE, table);
      return;
    }
    stale.forEach(field -> steps.retireColumn(table, field));
    renamed.forEach((to, from) -> steps.add(Step.Kind.RENAME_COLUMN, table, from, to));
    if (rekeyed) {
      steps.add(Step.Kind.RETIRE, table);
      steps.add(Step.Kind.REKEY, table, after.key().toArray(String[]::new));
    }
  }

  /** Returns the types that the columns need once the steps are taken. */
  Map<String, SourceType> retyped() {
    return retyped;
  }
}
