package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Comparison.Difference;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.audit.verify.SourceBatch.Computed;
import io.cdcwriter.internal.audit.verify.SourceBatch.Unfit;
import io.cdcwriter.internal.audit.verify.Spill.Group;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.FieldColumns;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts mismatches, and lists those with the lowest keys. */
public final class Tally {
  private record Listed(List<@Nullable Object> key, Difference difference) {}

  private static final Comparator<Listed> BY_KEY = (a, b) -> compare(a.key(), b.key());

  private final AuditedTable audited;
  private final ComparedColumns layout;
  private final Map<Comparison.Kind, Long> byKind = new EnumMap<>(Comparison.Kind.class);
  private final Map<String, Long> byColumn = new TreeMap<>();
  private final PriorityQueue<Listed> listed = new PriorityQueue<>(BY_KEY.reversed());

  private Tally(AuditedTable audited, ComparedColumns layout) {
    this.audited = audited;
    this.layout = layout;
  }

  public static Comparison of(AuditedTable audited, DifferingRows differingRows) {
    Tally tally = new Tally(audited, differingRows.layout());
    differingRows.forEach(tally::add, done -> audited.tell("comparing values: " + done + "%"));
    return tally.result(differingRows.buckets());
  }

  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  private void add(Group group) {
    for (Mismatch mismatch : Mismatch.in(group, layout, audited.schema().isKeyed())) {
      List<String> columns = names(mismatch.columns());
      byKind.merge(mismatch.kind(), group.copies(), Long::sum);
      columns.forEach(column -> byColumn.merge(column, 1L, Long::sum));
      List<@Nullable Object> values = new ArrayList<>(group.key());
      values.replaceAll(
          value -> value instanceof Unfit || value instanceof Computed ? null : value);
      Map<String, @Nullable Object> key = Columns.shown(layout.key(), values);
      Difference difference = new Difference(mismatch.kind(), key, columns, mismatch.problem());
      for (long i = 0; i < Math.min(group.copies(), audited.scope().listed()); i++) {
        listed.add(new Listed(group.key(), difference));
        if (listed.size() > audited.scope().listed()) {
          listed.remove();
        }
      }
    }
  }

  /** A flag for NULL is a part of its column's value. */
  private List<String> names(List<Column> columns) {
    FieldColumns fields = layout.query().fields();
    return columns.stream().map(c -> fields.flagged(c.name()).orElse(c).name()).distinct().toList();
  }

  private Comparison result(Buckets buckets) {
    List<Column> notCompared = new ArrayList<>(audited.schema().columns().values());
    notCompared.removeIf(column -> column.kind() == Column.Kind.EPHEMERAL);
    notCompared.removeAll(layout.compared());
    audited.schema().deleteColumn().ifPresent(notCompared::remove);
    return new Comparison(
        buckets.sourceRows(),
        buckets.tableRows(),
        byKind.getOrDefault(Comparison.Kind.MISSING, 0L),
        byKind.getOrDefault(Comparison.Kind.EXTRA, 0L),
        byKind.getOrDefault(Comparison.Kind.DIFFERING, 0L),
        Collections.unmodifiableMap(byColumn),
        Stream.concat(names(notCompared).stream(), layout.query().unsent().stream()).toList(),
        listed.stream().sorted(BY_KEY).map(Listed::difference).toList());
  }

  private static int compare(List<@Nullable Object> first, List<@Nullable Object> second) {
    int order = 0;
    for (int i = 0; order == 0 && i < first.size(); i++) {
      order = compareValues(first.get(i), second.get(i));
    }
    return order;
  }

  @SuppressWarnings("unchecked") // Both are of one class.
  private static int compareValues(@Nullable Object first, @Nullable Object second) {
    if (first == null || second == null) {
      return Boolean.compare(first != null, second != null);
    }
    if (first.getClass() != second.getClass()) {
      return first.getClass().getName().compareTo(second.getClass().getName());
    }
    return first instanceof Comparable
        ? ((Comparable<Object>) first).compareTo(second)
        : first.toString().compareTo(second.toString());
  }
}
