package io.cdcwriter.internal.audit;

import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Comparison.Difference;
import io.cdcwriter.internal.audit.Spill.Group;
import io.cdcwriter.internal.schema.Column;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Counts mismatches, and lists those with the lowest keys. */
final class Tally {
  private record Listed(List<@Nullable Object> key, Difference difference) {}

  private static final Comparator<Listed> BY_KEY = (a, b) -> compare(a.key(), b.key());

  private final Subject subject;
  private final Layout layout;
  private final Map<Comparison.Kind, Long> byKind = new EnumMap<>(Comparison.Kind.class);
  private final Map<String, Long> byColumn = new TreeMap<>();
  private final PriorityQueue<Listed> listed = new PriorityQueue<>(BY_KEY.reversed());

  private Tally(Subject subject, Layout layout) {
    this.subject = subject;
    this.layout = layout;
  }

  static Comparison of(Subject subject, Suspects suspects) {
    Tally tally = new Tally(subject, suspects.layout());
    suspects.rows().forEach(tally::add, done -> subject.tell("comparing values: " + done + "%"));
    return tally.result(suspects.buckets());
  }

  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  private void add(Group group) {
    for (Mismatch mismatch : Mismatch.in(group, layout, subject.schema().isKeyed())) {
      List<String> columns = Columns.names(mismatch.columns());
      byKind.merge(mismatch.kind(), 1L, Long::sum);
      columns.forEach(column -> byColumn.merge(column, 1L, Long::sum));
      Map<String, @Nullable Object> key = Columns.shown(layout.key(), group.key());
      listed.add(
          new Listed(
              group.key(), new Difference(mismatch.kind(), key, columns, mismatch.problem())));
      if (listed.size() > subject.scope().listed()) {
        listed.remove();
      }
    }
  }

  private Comparison result(Buckets buckets) {
    List<Column> notCompared = new ArrayList<>(subject.schema().columns().values());
    notCompared.removeIf(column -> column.kind() == Column.Kind.EPHEMERAL);
    notCompared.removeAll(layout.compared());
    subject.schema().deleteColumn().ifPresent(notCompared::remove);
    return new Comparison(
        buckets.sourceRows(),
        buckets.tableRows(),
        byKind.getOrDefault(Comparison.Kind.MISSING, 0L),
        byKind.getOrDefault(Comparison.Kind.EXTRA, 0L),
        byKind.getOrDefault(Comparison.Kind.DIFFERING, 0L),
        Collections.unmodifiableMap(byColumn),
        Columns.names(notCompared),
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
