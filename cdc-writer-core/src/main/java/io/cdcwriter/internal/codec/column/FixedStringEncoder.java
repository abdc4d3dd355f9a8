package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Utf8;
import io.cdcwriter.internal.codec.text.Texts;
import io.cdcwriter.internal.codec.type.StorageType;
import org.jspecify.annotations.Nullable;

/**
 * FixedString. Short text is padded with zeros and counted, since {@code length} and {@code LIKE}
 * see them. Where the padding could not be told from the value, it is refused.
 */
final class FixedStringEncoder extends FixedWidthEncoder {
  FixedStringEncoder(StorageType.FixedString shape, EncodeContext context, int expectedRows) {
    super(shape, context, expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    byte[] bytes = Utf8.bytesOf(value);
    if (bytes != null) {
      if (bytes.length != width) {
        throw wrongLength(bytes.length);
      }
      data.putBytes(bytes);
      return;
    }
    String text = value instanceof String string ? string : Texts.of(value);
    if (text == null) {
      throw BadValueException.wrongClass(value, "text or bytes");
    }
    long length = Utf8.length(text);
    if (length > width || (length < width && text.endsWith("\0"))) {
      throw wrongLength(length);
    }
    Utf8.put(text, length, data);
    if (length < width) {
      data.putZeros(width - (int) length);
      context.changes++;
    }
  }

  private BadValueException wrongLength(long length) {
    return new BadValueException(
        "the value has " + length + " bytes, not " + width + "; use the type String");
  }
}
