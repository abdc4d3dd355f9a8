package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ByteSink;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.ShortText;
import io.cdcwriter.internal.codec.Utf8;
import io.cdcwriter.internal.codec.json.JsonText;
import io.cdcwriter.internal.codec.text.Texts;
import io.cdcwriter.internal.codec.value.Containers;
import org.jspecify.annotations.Nullable;

/** String: a length, then that many bytes. */
class StringEncoder extends ScalarEncoder {
  private static final int ROWS_PER_MARK = 64;

  /** Where every 64th row starts, so that finding a row needs no offset for each. */
  private final ByteSink marks;

  private int rows;

  StringEncoder(EncodeContext context, int expectedRows) {
    super(context, 16L * expectedRows);
    this.marks = context.sink(4L * (expectedRows / ROWS_PER_MARK + 1));
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof String text) {
      put(text);
    } else {
      appendOther(value);
    }
  }

  @Override
  final void appendShortText(byte[] bytes, int at) throws BadValueException {
    if (storesTextAsItIs()) {
      startRow();
      data.putBytes(bytes, at, ShortText.end(bytes, at));
    } else {
      super.appendShortText(bytes, at);
    }
  }

  @Override
  final boolean copy(ShortText.Run run, boolean nullsAreMarked) throws BadValueException {
    int start = run.start(run.from());
    int end = ShortText.end(run.bytes(), run.start(run.to() - 1));
    boolean fits = data.size() <= Limits.COLUMN_BYTES - (end - start);
    if (!storesTextAsItIs() || !fits || (!nullsAreMarked && run.hasNull())) {
      return false;
    }
    for (int i = run.from() + (-rows & (ROWS_PER_MARK - 1)); i < run.to(); i += ROWS_PER_MARK) {
      marks.putInt(data.size() + run.start(i) - start);
    }
    rows += run.to() - run.from();
    data.putBytes(run.bytes(), start, end);
    return true;
  }

  /** Subclasses check or change text. */
  final boolean storesTextAsItIs() {
    return getClass() == StringEncoder.class;
  }

  private void appendOther(@Nullable Object value) throws BadValueException {
    byte[] bytes = Utf8.bytesOf(value);
    if (bytes != null) {
      startRow();
      data.putVarInt(bytes.length);
      data.putBytes(bytes);
      return;
    }
    String text = Texts.of(value);
    put(text != null ? text : asJson(value));
  }

  private static String asJson(@Nullable Object value) throws BadValueException {
    if (!Containers.isList(value) && Containers.fields(value) == null) {
      throw BadValueException.wrongClass(value, "text, bytes, a number, a time, a map or a list");
    }
    JsonText.Cleaned json = JsonWriter.write(value);
    if (json.removed() > 0) {
      throw new BadValueException(
          "JSON has no NaN or Infinity; declare the column with json() to leave them out");
    }
    return json.text();
  }

  final void put(String text) throws BadValueException {
    startRow();
    int length = text.length();
    int start = data.size();
    data.putVarInt(length);
    byte[] array = data.reserve(length);
    int at = data.size();
    int allBits = 0;
    for (int i = 0; i < length; i++) {
      char c = text.charAt(i);
      allBits |= c;
      array[at + i] = (byte) c;
    }
    if (allBits < 0x80) {
      data.resize(at + length);
    } else {
      data.resize(start);
      putUnicode(text);
    }
  }

  private void putUnicode(String text) throws BadValueException {
    long length = Utf8.length(text);
    data.putVarInt((int) length);
    Utf8.put(text, length, data);
  }

  final int rows() {
    return rows;
  }

  private void startRow() throws BadValueException {
    if ((rows & (ROWS_PER_MARK - 1)) == 0) {
      marks.putInt(data.size());
    }
    rows++;
  }

  @Override
  void appendDefault() throws BadValueException {
    startRow();
    data.putByte(0);
  }

  @Override
  void truncate(int keptRows) {
    if (keptRows == rows) {
      return;
    }
    byte[] array = data.array();
    int at = marks.intAt(keptRows / ROWS_PER_MARK);
    for (int skipped = 0; skipped < keptRows % ROWS_PER_MARK; skipped++) {
      int length = 0;
      int shift = 0;
      do {
        length |= (array[at] & 0x7F) << shift;
        shift += 7;
      } while (array[at++] < 0);
      at += length;
    }
    data.resize(at);
    marks.resize(4 * ((keptRows + ROWS_PER_MARK - 1) / ROWS_PER_MARK));
    rows = keptRows;
  }

  @Override
  final void release() {
    super.release();
    marks.release();
  }
}
