package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.encode.Rows;
import java.util.List;
import java.util.UUID;

/**
 * One block, whose bytes are the same in every attempt.
 *
 * @param id starts each of its deduplication tokens
 * @param distinctKeys most rows have a key of their own, so the server need not look for others
 */
public record Insert(UUID id, Rows rows, NativeBlock block, long bytes, boolean distinctKeys) {
  public Insert(Rows rows, NativeBlock block, boolean distinctKeys) {
    this(UUID.randomUUID(), rows, block, block.size(), distinctKeys);
  }

  public List<String> columns() {
    return block.columns().stream().map(NativeBlock.Column::name).toList();
  }
}
