package io.cdcwriter.internal.deliver;

import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.memory.Budget;
import io.cdcwriter.internal.resolve.StoredRows;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A slice's encoded inserts, which count against the budget until it is closed. */
final class Batch implements AutoCloseable {
  record Insert(Rows rows, NativeBlock block) {}

  private final Budget budget;
  private final List<Insert> inserts = new ArrayList<>();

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

  void add(Rows rows, NativeBlock block) {
    budget.add(block.size());
    inserts.add(new Insert(rows, block));
  }

  List<Insert> inserts() {
    return inserts;
  }

  List<String> columns() {
    return inserts.stream()
        .flatMap(insert -> insert.block().columns().stream())
        .map(NativeBlock.Column::name)
        .distinct()
        .toList();
  }

  @Override
  public void close() {
    for (Insert insert : inserts) {
      budget.release(insert.block().size());
      insert.block().release();
    }
    inserts.clear();
  }
}
