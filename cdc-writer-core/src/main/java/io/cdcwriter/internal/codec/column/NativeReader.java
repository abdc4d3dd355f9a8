package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.TypedValue;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the Native format into canonical values: those that are stored alike are equal, and each
 * encodes again to what is stored.
 *
 * <p>They are Long (BigInteger for UInt64 and wider), Boolean, Float, Double, BigDecimal, String
 * (also for enums and IP addresses; a read-only ByteBuffer if it is not UTF-8), LocalDate, Instant,
 * Duration, UUID, List (also for tuples, and of pairs for a Map that repeats a key), Map (also for
 * JSON) and {@link TypedValue}.
 */
public final class NativeReader {
  private NativeReader() {}

  /**
   * Hands over each row of a result that was asked for with {@link NativeFormat#SELECT_SETTINGS},
   * holding one block at a time.
   *
   * @throws IOException the stream fails, ends within a block, or is not in this format
   */
  public static void read(
      InputStream stream, ZoneId serverZone, Consumer<List<@Nullable Object>> row)
      throws IOException {
    NativeInput in = new NativeInput(stream);
    Decoders decoders = new Decoders(in, serverZone);
    while (in.hasMore()) {
      int columnCount = in.readVarInt();
      int rows = in.readVarInt();
      if (columnCount == 0 && rows > 0) {
        throw NativeInput.malformed("a block has rows but no columns");
      }
      List<List<@Nullable Object>> columns = new ArrayList<>();
      for (int column = 0; column < columnCount; column++) {
        in.readString();
        columns.add(decoders.readColumn(in.readType(), rows));
      }
      for (int index = 0; index < rows; index++) {
        row.accept(Decoders.row(columns, index));
      }
    }
  }

  /** Returns the values that the server will hold once it has stored this column. */
  public static List<@Nullable Object> decode(
      NativeBlock.Column column, int rows, ZoneId serverZone) {
    if (rows != column.data().rows()) {
      throw new IllegalArgumentException(
          "Column " + column.name() + " has " + column.data().rows() + " rows, not " + rows);
    }
    return decode(column.data().root(), column.type(), rows, serverZone);
  }

  static List<@Nullable Object> decode(
      Encoder encoder, ColumnType type, int rows, ZoneId serverZone) {
    try {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream((int) encoder.size());
      encoder.writePrefix(bytes);
      encoder.writeData(bytes);
      return new Decoders(new NativeInput(bytes.toByteArray()), serverZone).readColumn(type, rows);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
