package io.cdcwriter.internal.memory;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Recycles the arrays behind batches, so that a steady stream of rows allocates nothing.
 * Thread-safe. Lengths are powers of two, and arrays of primitives come back with old contents.
 */
public final class ArrayPool {
  /** Below this length an allocation is cheaper than the lock. */
  private static final int MIN_POOLED_LENGTH = 256;

  private final long maxIdleBytes;
  private final Shelf<byte[]> bytes = new Shelf<>(1);
  private final Shelf<int[]> ints = new Shelf<>(4);
  private final Shelf<long[]> longs = new Shelf<>(8);
  private final Shelf<@Nullable Object[]> objects = new Shelf<>(4);
  private long idleBytes;

  public ArrayPool(long maxIdleBytes) {
    this.maxIdleBytes = maxIdleBytes;
  }

  public byte[] bytes(int minLength) {
    int length = roundUp(minLength);
    byte[] array = bytes.take(length);
    return array != null ? array : new byte[length];
  }

  public int[] ints(int minLength) {
    int length = roundUp(minLength);
    int[] array = ints.take(length);
    return array != null ? array : new int[length];
  }

  public long[] longs(int minLength) {
    int length = roundUp(minLength);
    long[] array = longs.take(length);
    return array != null ? array : new long[length];
  }

  /** Returns an array of nulls. */
  public @Nullable Object[] objects(int minLength) {
    int length = roundUp(minLength);
    @Nullable Object[] array = objects.take(length);
    return array != null ? array : new @Nullable Object[length];
  }

  public void recycle(byte[] array) {
    bytes.put(array, array.length);
  }

  public void recycle(int[] array) {
    ints.put(array, array.length);
  }

  public void recycle(long[] array) {
    longs.put(array, array.length);
  }

  public void recycle(@Nullable Object[] array) {
    Arrays.fill(array, null);
    objects.put(array, array.length);
  }

  private static int roundUp(int length) {
    return length <= 16 ? 16 : Math.toIntExact(Long.highestOneBit(length - 1L) << 1);
  }

  private final class Shelf<A> {
    private final long width;
    private final Map<Integer, ArrayDeque<A>> byLength = new HashMap<>();

    Shelf(int width) {
      this.width = width;
    }

    @Nullable A take(int length) {
      if (length < MIN_POOLED_LENGTH || width * length > maxIdleBytes) {
        return null;
      }
      synchronized (ArrayPool.this) {
        ArrayDeque<A> idle = byLength.get(length);
        A array = idle == null ? null : idle.pollLast();
        if (array != null) {
          idleBytes -= width * length;
        } else {
          // Lengths that are no longer asked for give way, or they would fill the pool for good.
          long limit = maxIdleBytes - width * length;
          bytes.dropUntil(limit);
          ints.dropUntil(limit);
          longs.dropUntil(limit);
          objects.dropUntil(limit);
        }
        return array;
      }
    }

    void put(A array, int length) {
      if (length < MIN_POOLED_LENGTH) {
        return;
      }
      synchronized (ArrayPool.this) {
        if (idleBytes + width * length <= maxIdleBytes) {
          byLength.computeIfAbsent(length, unused -> new ArrayDeque<>()).addLast(array);
          idleBytes += width * length;
        }
      }
    }

    private void dropUntil(long limit) {
      if (idleBytes > limit) {
        byLength.forEach(
            (length, idle) -> {
              while (idleBytes > limit && idle.pollFirst() != null) {
                idleBytes -= width * length;
              }
            });
      }
    }
  }
}
