package io.cdcwriter.internal.guard;

import io.cdcwriter.Finding.Code;
import io.cdcwriter.Finding.Severity;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.KeyParts;
import io.cdcwriter.internal.sql.Sql;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What can make a ReplacingMergeTree keep the wrong row.
 *
 * @param key the source's key; empty if it is the sorting key
 */
record ReplacingRules(
    Definition table,
    List<String> key,
    Collection<String> immutable,
    ZoneId serverZone,
    Fixes fixes,
    Report report) {
  private static final Pattern LIKE_AN_ID =
      Pattern.compile("(?i:(.*_)?(id|uuid|guid|key|pk))|.*[a-z](Id|ID)");
  private static final Map<String, Set<String>> CLEANUP_SETTINGS =
      Map.of(
          "allow_experimental_replacing_merge_with_cleanup", Set.of("1", "true"),
          "clean_deleted_rows", Set.of("Always"));

  void check() {
    checkVersion();
    checkTombstones();
    if (table.sortingKey().isEmpty()) {
      report.error(
          table.name(),
          Code.EMPTY_SORTING_KEY,
          "The sorting key is empty, so every row is a version of the same row.",
          fixes.withKeys(
              table.partitionKey(), key.isEmpty() ? List.of("<the source's key>") : quoted(key)));
      return;
    }
    checkSortingKey();
    checkDistinctKeys();
    checkPartitionKey();
  }

  private void checkVersion() {
    Column version = table.engine().versionColumn().map(table.columns()::get).orElse(null);
    if (version == null) {
      report.error(
          table.name(),
          Code.NO_VERSION_COLUMN,
          "The engine has no version column, so the last insert wins, even if it is a stale replay.",
          "-- cdc.audit(table).migrate(Migration.toVersion(column)) plans a rebuild that checks its copy. By hand:\n"
              + fixes.withVersionAndDelete());
      return;
    }
    ColumnType type = version.type();
    boolean coarse =
        type.isTime() ? type.fractionDigits() < 3 : !type.isInteger() || type.bits() < 32;
    if (coarse || Expressions.callsUnstable(version.expression())) {
      report.warning(
          table.name(),
          Code.COARSE_VERSION,
          "The version column %s is %s. Insert order then decides, and a replay can bring back an older row."
              .formatted(
                  Sql.name(version.name()),
                  coarse
                      ? "a " + type.text() + ", on which changes can tie"
                      : "filled from the server's clock"),
          fixes.withNewVersion());
    }
    if (table.engine().deleteColumn().isEmpty()) {
      report.warning(
          table.name(),
          Code.NO_DELETE_COLUMN,
          "The engine has no delete column, so a delete, a truncate or a key change stops the table.",
          OtherLayout.of(table).isPresent()
              ? "-- Taking the table over gives it one."
              : fixes.withVersionAndDelete());
    } else if (key.isEmpty() && table.sortingColumns().contains(version.name())) {
      report.warning(
          table.name(),
          Code.UNSTABLE_KEY,
          "The sorting key reads the version %s, so each change stays as a row of its own, even after a delete."
              .formatted(Sql.name(version.name())),
          "-- Name the source's key with the table option key. For a history, name the version too.");
    }
  }

  private void checkTombstones() {
    CLEANUP_SETTINGS.forEach(
        (setting, on) -> {
          if (on.contains(table.settings().getOrDefault(setting, ""))) {
            report.warning(
                table.name(),
                Code.TOMBSTONE_CLEANUP,
                setting
                    + " lets tombstones be purged. A late or replayed change then revives its row.",
                "ALTER TABLE %s RESET SETTING %s;".formatted(table.name().sql(), setting));
          }
        });
  }

  private void checkSortingKey() {
    List<String> stable =
        table.sortingKey().stream()
            .filter(part -> !Expressions.isAlwaysUnstable(table, part))
            .toList();
    if (stable.size() < table.sortingKey().size()) {
      report.error(
          table.name(),
          Code.UNSTABLE_KEY,
          "The sorting key takes a clock or a random number, so versions of one row never replace each other.",
          fixes.withKeys(
              table.partitionKey(), stable.isEmpty() ? List.of("<the source's key>") : stable));
    }
    // An expression, such as toDate or lower, may give two keys one value.
    Set<String> sorted = sortedWhole();
    List<String> lacking = key.stream().filter(column -> !sorted.contains(column)).toList();
    if (!lacking.isEmpty()) {
      List<String> widened = new ArrayList<>(table.sortingKey());
      widened.addAll(quoted(lacking));
      report.error(
          table.name(),
          Code.KEY_NOT_IN_SORTING_KEY,
          "The sorting key lacks %s of the source's key, or has it only within an expression, so distinct rows can replace each other."
              .formatted(Sql.names(lacking)),
          fixes.withKeys(table.partitionKey(), widened));
    } else if (!key.isEmpty() && !key.containsAll(sources(table.sortingKey().get(0)))) {
      report.warning(
          table.name(),
          Code.READ_BACK_SCANS,
          "The sorting key does not start with the source's key. Each batch looks up where its rows are, and that scans the table unless all its changes are updates with an old image.",
          "ALTER TABLE %s ADD INDEX source_key (%s) TYPE minmax;\nALTER TABLE %s MATERIALIZE INDEX source_key;\n-- That helps if keys grow with time; otherwise bloom_filter helps small batches. Better, sort by the key first."
              .formatted(table.name().sql(), Sql.names(key), table.name().sql()));
    }
  }

  private Set<String> sortedWhole() {
    return new KeyParts(table, table.sortingKey(), serverZone).whole();
  }

  /** Looks for a column that identifies a row, and that the key holds only within an expression. */
  private void checkDistinctKeys() {
    if (!sortedWhole().containsAll(key)) {
      return;
    }
    // The source may not send a DEFAULT column, unless that is its key.
    KeyParts sorting =
        KeyParts.of(
            table, column -> !column.isWritable() || !key.contains(column.name()), serverZone);
    Set<String> blurred = sorting.blurred();
    blurred.removeIf(column -> onlyGroups(sorting, column));
    if (!key.isEmpty()) {
      blurred.retainAll(
          table.columnsIn(KeyParts.expand(table, Sql.names(key), c -> !c.isWritable())));
    }
    if (blurred.isEmpty()) {
      return;
    }
    boolean mayOnlyGroup =
        blurred.stream()
            .allMatch(
                column ->
                    !isId(column)
                        && sorting.wholeAfter(column).stream()
                            .anyMatch(LIKE_AN_ID.asMatchPredicate()));
    List<String> widened = new ArrayList<>(table.sortingKey());
    blurred.stream()
        .map(table.columns()::get)
        .filter(Column::isStored)
        .forEach(column -> widened.add(Sql.name(column.name())));
    report.add(
        table.name(),
        Code.KEY_NOT_IN_SORTING_KEY,
        mayOnlyGroup ? Severity.WARNING : Severity.ERROR,
        "The sorting key has %s only within an expression or a computed column. If that is part of the source's key, distinct rows can replace each other."
            .formatted(Sql.names(blurred)),
        "-- If it is not, name the source's key with the table option key. A column of that key must not be MATERIALIZED.\n"
            + fixes.withKeys(table.partitionKey(), widened));
  }

  /** Only custom tells a part that groups rows from one that names them. */
  private static boolean onlyGroups(KeyParts sorting, String name) {
    Set<String> after = sorting.wholeAfter(name);
    return (sorting.takesRangesOf(name) && !isId(name))
        ? !after.isEmpty() || sorting.whole().stream().anyMatch(ReplacingRules::isId)
        : after.stream().anyMatch(ReplacingRules::isId);
  }

  private static boolean isId(String column) {
    return column.equalsIgnoreCase("id");
  }

  private void checkPartitionKey() {
    Set<String> mutable = sources(table.partitionKey());
    mutable.removeAll(key.isEmpty() ? table.withInputs(table.sortingColumns()) : key);
    mutable.removeAll(table.withInputs(Set.copyOf(immutable)));
    if (!mutable.isEmpty()) {
      report.warning(
          table.name(),
          Code.MUTABLE_PARTITION_KEY,
          "The partition key reads %s, outside the key. %s"
              .formatted(
                  Sql.names(mutable),
                  table.engine().deleteColumn().isPresent()
                      ? "So that a row which changes partition leaves no twin, each batch reads back where its rows are."
                      : "With no delete column, a row that changes partition leaves a twin, which only a FINAL across partitions hides. Each batch reads back where its rows are, to refuse a tie."),
          "-- If the value never changes, the table option immutable spares that read. Otherwise:\n"
              + fixes.withKeys("", table.sortingKey()));
    }
  }

  /** Returns the columns behind an expression that are not computed from others. */
  private Set<String> sources(String expression) {
    Set<String> sources = new LinkedHashSet<>();
    for (Column column : table.columns().values()) {
      if (table.inputsOf(expression).contains(column.name())
          && table.columnsIn(column.expression()).isEmpty()) {
        sources.add(column.name());
      }
    }
    return sources;
  }

  private static List<String> quoted(List<String> names) {
    return names.stream().map(Sql::name).toList();
  }
}
