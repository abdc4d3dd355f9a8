package io.cdcwriter.internal.deliver;

import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.encode.Grouping;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.encode.Winners;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.memory.Budget;
import io.cdcwriter.internal.resolve.StoredRows;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A slice's encoded inserts, which count against the budget until it is closed. */
final class Batch implements AutoCloseable {
  record Piece(Rows rows, NativeBlock block) {}

  private final Budget budget;
  private final List<Piece> pieces = new ArrayList<>();

  long superseded;
  long changedValues;

  /** No two rows share a key, so the server need not look for such. */
  boolean distinctKeys;

  /** The most partitions that a dry run saw in any insert; 0 if there was none. */
  long partitions;

  @Nullable StoredRows builtOn;

  Batch(Budget budget) {
    this.budget = budget;
  }

  /** Encodes each change's own row, but for those that a newer one replaces. */
  void addWinners(RowEncoder encoder, ArrayPool pool, Grouping.Literals literals) {
    Rows rows = Rows.of(encoder.slice());
    Optional<BitSet> search = Winners.superseded(encoder.binding(), rows, pool);
    distinctKeys = search.isPresent();
    BitSet losers = search.orElseGet(BitSet::new);
    int lost = losers.cardinality();
    superseded = lost;
    if (lost > 0) {
      // Checked all the same, so that whether a row is bad does not depend on its batch.
      changedValues = encoder.check(rows.where(losers::get, lost));
      rows = rows.where(row -> !losers.get(row), rows.size() - lost);
    }
    add(encoder, rows, literals);
    for (Piece piece : pieces) {
      piece.block().columns().forEach(column -> changedValues += column.data().changedValues());
    }
  }

  void add(RowEncoder encoder, Rows rows, Grouping.Literals literals) {
    if (rows.size() == 0) {
      return;
    }
    for (Rows group : Grouping.of(encoder, rows, literals)) {
      NativeBlock block = encoder.encode(group);
      budget.add(block.size());
      pieces.add(new Piece(group, block));
    }
  }

  List<Piece> pieces() {
    return pieces;
  }

  List<String> columns() {
    return pieces.stream()
        .flatMap(piece -> piece.block().columns().stream())
        .map(NativeBlock.Column::name)
        .distinct()
        .toList();
  }

  @Override
  public void close() {
    for (Piece piece : pieces) {
      budget.release(piece.block().size());
      piece.block().release();
    }
    pieces.clear();
  }
}
