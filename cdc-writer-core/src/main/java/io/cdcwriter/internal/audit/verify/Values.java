package io.cdcwriter.internal.audit.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.audit.verify.SourceBatch.Computed;
import io.cdcwriter.internal.audit.verify.SourceBatch.Unfit;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.TypedValue;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Writes decoded values as bytes and reads them back, equal. The codec cannot serve here: it
 * refuses some values that another writer may have stored, and it works by the column.
 */
final class Values {
  private Values() {}

  static void write(DataOutputStream out, @Nullable Object value) throws IOException {
    if (value == null) {
      out.write('0');
    } else if (value instanceof Long number) {
      tagged(out, 'l').writeLong(number);
    } else if (value instanceof String text) {
      writeBytes(tagged(out, 's'), text.getBytes(UTF_8));
    } else if (value instanceof Double number) {
      tagged(out, 'd').writeDouble(number);
    } else if (value instanceof Float number) {
      tagged(out, 'f').writeFloat(number);
    } else if (value instanceof Boolean flag) {
      tagged(out, 'b').writeBoolean(flag);
    } else if (value instanceof BigInteger number) {
      writeBytes(tagged(out, 'i'), number.toByteArray());
    } else if (value instanceof BigDecimal number) {
      writeBytes(tagged(out, 'n'), number.unscaledValue().toByteArray());
      out.writeInt(number.scale());
    } else if (value instanceof Instant time) {
      writePair(tagged(out, 't'), time.getEpochSecond(), time.getNano());
    } else if (value instanceof Duration time) {
      writePair(tagged(out, 'p'), time.toSeconds(), time.toNanosPart());
    } else if (value instanceof UUID id) {
      writePair(tagged(out, 'u'), id.getMostSignificantBits(), id.getLeastSignificantBits());
    } else if (value instanceof LocalDate day) {
      tagged(out, 'y').writeLong(day.toEpochDay());
    } else if (value instanceof ByteBuffer bytes) {
      writeBytes(tagged(out, 'x'), bytesOf(bytes));
    } else {
      writeComposite(out, value);
    }
  }

  private static void writeComposite(DataOutputStream out, Object value) throws IOException {
    if (value instanceof List<?> list) {
      tagged(out, 'L').writeInt(list.size());
      for (Object element : list) {
        write(out, element);
      }
    } else if (value instanceof Map<?, ?> map) {
      tagged(out, 'M').writeInt(map.size());
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        write(out, entry.getKey());
        write(out, entry.getValue());
      }
    } else if (value instanceof TypedValue typed) {
      writeBytes(tagged(out, 'T'), typed.type().text().getBytes(UTF_8));
      write(out, typed.value());
    } else if (value instanceof Unfit unfit) {
      writeBytes(tagged(out, 'U'), unfit.reason().getBytes(UTF_8));
    } else if (value instanceof Computed) {
      out.write('C');
    } else {
      throw new IllegalArgumentException("The codec does not decode to " + value.getClass());
    }
  }

  static @Nullable Object read(ByteBuffer in) {
    return switch (in.get()) {
      case '0' -> null;
      case 'l' -> Long.valueOf(in.getLong());
      case 's' -> readText(in);
      case 'd' -> Double.valueOf(in.getDouble());
      case 'f' -> Float.valueOf(in.getFloat());
      case 'b' -> Boolean.valueOf(in.get() != 0);
      case 'i' -> new BigInteger(readBytes(in));
      case 'n' -> new BigDecimal(new BigInteger(readBytes(in)), in.getInt());
      case 't' -> Instant.ofEpochSecond(in.getLong(), in.getLong());
      case 'p' -> Duration.ofSeconds(in.getLong(), in.getLong());
      case 'u' -> new UUID(in.getLong(), in.getLong());
      case 'y' -> LocalDate.ofEpochDay(in.getLong());
      case 'x' -> ByteBuffer.wrap(readBytes(in)).asReadOnlyBuffer();
      case 'L' -> readElements(in);
      case 'M' -> readEntries(in);
      case 'T' -> new TypedValue(ColumnType.parse(readText(in)), Objects.requireNonNull(read(in)));
      case 'U' -> new Unfit(readText(in));
      case 'C' -> new Computed();
      default -> throw new IllegalStateException("The temporary file is damaged");
    };
  }

  /** Reads a value that is known to be a list. */
  static List<@Nullable Object> readList(ByteBuffer in) {
    in.get();
    return readElements(in);
  }

  private static List<@Nullable Object> readElements(ByteBuffer in) {
    int size = in.getInt();
    List<@Nullable Object> list = new ArrayList<>(size);
    while (list.size() < size) {
      list.add(read(in));
    }
    return list;
  }

  private static Map<@Nullable Object, @Nullable Object> readEntries(ByteBuffer in) {
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    for (int left = in.getInt(); left > 0; left--) {
      map.put(read(in), read(in));
    }
    return map;
  }

  static byte[] bytesOf(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }

  private static DataOutputStream tagged(DataOutputStream out, char tag) throws IOException {
    out.write(tag);
    return out;
  }

  private static void writePair(DataOutputStream out, long first, long second) throws IOException {
    out.writeLong(first);
    out.writeLong(second);
  }

  private static void writeBytes(DataOutputStream out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  static byte[] readBytes(ByteBuffer in) {
    byte[] bytes = new byte[in.getInt()];
    in.get(bytes);
    return bytes;
  }

  private static String readText(ByteBuffer in) {
    return new String(readBytes(in), UTF_8);
  }
}
