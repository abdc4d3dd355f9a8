package io.cdcwriter.internal.buffer;

import io.cdcwriter.Change.Occurrence;
import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.value.ValueHashes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a replay of some changes would repeat: the stream of each, its position there, and a hash of
 * all that the source sent.
 */
public final class ChangeIds {
  /** The stream of the changes that name none. */
  public static final long UNNAMED = 0;

  private final ChangeBuffer buffer;
  private final int from;
  private final IntFunction<@Nullable Version> inRow;
  private final long[] hashes;
  private final long[] streams;
  private final List<Span.Listed> all;

  /**
   * Hashes a range.
   *
   * @param inRow gives the position of a change whose version is a field of its row
   */
  public ChangeIds(ChangeRange range, IntFunction<@Nullable Version> inRow) {
    this.inRow = inRow;
    buffer = range.buffer();
    from = range.from();
    hashes = ofValues(range);
    buffer.completeHashes(from, hashes);
    streams = new long[buffer.hasStreams() ? range.size() : 0];
    mixPositions();
    Map<Long, Collector> byStream = new LinkedHashMap<>();
    collect(from, range.to(), byStream);
    all = byStream.values().stream().map(Collector::result).toList();
  }

  /** Returns a hash of each change's values alone. */
  public static long[] ofValues(ChangeRange range) {
    ChangeBuffer buffer = range.buffer();
    long[] hashes = new long[range.size()];
    if (!buffer.before().all().isEmpty()) {
      buffer.before().all().forEach(field -> field.addHashes(range.from(), hashes));
      Arrays.setAll(hashes, i -> hashes[i] == 0 ? 0 : ValueHashes.mix(1, hashes[i]));
    }
    buffer.after().all().forEach(field -> field.addHashes(range.from(), hashes));
    return hashes;
  }

  /** Returns a hash of some fields of each change. */
  public static long[] ofFields(ChangeRange range, List<? extends @Nullable Cells> fields) {
    long[] hashes = new long[range.size()];
    for (Cells cells : fields) {
      if (cells instanceof FieldVector field) {
        field.addHashes(range.from(), hashes);
      }
    }
    return hashes;
  }

  private void mixPositions() {
    Map<String, Long> byName = new HashMap<>();
    String previous = null;
    for (int i = 0; i < streams.length; i++) {
      String name = buffer.stream(from + i);
      if (name != null) {
        streams[i] =
            name.equals(previous)
                ? streams[i - 1]
                : byName.computeIfAbsent(name, text -> ValueHashes.of(text) | 1);
        Version position = buffer.positionInStream(from + i);
        hashes[i] = with(hashes[i] + streams[i], position.high(), position.low());
      }
      previous = name;
    }
  }

  static long with(long hash, long high, long low) {
    return ValueHashes.mix(ValueHashes.fold(hash, high), low);
  }

  /** Lists the changes that their range still includes. */
  public List<Span.Listed> list(ChangeRange range) {
    return range.remaining() == hashes.length ? all : list(range.included());
  }

  /** Sorts changes by their streams, and leaves out those that have no position. */
  public List<Span.Listed> list(int[] changes) {
    Map<Long, Collector> byStream = new LinkedHashMap<>();
    for (int start = 0, end = 1; start < changes.length; end++) {
      if (end == changes.length || changes[end] != changes[end - 1] + 1) {
        collect(changes[start], changes[end - 1] + 1, byStream);
        start = end;
      }
    }
    return byStream.values().stream().map(Collector::result).toList();
  }

  /** Most changes rise within a stream, so only the ends of such runs need a closer look. */
  private void collect(int first, int to, Map<Long, Collector> byStream) {
    for (int start = first, end; start < to; start = end) {
      end = start + 1;
      Version position = position(start);
      if (position != null) {
        while (end < to && risesAt(end)) {
          end++;
        }
        byStream
            .computeIfAbsent(stream(start), stream -> new Collector(stream, position))
            .add(start, end);
      }
    }
  }

  private boolean risesAt(int change) {
    int before = change - 1;
    if (stream(change) != stream(before)) {
      return false;
    } else if (stream(change) != UNNAMED) {
      return buffer.positionInStream(change).compareTo(buffer.positionInStream(before)) >= 0;
    } else if (buffer.hasVersion(change) && buffer.hasVersion(before)) {
      return buffer.compareVersions(change, before) >= 0;
    }
    Version position = position(change);
    return position != null && position.compareTo(Objects.requireNonNull(position(before))) >= 0;
  }

  public long hash(int change) {
    return hashes[change - from];
  }

  /** Returns a hash of the stream's name. */
  public long stream(int change) {
    return streams.length == 0 ? UNNAMED : streams[change - from];
  }

  /** Returns null unless the change is a dead letter's. */
  public @Nullable Occurrence occurrence(int change) {
    return buffer.occurrence(change);
  }

  /** Returns null for a change that has neither a position nor a version. */
  public @Nullable Version position(int change) {
    if (stream(change) != UNNAMED) {
      return buffer.positionInStream(change);
    }
    return buffer.hasVersion(change) ? buffer.version(change) : inRow.apply(change);
  }

  private final class Collector {
    private final long stream;

    /** The start and the end of each run. */
    private final IntStream.Builder runs = IntStream.builder();

    private Version lowest;
    private Version highest;
    private boolean rising = true;
    private int size;

    Collector(long stream, Version first) {
      this.stream = stream;
      lowest = first;
      highest = first;
    }

    void add(int start, int end) {
      Version first = Objects.requireNonNull(position(start));
      Version last = Objects.requireNonNull(position(end - 1));
      rising &= first.compareTo(highest) >= 0;
      lowest = first.compareTo(lowest) < 0 ? first : lowest;
      highest = last.compareTo(highest) > 0 ? last : highest;
      runs.add(start).add(end);
      size += end - start;
    }

    Span.Listed result() {
      return new Span.Listed(
          new Span(stream, lowest, highest), rising, size == hashes.length ? hashes : copy());
    }

    private long[] copy() {
      long[] own = new long[size];
      int[] bounds = runs.build().toArray();
      for (int i = 0, at = 0; i < bounds.length; i += 2) {
        int length = bounds[i + 1] - bounds[i];
        System.arraycopy(hashes, bounds[i] - from, own, at, length);
        at += length;
      }
      return own;
    }
  }
}
