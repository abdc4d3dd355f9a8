package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.ShortText;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.text.ValueRules.Fallback;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.objects.Unreadable;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Encodes one column of a batch. Each value adds exactly one row, or throws and leaves the column
 * as it was. Not thread-safe.
 */
public final class ColumnEncoder {
  private final ColumnType type;
  private final EncodeContext context;
  private final Encoder root;
  private int rows;
  private boolean released;
  private boolean hasFlaggedNull;

  private ColumnEncoder(ColumnType type, EncodeContext context, int expectedRows) {
    this.type = type;
    this.context = context;
    this.root = Encoders.createColumn(type, context, expectedRows);
  }

  /**
   * Returns an empty column.
   *
   * @throws IllegalArgumentException the type is not {@linkplain ColumnType#supported() supported}
   */
  public static ColumnEncoder create(
      ColumnType type, ValueRules rules, int expectedRows, ArrayPool pool) {
    if (!type.supported()) {
      throw new IllegalArgumentException("Values of type " + type + " cannot be written");
    }
    return new ColumnEncoder(type, new EncodeContext(rules, pool), expectedRows);
  }

  /** Returns an empty column whose arrays come from no shared pool. */
  public static ColumnEncoder create(ColumnType type, ValueRules rules, int expectedRows) {
    return create(type, rules, expectedRows, new ArrayPool(0));
  }

  public static ColumnEncoder of(ColumnType type, ValueRules rules, List<?> values)
      throws BadValueException {
    ColumnEncoder column = create(type, rules, values.size());
    for (Object value : values) {
      column.append(value);
    }
    return column;
  }

  public void append(@Nullable Object value) throws BadValueException {
    long changes = context.changes;
    try {
      put(value);
    } catch (Exception e) {
      fallBack(value, undo(e, changes));
    }
    rows++;
  }

  private void put(@Nullable Object value) throws BadValueException {
    if (value == null && context.rules.hasNullFlag()) {
      root.appendDefault();
      hasFlaggedNull = true;
    } else {
      root.append(value);
    }
  }

  /** Whether a default stands for a NULL, which the column's flag has to mark. */
  public boolean hasFlaggedNull() {
    return hasFlaggedNull;
  }

  public void appendLong(long value) throws BadValueException {
    long changes = context.changes;
    try {
      root.appendLong(value);
    } catch (BadValueException e) {
      fallBack(value, undo(e, changes));
    }
    rows++;
  }

  /** Appends each number in turn. If one is refused, those before it stay. */
  public void appendLongs(long[] values, int from, int to) throws BadValueException {
    if (root.copy(values, from, to)) {
      rows += to - from;
      return;
    }
    for (int i = from; i < to; i++) {
      appendLong(values[i]);
    }
  }

  public void appendDouble(double value) throws BadValueException {
    long changes = context.changes;
    try {
      root.appendDouble(value);
    } catch (BadValueException e) {
      fallBack(value, undo(e, changes));
    }
    rows++;
  }

  /** Appends an instant, given as microseconds since 1970-01-01T00:00Z. */
  public void appendEpochMicros(long micros) throws BadValueException {
    long second = Math.floorDiv(micros, 1_000_000);
    int nano = Math.floorMod(micros, 1_000_000) * 1000;
    long changes = context.changes;
    try {
      root.appendInstant(second, nano);
    } catch (BadValueException e) {
      fallBack(Instant.ofEpochSecond(second, nano), undo(e, changes));
    }
    rows++;
  }

  public void appendDecimal(long digits, int scale) throws BadValueException {
    long changes = context.changes;
    try {
      root.appendDecimal(digits, scale);
    } catch (Exception e) {
      fallBack(BigDecimal.valueOf(digits, scale), undo(e, changes));
    }
    rows++;
  }

  /** Appends the {@link ShortText} at this place. */
  public void appendShortText(byte[] bytes, int at) throws BadValueException {
    long changes = context.changes;
    try {
      root.appendShortText(bytes, at);
    } catch (Exception e) {
      fallBack(ShortText.read(bytes, at), undo(e, changes));
    }
    rows++;
  }

  /** Appends each text in turn. If one is refused, those before it stay. */
  public void appendShortTexts(ShortText.Run run) throws BadValueException {
    if (!(context.rules.hasNullFlag() && run.hasNull()) && root.copy(run, false)) {
      rows += run.to() - run.from();
      return;
    }
    for (int i = run.from(); i < run.to(); i++) {
      if (run.nullBit(i) == 0) {
        appendShortText(run.bytes(), run.start(i));
      } else {
        append(null);
      }
    }
  }

  /** Appends what the server stores for a column that has no DEFAULT and is left out. */
  public void appendDefault() {
    try {
      root.appendDefault();
    } catch (BadValueException full) {
      root.truncate(rows);
      throw new IllegalStateException(full.getMessage(), full);
    }
    rows++;
  }

  /** A caller's collection or record can throw anything, which makes it a bad value too. */
  private BadValueException undo(Exception failure, long changes) {
    root.truncate(rows);
    context.changes = changes;
    return failure instanceof BadValueException bad
        ? bad
        : BadValueException.failed("reading the value", failure);
  }

  private void fallBack(@Nullable Object value, BadValueException refusal)
      throws BadValueException {
    Fallback fallback = context.rules.fallback();
    Object replacement = null;
    if (fallback instanceof Fallback.Convert convert) {
      try {
        replacement =
            convert
                .function()
                .apply(value instanceof Unreadable unread ? unread.original() : value);
      } catch (Exception e) {
        throw BadValueException.failed(refusal.getMessage() + ". The column's converter", e);
      }
    } else if (!(fallback instanceof Fallback.StoreNull
        && (type.acceptsNull() || context.rules.hasNullFlag()))) {
      throw refusal;
    }
    long changes = context.changes;
    try {
      replacement = new ValueCopier(Limits.COLUMN_BYTES).copy(replacement);
      if (replacement != null || !(fallback instanceof Fallback.Convert own && own.isKey())) {
        put(replacement);
        context.changes++;
        return;
      }
    } catch (Exception e) {
      throw undo(e, changes).within("after the column's converter");
    }
    throw new BadValueException(
        refusal.getMessage()
            + ". A key or version is never clamped or set to NULL, as two rows could merge; give it"
            + " a value with convertWhenBad, or name the source's key if this is not part of it");
  }

  /** Whether a value has lost digits, even one that was then taken back. */
  public boolean hasRounded() {
    return context.hasRounded;
  }

  /** Returns how many values were replaced, rounded or padded, or left out of JSON. */
  public long changedValues() {
    return context.changes;
  }

  /** Returns the number of bytes that {@link #writeTo} writes. */
  public long size() {
    return rows == 0 ? 0 : root.size();
  }

  /** Writes the column's data. Every call writes the same bytes. */
  public void writeTo(OutputStream out) throws IOException {
    if (released) {
      throw new IllegalStateException("The column was released");
    }
    if (rows > 0) {
      root.writePrefix(out);
      root.writeData(out);
    }
  }

  /** Returns the buffers to the pool. The column cannot be used afterwards. */
  public void release() {
    released = true;
    root.release();
  }

  Encoder root() {
    return root;
  }

  public int rows() {
    return rows;
  }
}
