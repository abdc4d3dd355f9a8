package io.cdcwriter.internal.guard;

import io.cdcwriter.Finding.Code;
import io.cdcwriter.Finding.Severity;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine.Family;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.KeyParts;
import io.cdcwriter.internal.schema.Lineage;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What can make a ReplacingMergeTree that views feed keep a stale, moved or deleted row of the
 * ReplacingMergeTree that is written.
 *
 * <p>It is an error in a copy, which has a row for each of the source's. A target that sorts by
 * less than the source's key, or holds only its sorting key, may be a summary, whose meaning is its
 * owner's.
 */
final class ViewTargetRules {
  private final Definition source;
  private final ZoneId serverZone;
  private final Report report;

  /** The columns that identify a row at the source. */
  private final Set<String> key;

  /** The columns that never change, or whose every change the writer follows with a tombstone. */
  private final Set<String> fixed = new HashSet<>();

  /** The parts of the source's keys. A tombstone follows their change, but not their inputs'. */
  private final Set<List<String>> followed = new HashSet<>();

  /**
   * Takes the table whose engine and keys count.
   *
   * @param declaredKey the source's key; empty if it is the sorting key
   * @param immutable the columns that the caller declares never to change
   */
  ViewTargetRules(
      Definition source,
      List<String> declaredKey,
      Collection<String> immutable,
      ZoneId serverZone,
      Report report) {
    this.serverZone = serverZone;
    this.source = source;
    this.report = report;
    key =
        declaredKey.isEmpty()
            ? KeyParts.of(source, column -> false, serverZone).whole()
            : new LinkedHashSet<>(declaredKey);
    fixed.addAll(key);
    fixed.addAll(immutable);
    List<String> placing = new ArrayList<>(source.sortingKey());
    placing.addAll(partitionParts(source));
    fixed.addAll(new KeyParts(source, placing, serverZone).whole());
    fixed.addAll(
        new KeyParts(source, placing.stream().map(this::expand).toList(), serverZone).whole());
    placing.forEach(part -> followed.add(spelling(part)));
  }

  private static List<String> partitionParts(Definition table) {
    return Expressions.withoutBrackets(table.partitionKey()).split().stream()
        .map(Fragment::toString)
        .toList();
  }

  private String expand(String expression) {
    return KeyParts.expand(source, expression, column -> !column.isWritable());
  }

  /** Leaves out the quotes and brackets that tracing an expression adds. */
  private List<String> spelling(String expression) {
    Fragment sql = Fragment.of(expand(expression));
    return IntStream.range(0, sql.size())
        .filter(i -> !sql.has(i, "(") && !sql.has(i, ")"))
        .mapToObj(sql::value)
        .toList();
  }

  void check(Target root) {
    if (source.engine().family() == Family.REPLACING && !source.isHidden()) {
      List<String> engineColumns =
          Stream.of(source.engine().versionColumn(), source.engine().deleteColumn())
              .flatMap(Optional::stream)
              .toList();
      Predicate<Column> isComputed =
          column ->
              !column.isWritable()
                  && !fixed.contains(column.name())
                  && !engineColumns.contains(column.name());
      Lineage.ofTargets(root, isComputed)
          .forEach(fed -> new Check(fed.view(), fed.target().definition(), fed.lineage()).run());
    }
  }

  /** One target, as one view feeds it. */
  private final class Check {
    private final TableName view;
    private final Definition table;
    private final Lineage lineage;
    private final KeyParts sorting;
    private final boolean isCopy;

    Check(TableName view, Definition table, Lineage lineage) {
      this.view = view;
      this.table = table;
      this.lineage = lineage;
      sorting =
          new KeyParts(
              source, table.sortingKey().stream().map(lineage::trace).toList(), serverZone);
      isCopy = sorting.read().containsAll(key) && !values().isEmpty();
    }

    void run() {
      if (source.engine().versionColumn().filter(sorting.whole()::contains).isPresent()) {
        // With the version in its key, it is a history, and is meant to keep every row.
        return;
      }
      source.engine().versionColumn().ifPresent(this::checkVersion);
      source.engine().deleteColumn().ifPresent(this::checkDeletes);
      checkKey();
    }

    private void checkVersion(String version) {
      Set<String> inputs = inputs(table.engine().versionColumn());
      if (inputs.contains(version) || values().isEmpty()) {
        return;
      }
      found(
          isCopy && inputs.isEmpty(),
          inputs.isEmpty()
              ? "It gets no version of the source's, so the last insert wins, even if it is a stale replay."
              : "Its version comes from %s. Unless that rises with every change, a replay can bring back an older row."
                  .formatted(Sql.names(inputs)),
          "Select %s in the view, and make it the version of the target's engine."
              .formatted(Sql.name(version)));
    }

