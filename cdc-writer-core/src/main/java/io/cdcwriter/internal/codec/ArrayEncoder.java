package io.cdcwriter.internal.codec;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.RandomAccess;
import org.jspecify.annotations.Nullable;

/** Array: where each row's elements end, then all the elements as one column. */
class ArrayEncoder extends Encoder {
  private final Encoder elements;
  private final ByteSink ends;
  private int count;

  ArrayEncoder(Encoder elements, EncodeContext context, int expectedRows) {
    this.elements = elements;
    this.ends = context.sink(8L * expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    appendAll(Containers.elements(value, "a collection or an array"));
  }

  final void appendAll(Iterable<?> values) throws BadValueException {
    int start = count;
    try {
      if (values instanceof List<?> list && list instanceof RandomAccess) {
        for (int i = 0, size = list.size(); i < size; i++, count++) {
          elements.append(list.get(i));
        }
      } else {
        for (Object element : values) {
          elements.append(element);
          count++;
        }
      }
    } catch (BadValueException e) {
      throw e.within("element " + (count - start + 1));
    }
    ends.putLong(count);
  }

  @Override
  final void appendDefault() throws BadValueException {
    ends.putLong(count);
  }

  @Override
  final void truncate(int rows) {
    ends.resize(8 * rows);
    count = rows == 0 ? 0 : (int) ends.longAt(rows - 1);
    elements.truncate(count);
  }

  @Override
  final long size() {
    return ends.size() + elements.size();
  }

  @Override
  final void writePrefix(OutputStream out) throws IOException {
    elements.writePrefix(out);
  }

  @Override
  final void writeData(OutputStream out) throws IOException {
    ends.writeTo(out);
    elements.writeData(out);
  }

  @Override
  final void release() {
    ends.release();
    elements.release();
  }
}
