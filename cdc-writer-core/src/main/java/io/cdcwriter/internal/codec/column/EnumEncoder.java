package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.type.StorageType;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Enum8 and Enum16. The server would store an unknown number, and then fail to read the column. */
final class EnumEncoder extends FixedWidthEncoder {
  private final Map<String, Integer> codes;
  private final Set<Integer> known;
  private final int lowest;

  EnumEncoder(StorageType.Enumeration shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
    this.codes = shape.codes();
    this.known = Set.copyOf(codes.values());
    this.lowest = Collections.min(known);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof CharSequence || value instanceof Character) {
      appendLabel(value.toString());
    } else if (value instanceof Enum<?> constant) {
      appendLabel(constant.name());
    } else if (value instanceof Number number && Numbers.isLong(number)) {
      appendLong(number.longValue());
    } else {
      throw BadValueException.wrongClass(value, "a label, a Java enum or a label's number");
    }
  }

  private void appendLabel(String label) throws BadValueException {
    Integer code = codes.get(label);
    if (code == null) {
      throw new BadValueException("the enum has no such label; add it to the type");
    }
    data.put(code, width);
  }

  @Override
  void appendLong(long value) throws BadValueException {
    if (value != (int) value || !known.contains((int) value)) {
      throw new BadValueException("the enum has no label with that number; add it to the type");
    }
    Integer namesake = codes.get(Long.toString(value));
    if (namesake != null && namesake != value) {
      throw new BadValueException(
          "the number is one label's name and another's number; send the label as text");
    }
    data.put(value, width);
  }

  @Override
  void appendDefault() throws BadValueException {
    data.put(lowest, width);
  }
}
