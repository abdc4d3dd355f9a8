package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.Utf8;
import io.cdcwriter.internal.codec.text.IpText;
import io.cdcwriter.internal.codec.type.StorageType;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Decodes the types whose values simply follow one another. */
final class ScalarDecoders {
  interface Value {
    @Nullable Object read() throws IOException;
  }

  private ScalarDecoders() {}

  static Decoder create(StorageType shape, NativeInput in) {
    return each(value(shape, in));
  }

  static Decoder each(Value value) {
    return rows -> {
      List<@Nullable Object> values = new ArrayList<>(Math.min(rows, 1 << 16));
      try {
        for (int row = 0; row < rows; row++) {
          values.add(value.read());
        }
      } catch (DateTimeException e) {
        throw new IOException("A stored time is beyond what Java can represent");
      }
      return values;
    };
  }

  private static Value value(StorageType shape, NativeInput in) {
    if (!(shape instanceof StorageType.Fixed fixed)) {
      return () -> textOrBytes(in.readBytes(in.readVarInt()));
    }
    int width = fixed.width();
    if (shape instanceof StorageType.Int integer) {
      if (width > 8 || (width == 8 && !integer.signed())) {
        return () -> in.readBig(width, integer.signed());
      }
      return () -> integer.signed() ? in.readSigned(width) : in.readUnsigned(width);
    }
    if (shape instanceof StorageType.Bool) {
      return () -> in.readByte() != 0;
    }
    if (shape instanceof StorageType.Floating && width == 8) {
      return () -> Double.longBitsToDouble(in.readUnsigned(8));
    }
    if (shape instanceof StorageType.Floating) {
      return () -> Float.intBitsToFloat((int) in.readUnsigned(width) << (32 - 8 * width));
    }
    if (shape instanceof StorageType.Decimal decimal) {
      return width <= 8
          ? () -> BigDecimal.valueOf(in.readSigned(width), decimal.scale())
          : () -> new BigDecimal(in.readBig(width, true), decimal.scale());
    }
    if (shape instanceof StorageType.FixedString) {
      return () -> withoutPadding(in.readBytes(width));
    }
    if (shape instanceof StorageType.Uuid) {
      return () -> new UUID(in.readUnsigned(8), in.readUnsigned(8));
    }
    if (shape instanceof StorageType.Ip) {
      return () ->
          width == 4
              ? IpText.formatIpv4((int) in.readUnsigned(4))
              : IpText.formatIpv6(in.readBytes(16));
    }
    if (shape instanceof StorageType.Enumeration enumeration) {
      Map<Long, Object> labels = new HashMap<>();
      enumeration.codes().forEach((label, code) -> labels.put((long) code, label));
      // The place of a NULL may hold a number that has no label.
      return () -> {
        Long code = in.readSigned(width);
        return labels.getOrDefault(code, code);
      };
    }
    return time(fixed, in);
  }

  private static Value time(StorageType.Fixed shape, NativeInput in) {
    int width = shape.width();
    if (shape instanceof StorageType.Date) {
      return () -> LocalDate.ofEpochDay(width == 2 ? in.readUnsigned(2) : in.readSigned(4));
    }
    if (shape instanceof StorageType.DateTime dateTime) {
      return () -> Instant.EPOCH.plus(ticks(in.readUnsigned(width), dateTime.scale()));
    }
    if (shape instanceof StorageType.Time time) {
      return () -> ticks(in.readSigned(width), time.scale());
    }
    return () -> {
      in.readByte();
      return List.of();
    };
  }

  private static Duration ticks(long ticks, int scale) {
    long perSecond = Numbers.powerOfTen(scale);
    return Duration.ofSeconds(ticks / perSecond, ticks % perSecond * Numbers.powerOfTen(9 - scale));
  }

  private static Object textOrBytes(byte[] bytes) {
    String text = Utf8.decode(bytes);
    return text != null ? text : ByteBuffer.wrap(bytes).asReadOnlyBuffer();
  }

  private static Object withoutPadding(byte[] bytes) {
    int length = bytes.length;
    while (length > 0 && bytes[length - 1] == 0) {
      length--;
    }
    String text = Utf8.decode(Arrays.copyOf(bytes, length));
    return text != null ? text : ByteBuffer.wrap(bytes).asReadOnlyBuffer();
  }
}
