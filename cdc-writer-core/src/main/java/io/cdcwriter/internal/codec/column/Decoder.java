package io.cdcwriter.internal.codec.column;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the data of a column whose prefix has been read. */
interface Decoder {
  List<@Nullable Object> read(int rows) throws IOException;
}
