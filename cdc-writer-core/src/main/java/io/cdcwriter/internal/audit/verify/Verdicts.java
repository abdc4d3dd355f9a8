package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.Explanation;
import io.cdcwriter.audit.Explanation.Cause;
import io.cdcwriter.audit.Explanation.StoredRow;
import io.cdcwriter.audit.Explanation.Verdict;
import io.cdcwriter.internal.audit.verify.SourceBatch.Unfit;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Schema;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tells from a key's rows why FINAL returns what it does. A pure function. */
public record Verdicts(KeyRows rows, Schema schema) {
  private static final String UNPROVEN =
      " That it never arrived cannot be proven: merges and inserts drop the rows that lose.";

  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  public static Explanation on(KeyRows rows) {
    return new Explanation(
        rows.key(),
        rows.visible().stream().map(rows::show).toList(),
        rows.stored().stream()
            .map(
                row ->
                    new StoredRow(
                        row.part(), row.version(), row.deleted(), rows.show(row.values())))
            .toList(),
        new Verdicts(rows, rows.audited().schema()).all());
  }

  private List<Verdict> all() {
    if (rows.visible().isEmpty()) {
      return List.of(whyInvisible());
    }
    // Columns with the same story share a verdict.
    Map<Verdict, List<String>> byStory = new LinkedHashMap<>();
    if (rows.visible().size() > 1 && schema.isKeyed()) {
      byStory.put(severalRows(), List.of());
    }
    rows.expected()
        .forEach(
            (column, value) -> {
              if (rows.visible().stream()
                  .noneMatch(row -> Objects.equals(row.get(column), value))) {
                // A flag for NULL is a part of its column's value.
                String name = schema.fields().flagged(column).map(Column::name).orElse(column);
                if (byStory.values().stream().noneMatch(names -> names.contains(name))) {
                  byStory.computeIfAbsent(whyNot(column, value), v -> new ArrayList<>()).add(name);
                }
              }
            });
    List<Verdict> verdicts = new ArrayList<>();
    byStory.forEach(
        (story, columns) ->
            verdicts.add(
                new Verdict(
                    story.cause(), List.copyOf(columns), story.evidence(), story.inference())));
    return verdicts.isEmpty() ? List.of(withoutComplaint()) : List.copyOf(verdicts);
  }

  private Verdict whyInvisible() {
    StoredRow tombstone =
        rows.stored().stream().filter(StoredRow::deleted).reduce((a, b) -> b).orElse(null);
    if (tombstone == null) {
      return verdict(
          Cause.NOT_STORED,
          "No visible row and no tombstone has the key.",
          "It probably never arrived. That cannot be proven: a TTL, a DELETE or the cleanup of"
              + " tombstones leaves no trace.");
    }
    return verdict(
        Cause.DELETED,
        "Part %s holds a tombstone at version %s.".formatted(tombstone.part(), tombstone.version()),
        "A delete, a truncate or a key change wrote it.");
  }

  private Verdict severalRows() {
    return verdict(
        Cause.SEVERAL_ROWS,
        "FINAL returns " + rows.visible().size() + " rows for the key.",
        "They differ in their sorting key or their shard, and the older got no tombstone.");
  }

  private Verdict whyNot(String name, @Nullable Object value) {
    if (value instanceof Unfit unfit) {
      return verdict(
          Cause.NOT_STORED,
          "The value does not fit " + unfit.reason() + ".",
          "The writer would have refused the row. Look among the dead letters.");
    }
    StoredRow holder =
        rows.stored().stream()
            .filter(row -> !row.deleted() && Objects.equals(row.values().get(name), value))
            .reduce((a, b) -> b)
            .orElse(null);
    Column column = Objects.requireNonNull(schema.columns().get(name));
    if (holder == null && column.kind() == Column.Kind.MATERIALIZED) {
      return verdict(
          Cause.SHADOWED,
          "The column is MATERIALIZED as " + column.expression() + ", and no row has the value.",
          "The server computed the stored value in place of the source's.");
    }
    if (holder == null) {
      return notStored();
    }
    Object highest = newest().version();
    return RowLocation.compare(holder.version(), highest) < 0
        ? verdict(
            Cause.LOST_TO_HIGHER_VERSION,
            "Part %s has the value at version %s, and part %s has version %s."
                .formatted(holder.part(), holder.version(), newest().part(), highest),
            "Either the source changed since, or it gave an older row the higher version.")
        : insertOrder("Part " + holder.part() + " has the value");
  }

  private Verdict notStored() {
    boolean merged = rows.stored().stream().anyMatch(row -> isMerged(row.part()));
    return verdict(
        Cause.NOT_STORED,
        "No stored row has the value (rows of the key: %s; %s)."
            .formatted(
                rows.stored().size(),
                merged ? "a merge may have dropped others" : "their parts show no merge"),
        "Perhaps the source changed it without sending the row again." + UNPROVEN);
  }

  /** A part is named partition_min_max_level, and one insert makes a part of one block number. */
  private static boolean isMerged(String part) {
    return !part.matches("[^_]+_(\\d+)_\\1_[01](_\\d+)?");
  }

  private Verdict insertOrder(String finding) {
    return verdict(
        Cause.INSERT_ORDER,
        finding
            + (schema.versionColumn().isEmpty()
                ? ", and the engine has no version column."
                : ", at the winner's version " + newest().version() + "."),
        "The row that was inserted last wins, even if it is stale.");
  }

  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  private Verdict withoutComplaint() {
    if (!rows.expected().isEmpty()) {
      return verdict(Cause.NONE, "FINAL returns the given values.", "");
    }
    long contenders =
        rows.stored().stream()
            .filter(
                row ->
                    RowLocation.compare(row.version(), newest().version()) == 0 && !row.deleted())
            .map(row -> rows.show(row.values()))
            .distinct()
            .count();
    return contenders > 1 && schema.isKeyed()
        ? insertOrder("The key has " + contenders + " different rows")
        : verdict(
            Cause.NONE,
            "No stored row ties with the visible one.",
            "Only the source's values can show whether it is right.");
  }

  private StoredRow newest() {
    if (rows.stored().isEmpty()) {
      throw new CdcException("the key's rows were removed while they were read. Run this again.");
    }
    return rows.stored().get(rows.stored().size() - 1);
  }

  private static Verdict verdict(Cause cause, String evidence, String inference) {
    return new Verdict(cause, List.of(), evidence, inference);
  }
}
