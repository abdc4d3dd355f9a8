package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.Blocks;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Which stored rows to read: those that equal any of these rows in these columns.
 *
 * <p>The server reads a granule for each key in each part that may hold it. If the table sorts by
 * another column first, it reads the whole key column, since an upsert cannot say that its row is
 * new. Only updates with old images avoid that, and they may miss a second live row of their key.
 *
 * @param own how many of the rows, at the end, are whole rows that were not picked for resolving
 */
record Lookup(Rows rows, List<Slot> columns, int own) {
  private static final String OWN = "_cdc_own";

  /**
   * Finds the rows of the changes' keys.
   *
   * @param others whole rows, for which it leaves out the stored ones that they simply replace
   */
  static Lookup byKey(Binding binding, List<Edit> edits, Rows others) {
    Rows rows = new Rows(edits.size() + others.size());
    for (Edit edit : edits) {
      rows.add(edit.change(), null);
      if (edit.changesKey()) {
        rows.add(edit.change(), image(binding, edit.from()));
      }
    }
    for (int row = 0; row < others.size(); row++) {
      rows.addFrom(others, row);
    }
    return new Lookup(rows, binding.keys().key(), others.size());
  }

  /** Whether to leave it to the server to find the whole rows that move. */
  static boolean findsMoves(Binding binding) {
    return binding.version() != null
        && sortsByColumns(binding.keys())
        && (!binding.keys().mayRepartition() || Partitions.followFromPosition(binding))
        && (binding.buffer().operations().contains(Operation.UPSERT) || !sparesScan(binding));
  }

  /**
   * Looks only where the changes say that their rows are and go, if all of them say so and a search
   * by key would scan. What it finds counts only once it is {@linkplain #confirms confirmed}.
   */
  static Optional<Lookup> byPosition(Binding binding, List<Edit> edits) {
    if (!sparesScan(binding) || !edits.stream().allMatch(edit -> isPlaced(binding, edit))) {
      return Optional.empty();
    }
    Rows rows = new Rows(2 * edits.size());
    for (Edit edit : edits) {
      rows.add(edit.change(), image(binding, edit.from()));
      rows.add(edit.change(), image(binding, edit.to().over(edit.from())));
    }
    // Not the partition columns, in which a row may differ from the one that has replaced it.
    Set<Slot> columns = new LinkedHashSet<>(binding.keys().key());
    columns.addAll(binding.keys().sorting());
    return Optional.of(new Lookup(rows, List.copyOf(columns), 0));
  }

  /** Otherwise a row that a lookup leaves out could uncover one that it has replaced. */
  private static boolean sortsByColumns(Keys keys) {
    return keys.bare().containsAll(keys.sorting());
  }

  private static boolean sparesScan(Binding binding) {
    Keys keys = binding.keys();
    return !keys.sorting().stream().limit(keys.key().size()).allMatch(keys.key()::contains)
        && sortsByColumns(keys)
        && keys.sorting().stream()
            .map(Slot::name)
            .toList()
            .containsAll(binding.schema().storage().sortingColumns());
  }

  private static boolean isPlaced(Binding binding, Edit edit) {
    return edit.from().isKnown()
        && edit.version() != null
        && !edit.changesKey()
        // A delete is the last chance to remove a row that another writer has left elsewhere.
        && (!binding.keys().mayMove()
            || (binding.buffer().hasBefore(edit.change())
                && !binding.buffer().isDelete(edit.change())));
  }

  /**
   * Whether each key's row is where its first change says, and is older than that change. A key has
   * one live row unless a move was cut short, and the replay of that move meets its own version or
   * misses its row.
   */
  static boolean confirms(Histories found, List<Edit> edits, Keys keys) {
    Set<Key> seen = new HashSet<>();
    for (Edit edit : edits) {
      History history = found.of(edit.from());
      History.Known row = history.current();
      if (row == null
          || history.isAfter(edit.version())
          || history.isAt(edit.version())
          || (seen.add(edit.from().key())
              && (!row.live() || row.position().differs(edit.from(), keys.position())))) {
        return false;
      }
    }
    return true;
  }

  /** Returns the table that {@link #sql} reads. */
  NativeBlock encode(RowEncoder encoder) {
    if (own == 0) {
      return encoder.encode(rows, columns);
    }
    Set<Slot> slots = new LinkedHashSet<>(encoder.binding().keys().position());
    slots.add(Objects.requireNonNull(encoder.binding().version()));
    List<NativeBlock.Column> all = new ArrayList<>(encoder.encode(rows, slots).columns());
    int first = rows.size() - own;
    all.add(Blocks.column(OWN, "Bool", rows.size(), row -> row >= first, new ArrayPool(0)));
    return new NativeBlock(rows.size(), all);
  }

  /** Returns a FROM and a WHERE clause. */
  String sql(Binding binding) {
    String rowsOfKeys =
        "FROM %s WHERE %s"
            .formatted(binding.schema().name().sql(), in(binding, columns, Statement.BATCH));
    if (own == 0) {
      return rowsOfKeys;
    }
    String ownRows = Statement.BATCH + " WHERE " + OWN;
    return "%1$s AND NOT (%2$s AND %3$s < (SELECT min(%3$s) FROM %4$s))"
        .formatted(
            rowsOfKeys,
            in(binding, binding.keys().position(), ownRows),
            Sql.name(Objects.requireNonNull(binding.version()).name()),
            ownRows);
  }

  private static String in(Binding binding, List<Slot> slots, String table) {
    String names = Sql.names(slots.stream().map(Slot::name).toList());
    return "(%s) %s (SELECT %s FROM %s)".formatted(names, binding.schema().in(), names, table);
  }

  private static DerivedRow image(Binding binding, Position position) {
    DerivedRow image = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, position);
    position.copyTo(image);
    return image;
  }
}
