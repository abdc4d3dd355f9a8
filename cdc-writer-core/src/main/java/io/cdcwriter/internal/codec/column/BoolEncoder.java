package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.type.StorageType;
import java.math.BigDecimal;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Bool. The server would store any byte, and print 2 as a true that does not equal true. */
final class BoolEncoder extends FixedWidthEncoder {
  BoolEncoder(StorageType.Bool shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof Boolean bool) {
      data.putByte(bool ? 1 : 0);
    } else if (value instanceof CharSequence || value instanceof Character) {
      switch (value.toString().toLowerCase(Locale.ROOT)) {
        case "true", "t", "yes", "y", "on", "1" -> data.putByte(1);
        case "false", "f", "no", "n", "off", "0" -> data.putByte(0);
        default -> throw neither();
      }
    } else if (value instanceof Number) {
      BigDecimal number = Numbers.exact(value);
      if (number.signum() != 0 && number.compareTo(BigDecimal.ONE) != 0) {
        throw neither();
      }
      data.putByte(number.signum());
    } else {
      throw BadValueException.wrongClass(value, "a Boolean, 0 or 1");
    }
  }

  @Override
  void appendLong(long value) throws BadValueException {
    if (value != 0 && value != 1) {
      throw neither();
    }
    data.putByte((int) value);
  }

  private static BadValueException neither() {
    return new BadValueException("the value is neither true nor false; send one of them, 1 or 0");
  }
}
