package io.cdcwriter.internal.codec.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.type.TypedValue;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Hashes the values that a source has sent, alike in every JVM. Receipts store the results, so they
 * must not change. A value that a dead letter gives back has the hash that it had, in any zone.
 */
public final class ValueHashes {
  /** How many bytes are hashed at once. */
  public static final int STEP = 2 * Long.BYTES;

  private static final long FACTOR = 0x9E3779B97F4A7C15L;
  private static final long OTHER_FACTOR = 0xD6E8FEB86659FD93L;

  /**
   * Each keeps a word's bytes that lie before an end, counted from the start of the word before.
   */
  private static final long[] MASKS =
      LongStream.rangeClosed(-Long.BYTES, STEP)
          .map(bytes -> bytes >= Long.BYTES ? -1 : ~(-1L << (Byte.SIZE * Math.max(0, bytes))))
          .toArray();

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long NULL = ~of("");

  private ValueHashes() {}

  /** Each bit of either argument affects each bit of the result. */
  public static long mix(long hash, long next) {
    long mixed = (hash * FACTOR) ^ next;
    mixed = (mixed ^ (mixed >>> 32)) * OTHER_FACTOR;
    mixed = (mixed ^ (mixed >>> 32)) * OTHER_FACTOR;
    return mixed ^ (mixed >>> 32);
  }

  /** Is quicker than {@link #mix}, and good enough for a part of what is mixed in the end. */
  public static long fold(long seed, long next) {
    return product(seed ^ next, FACTOR);
  }

  private static long product(long left, long right) {
    return Math.multiplyHigh(left, right) ^ (left * right);
  }

  public static long of(byte[] bytes, int from, int to) {
    return bytes.length - from < STEP
        ? ofPadded(Arrays.copyOfRange(bytes, from, from + STEP), 0, to - from)
        : ofPadded(bytes, from, to - from);
  }

  /** Reads at least a {@link #STEP}, so that no branch depends on the length of a short text. */
  public static long ofPadded(byte[] bytes, int from, int length) {
    // Spread over all bits, or one character could cancel out a difference in length.
    long hash = FACTOR * (length + 1);
    if (length <= STEP) {
      long first = word(bytes, from) & MASKS[length + Long.BYTES];
      return step(hash, first, word(bytes, from + Long.BYTES) & MASKS[length]);
    }
    // The last step may overlap another, and so needs no mask.
    int last = from + length - STEP;
    hash = step(step(hash, bytes, from), bytes, last);
    for (int at = from + STEP; at < last; at += STEP) {
      hash = step(hash, bytes, at);
    }
    return hash;
  }

  private static long step(long hash, byte[] bytes, int at) {
    return step(hash, word(bytes, at), word(bytes, at + Long.BYTES));
  }

  private static long step(long hash, long first, long second) {
    return product(first ^ OTHER_FACTOR, second ^ hash);
  }

  private static long word(byte[] bytes, int at) {
    return (long) WORDS.get(bytes, at);
  }

  /** Takes a value as {@link ValueCopier} has copied it. */
  public static long of(@Nullable Object value) {
    if (value == null) {
      return NULL;
    } else if (value instanceof String text) {
      return of(text.getBytes(UTF_8));
    } else if (value instanceof byte[] bytes) {
      return of(bytes, 0, bytes.length);
    } else if (value instanceof Boolean flag) {
      return mix(1, flag ? 1 : 0);
    } else if (value instanceof Long || value instanceof Integer || value instanceof Short) {
      return ((Number) value).longValue();
    } else if (value instanceof Double || value instanceof Float) {
      return Double.doubleToLongBits(((Number) value).doubleValue());
    } else if (value instanceof UUID id) {
      return mix(mix(2, id.getMostSignificantBits()), id.getLeastSignificantBits());
    } else if (value instanceof LocalDate day) {
      return mix(3, day.toEpochDay());
    } else if (value instanceof Instant time) {
      return mix(mix(4, time.getEpochSecond()), time.getNano());
    } else if (value instanceof LocalDateTime time) {
      return mix(5, of(time.toInstant(ZoneOffset.UTC)));
    } else if (value instanceof Date time) {
      return ofLegacy(time);
    } else if (value instanceof Calendar time) {
      return of(time.toInstant().atZone(time.getTimeZone().toZoneId()));
    } else if (value instanceof Enum<?> constant) {
      return of(constant.name());
    } else if (value instanceof InetAddress address) {
      return of(address.getHostAddress());
    } else if (value instanceof ByteBuffer bytes) {
      byte[] copy = new byte[bytes.remaining()];
      bytes.duplicate().get(copy);
      return of(copy);
    }
    return ofOther(value);
  }

  /** Its text depends on the JVM's zone, and so do the milliseconds of a day or a time of day. */
  @SuppressWarnings("JavaUtilDate")
  private static long ofLegacy(Date time) {
    try {
      if (time instanceof java.sql.Date || time instanceof Time) {
        return of(ValueKinds.modern(time));
      }
    } catch (BadValueException ambiguous) {
      // Only its milliseconds are known.
    }
    return mix(mix(6, time.getTime()), time instanceof Timestamp exact ? exact.getNanos() : 0);
  }

  private static long ofOther(Object value) {
    try {
      if (value instanceof Map.Entry<?, ?> pair) {
        return mix(mix(7, of(pair.getKey())), of(pair.getValue()));
      }
      if (value instanceof TypedValue typed) {
        return of(typed.value());
      }
      Map<?, ?> fields = Containers.fields(value);
      if (fields != null || value instanceof Set) {
        // The order of these can differ from one JVM to the next.
        Collection<?> elements = fields != null ? fields.entrySet() : (Set<?>) value;
        return elements.stream().mapToLong(element -> mix(8, of(element))).sum();
      }
      if (value instanceof Collection || value.getClass().isArray()) {
        long hash = 9;
        for (Object element : Containers.elements(value, "a list")) {
          hash = mix(hash, of(element));
        }
        return hash;
      }
      return of(value.toString());
    } catch (BadValueException | RuntimeException unreadable) {
      // What cannot be compared equals nothing.
      return ThreadLocalRandom.current().nextLong();
    }
  }
}