    private void checkDeletes(String flag) {
      boolean filtered = filtered().contains(flag);
      if (filtered
          || !source.columnsIn(String.join(", ", lineage.columns().values())).contains(flag)) {
        found(
            isCopy,
            "It gets no tombstones, so it keeps the rows that the source deletes.",
            "Select %s in the view without filtering on it, and make it the delete column of the target's engine."
                .formatted(Sql.name(flag)));
      } else if (table.engine().versionColumn().isPresent()
          && !inputs(table.engine().deleteColumn()).contains(flag)) {
        // An engine without a version can have no delete column, and has its finding already.
        found(
            false,
            "Its engine does not know the tombstones, so FINAL shows deleted rows unless readers filter them out.",
            "Make the column that gets %s the delete column of the target's engine."
                .formatted(Sql.name(flag)));
      }
    }

    private void checkKey() {
      Set<String> blurred = sorting.blurred();
      blurred.retainAll(key);
      Set<String> moving = mutableIn(sorting.parts());
      if (isCopy && !blurred.isEmpty()) {
        found(
            true,
            "Its sorting key has %s only within an expression, so distinct rows can replace each other."
                .formatted(Sql.names(blurred)),
            "Add %s to the target's sorting key.".formatted(Sql.names(blurred)));
      }
      Set<String> unsorted = new LinkedHashSet<>(key);
      unsorted.removeAll(sorting.read());
      source.engine().versionColumn().ifPresent(unsorted::remove);
      if (!unsorted.isEmpty() && key.stream().allMatch(this::holds)) {
        found(
            false,
            "Its sorting key lacks %s, so rows that differ in that replace each other."
                .formatted(Sql.names(unsorted)),
            "Unless it is meant to keep only the latest of them, add %s to the target's sorting key."
                .formatted(Sql.names(unsorted)));
      }
      if (sorting.read().containsAll(key) && !moving.isEmpty()) {
        // A time in a key is mostly that of the row's creation.
        moves(
            isCopy && !moving.stream().map(source.columns()::get).allMatch(c -> c.type().isTime()),
            "Its sorting key reads %s. When that changes, the old row stays beside the new one.",
            moving);
      }
      if (isCopy) {
        moves(
            false,
            "Its partition key reads %s. When that changes, the old row stays on disk.",
            mutableIn(partitionParts(table).stream().map(lineage::trace).toList()));
        moves(
            false,
            "The view filters on %s. A row that stops passing stays as it last passed.",
            mutable(filtered()));
      }
    }

    private boolean holds(String name) {
      return table.columns().keySet().stream().anyMatch(column -> lineage.copies(name, column));
    }

    private void moves(boolean isError, String evidence, Set<String> columns) {
      if (!columns.isEmpty()) {
        found(
            isError,
            evidence.formatted(Sql.names(columns)),
            "Do without %s there. If it never changes, say so with the table option immutable."
                .formatted(Sql.names(columns)));
      }
    }

    /** Returns the source's columns that the target holds beside its sorting key. */
    private Set<String> values() {
      Set<String> values = source.columnsIn(String.join(", ", lineage.columns().values()));
      values.removeAll(sorting.whole());
      values.removeAll(key);
      return values;
    }

    private Set<String> filtered() {
      return source.columnsIn(String.join(", ", lineage.filters()));
    }

    private Set<String> inputs(Optional<String> column) {
      return source.columnsIn(lineage.trace(column.map(Sql::name).orElse("")));
    }

    private Set<String> mutableIn(List<String> parts) {
      List<String> free =
          parts.stream().filter(part -> !followed.contains(spelling(part))).toList();
      return mutable(source.columnsIn(String.join(", ", free)));
    }

    private Set<String> mutable(Set<String> columns) {
      Set<String> mutable = new LinkedHashSet<>(columns);
      mutable.removeAll(fixed);
      source.engine().deleteColumn().ifPresent(mutable::remove);
      return mutable;
    }

    private void found(boolean isError, String evidence, String fix) {
      report.add(
          table.name(),
          Code.UNSAFE_VIEW_TARGET,
          isError ? Severity.ERROR : Severity.WARNING,
          "The view %s feeds %s from %s. %s".formatted(view, table.name(), source.name(), evidence),
          "-- " + fix);
    }
  }
}
