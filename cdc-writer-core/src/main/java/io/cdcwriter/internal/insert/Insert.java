package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.encode.Rows;
import java.util.List;
import java.util.UUID;

/**
 * One block, whose bytes are the same in every attempt.
 *
 * @param id starts each of its deduplication tokens
 * @param keysSeldomRepeat if so, the server is spared its search for replaced rows
 */
public record Insert(UUID id, Rows rows, NativeBlock block, long bytes, boolean keysSeldomRepeat) {
  public Insert(Rows rows, NativeBlock block, boolean keysSeldomRepeat) {
    this(UUID.randomUUID(), rows, block, block.size(), keysSeldomRepeat);
  }

  public Insert withId(UUID other) {
    return new Insert(other, rows, block, bytes, keysSeldomRepeat);
  }

  public List<String> columns() {
    return block.names();
  }
}
