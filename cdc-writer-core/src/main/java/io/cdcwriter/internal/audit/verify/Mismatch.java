package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.internal.audit.verify.SourceBatch.Computed;
import io.cdcwriter.internal.audit.verify.SourceBatch.Unfit;
import io.cdcwriter.internal.audit.verify.Spill.Group;
import io.cdcwriter.internal.audit.verify.Spill.Side;
import io.cdcwriter.internal.schema.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A source row and a visible row of one key that differ, or one without the other.
 *
 * @param columns those that differ, if there are both
 */
public record Mismatch(
    @Nullable List<@Nullable Object> source,
    @Nullable List<@Nullable Object> stored,
    List<Column> columns) {

  /** Sets aside the rows that match, and pairs the rest. */
  public static List<Mismatch> in(Group group, ComparedColumns layout, boolean keyIsUnique) {
    List<List<@Nullable Object>> stored = new ArrayList<>(group.rows(Side.VISIBLE));
    List<List<@Nullable Object>> unmatched = new ArrayList<>();
    for (List<@Nullable Object> row :
        keyIsUnique ? single(group.rows(Side.SOURCE)) : group.rows(Side.SOURCE)) {
      IntStream.range(0, stored.size())
          .filter(i -> differing(layout, row, stored.get(i)).isEmpty())
          .findFirst()
          .ifPresentOrElse(stored::remove, () -> unmatched.add(row));
    }
    List<Mismatch> found = new ArrayList<>();
    for (List<@Nullable Object> row : unmatched) {
      if (stored.isEmpty()) {
        found.add(new Mismatch(row, null, List.of()));
      } else {
        List<@Nullable Object> other = stored.remove(0);
        found.add(new Mismatch(row, other, differing(layout, row, other)));
      }
    }
    for (List<@Nullable Object> row : stored) {
      found.add(new Mismatch(null, row, List.of()));
    }
    return found;
  }

  /** A row that is merely repeated does no harm, but there is no telling which of two is right. */
  private static List<List<@Nullable Object>> single(List<List<@Nullable Object>> rows) {
    for (List<@Nullable Object> row : rows) {
      List<@Nullable Object> first = rows.get(0);
      int number = row.size() - 1;
      if (!row.subList(0, number).equals(first.subList(0, number))) {
        throw new CdcException(
            "rows %s and %s of the source have the same key and different values"
                .formatted(first.get(number), row.get(number)));
      }
    }
    return rows.subList(0, Math.min(1, rows.size()));
  }

  private static List<Column> differing(
      ComparedColumns layout, List<@Nullable Object> source, List<@Nullable Object> stored) {
    List<Column> columns = new ArrayList<>();
    for (int i = layout.key().size(); i < layout.compared().size(); i++) {
      if (!Objects.equals(source.get(i), stored.get(i))
          && !(source.get(i) instanceof Computed)
          && !Objects.equals(layout.normal(source, i), layout.normal(stored, i))) {
        columns.add(layout.compared().get(i));
      }
    }
    return columns;
  }

  public Comparison.Kind kind() {
    if (source == null) {
      return Comparison.Kind.EXTRA;
    }
    return stored == null ? Comparison.Kind.MISSING : Comparison.Kind.DIFFERING;
  }

  /** Returns why the table cannot hold the source's row, or an empty text. */
  public String problem() {
    for (int i = 0; source != null && i < source.size(); i++) {
      if (source.get(i) instanceof Unfit unfit) {
        return unfit.reason();
      }
    }
    return "";
  }
}
