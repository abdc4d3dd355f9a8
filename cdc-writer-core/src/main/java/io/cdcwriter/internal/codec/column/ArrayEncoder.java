package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ByteSink;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.value.Containers;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Array: where each row's elements end, then all the elements as one column. */
class ArrayEncoder extends Encoder {
  final ColumnType type;
  private final Encoder elements;
  private final ByteSink ends;
  private int count;

  ArrayEncoder(ColumnType type, Encoder elements, EncodeContext context, int expectedRows) {
    this.type = type;
    this.elements = elements;
    this.ends = context.sink(8L * expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    appendAll(Containers.spelled(value, type));
  }

  final void appendAll(@Nullable Object values) throws BadValueException {
    // Tests for classes come first, since one for an interface can cost more than an element.
    Collection<?> others =
        values instanceof ArrayList || isUnboxed(values)
            ? null
            : Containers.elements(values, "a collection or an array");
    int start = count;
    try {
      if (others != null) {
        for (Object element : others) {
          elements.append(element);
          count++;
        }
      } else if (values instanceof ArrayList<?> list) {
        for (int i = 0; i < list.size(); i++, count++) {
          elements.append(list.get(i));
        }
      } else {
        appendUnboxed(values);
      }
    } catch (BadValueException e) {
      throw e.within("element " + (count - start + 1));
    }
    ends.putLong(count);
  }

  /** Only to a Float type is a float the same number as the double that it widens to. */
  private boolean isUnboxed(@Nullable Object values) {
    return values instanceof long[]
        || values instanceof int[]
        || values instanceof double[]
        || (values instanceof float[] && elements instanceof FloatEncoder);
  }

  private void appendUnboxed(@Nullable Object values) throws BadValueException {
    if (values instanceof long[] longs && elements.copy(longs, 0, longs.length)) {
      count += longs.length;
    } else if (values instanceof long[] longs) {
      for (int i = 0; i < longs.length; i++, count++) {
        elements.appendLong(longs[i]);
      }
    } else if (values instanceof int[] ints) {
      for (int i = 0; i < ints.length; i++, count++) {
        elements.appendLong(ints[i]);
      }
    } else if (values instanceof double[] doubles) {
      for (int i = 0; i < doubles.length; i++, count++) {
        elements.appendDouble(doubles[i]);
      }
    } else if (values instanceof float[] floats) {
      for (int i = 0; i < floats.length; i++, count++) {
        elements.appendDouble(floats[i]);
      }
    }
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
