package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Utf8;
import io.cdcwriter.internal.codec.type.StorageType;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** UUID. It reads text itself, because {@link UUID#fromString} pads "1-2-3-4-5". */
final class UuidEncoder extends FixedWidthEncoder {
  UuidEncoder(StorageType.Uuid shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof UUID uuid) {
      data.putLong(uuid.getMostSignificantBits());
      data.putLong(uuid.getLeastSignificantBits());
    } else if (value instanceof CharSequence text) {
      appendText(text);
    } else {
      byte[] bytes = Utf8.bytesOf(value);
      if (bytes == null || bytes.length != width) {
        throw BadValueException.wrongClass(value, "a UUID, its text, or its 16 bytes");
      }
      ByteBuffer halves = ByteBuffer.wrap(bytes);
      data.putLong(halves.getLong());
      data.putLong(halves.getLong());
    }
  }

  private void appendText(CharSequence text) throws BadValueException {
    boolean dashed = text.length() == 36;
    if (!dashed && text.length() != 32) {
      throw malformed();
    }
    long half = 0;
    int digits = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      boolean dash = dashed && (i == 8 || i == 13 || i == 18 || i == 23);
      if (dash ? c != '-' : !HexFormat.isHexDigit(c)) {
        throw malformed();
      }
      if (!dash) {
        half = (half << 4) | HexFormat.fromHexDigit(c);
        if (++digits % 16 == 0) {
          data.putLong(half);
        }
      }
    }
  }

  private static BadValueException malformed() {
    return new BadValueException(
        "the text is not a UUID; send 32 hexadecimal digits, plain or grouped 8-4-4-4-12");
  }
}
