package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.CdcException;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes rows in any order and hands them back grouped by key, in bounded memory. What does not fit
 * goes to a temporary file that only this user can read, and that ends with the process.
 */
public final class Spill implements AutoCloseable {
  /** Where a row comes from. */
  public enum Side {
    SOURCE,
    VISIBLE,
    PHYSICAL
  }

  /**
   * One key's rows.
   *
   * @param copies how many rows each one stands for
   */
  public record Group(
      List<@Nullable Object> key, Map<Side, List<List<@Nullable Object>>> sides, long copies) {
    public List<List<@Nullable Object>> rows(Side side) {
      return sides.getOrDefault(side, List.of());
    }
  }

  private static final int PARTITIONS = 1024;
  private static final int MAX_ROWS_PER_KEY = 10_000;

  /** What a row takes in a map, beyond its bytes. */
  private static final int ENTRY_BYTES = 250;

  /** A run of records in the file starts with the place and length of the partition's last run. */
  private static final int LINK_BYTES = Long.BYTES + Integer.BYTES;

  private static final class Partition {
    ByteArrayOutputStream waiting = new ByteArrayOutputStream(0);
    long lastRun;
    int lastLength;
    long heapBytes;
  }

  /** A key's records. Where the whole row is the key, equal rows cancel and the rest is counted. */
  private static final class Records {
    final List<ByteBuffer> kept = new ArrayList<>(3);
    long copies;

    void count(ByteBuffer record) {
      if (copies == 0) {
        kept.add(record);
      }
      copies += side(record.duplicate()) == side(kept.get(0).duplicate()) ? 1 : -1;
      if (copies == 0) {
        kept.clear();
      }
    }
  }

  private final ComparedColumns layout;
  private final long maxBytes;
  private final List<Partition> partitions =
      Stream.generate(Partition::new).limit(PARTITIONS).toList();
  private long waitingBytes;
  private @Nullable FileChannel file;

  Spill(ComparedColumns layout, long maxBytes) {
    this.layout = layout;
    this.maxBytes = maxBytes;
  }

  /** Adds a row that starts with its key. */
  public void add(Side side, List<@Nullable Object> row) {
    List<@Nullable Object> key = layout.keyOf(row);
    Partition partition = partitions.get((int) (hash(key) % PARTITIONS));
    try {
      ByteArrayOutputStream record = new ByteArrayOutputStream(16 * row.size());
      DataOutputStream out = new DataOutputStream(record);
      Values.write(out, key);
      Values.write(out, side.name());
      Values.write(out, row);
      new DataOutputStream(partition.waiting).writeInt(record.size());
      record.writeTo(partition.waiting);
      partition.heapBytes += record.size() + ENTRY_BYTES;
      waitingBytes += record.size();
      if (waitingBytes > maxBytes / 2) {
        flush();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static long hash(List<@Nullable Object> key) {
    return (key.hashCode() * 0x9E3779B97F4A7C15L) >>> 32;
  }

  private void flush() throws IOException {
    if (file == null) {
      file =
          FileChannel.open(
              Files.createTempFile("cdc-writer-audit", null),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
    }
    for (Partition partition : partitions) {
      if (partition.waiting.size() > 0) {
        ByteBuffer run = ByteBuffer.allocate(LINK_BYTES + partition.waiting.size());
        run.putLong(partition.lastRun).putInt(partition.lastLength);
        run.put(partition.waiting.toByteArray()).flip();
        partition.lastRun = file.position();
        partition.lastLength = run.limit();
        partition.waiting = new ByteArrayOutputStream(0);
        while (run.hasRemaining()) {
          file.write(run);
        }
      }
    }
    waitingBytes = 0;
  }

  /** Hands over every key's rows. It may be called again. */
  public void forEach(Consumer<Group> groups, IntConsumer percentDone) {
    for (int i = 0; i < PARTITIONS; i++) {
      Partition partition = partitions.get(i);
      long shares = (partition.heapBytes + maxBytes - 1) / maxBytes;
      for (long share = 0; share < shares; share++) {
        for (Map.Entry<List<@Nullable Object>, Records> key :
            load(partition, share, shares).entrySet()) {
          groups.accept(decode(key.getKey(), key.getValue()));
        }
      }
      if (i % 16 == 0) {
        percentDone.accept(100 * i / PARTITIONS);
      }
    }
  }

  private Map<List<@Nullable Object>, Records> load(Partition partition, long share, long shares) {
    Map<List<@Nullable Object>, Records> byKey = new LinkedHashMap<>();
    ByteBuffer run = ByteBuffer.wrap(partition.waiting.toByteArray());
    long place = partition.lastRun;
    int length = partition.lastLength;
    while (true) {
      while (run.hasRemaining()) {
        ByteBuffer record = ByteBuffer.wrap(Values.readBytes(run));
        List<@Nullable Object> key = Values.readList(record);
        if (hash(key) / PARTITIONS % shares == share) {
          Records rows = byKey.computeIfAbsent(key, unused -> new Records());
          if (layout.keyless()) {
            rows.count(record);
          } else {
            rows.kept.add(record);
          }
          if (rows.kept.size() > MAX_ROWS_PER_KEY) {
            throw new CdcException(
                "one key has more than " + MAX_ROWS_PER_KEY + " rows. Name a key that is unique.");
          }
        }
      }
      if (length == 0) {
        return byKey;
      }
      run = read(place, length);
      place = run.getLong();
      length = run.getInt();
    }
  }

  private ByteBuffer read(long place, int length) {
    ByteBuffer run = ByteBuffer.allocate(length);
    try {
      while (run.hasRemaining()) {
        if (Objects.requireNonNull(file).read(run, place + run.position()) < 0) {
          throw new EOFException();
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return run.flip();
  }

  private static Group decode(List<@Nullable Object> key, Records records) {
    Map<Side, List<List<@Nullable Object>>> sides = new EnumMap<>(Side.class);
    for (ByteBuffer record : records.kept) {
      sides.computeIfAbsent(side(record), unused -> new ArrayList<>()).add(Values.readList(record));
    }
    return new Group(key, sides, Math.max(1, records.copies));
  }

  private static Side side(ByteBuffer record) {
    return Side.valueOf(String.valueOf(Values.read(record)));
  }

  @Override
  public void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
