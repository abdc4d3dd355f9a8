package io.cdcwriter.internal.buffer;

import io.cdcwriter.Change.Occurrence;
import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.value.ValueHashes;
import java.util.Arrays;
import java.util.HashMap;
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
    streams = buffer.hasStreams() ? streams(range) : new long[0];
    hashes = ofValues(range);
    buffer.mixVersions(from, hashes);
    for (int i = 0; i < streams.length; i++) {
      Version position = streams[i] == UNNAMED ? null : buffer.position(from + i);
      if (position != null) {
        hashes[i] = with(hashes[i] + streams[i], position.high(), position.low());
      }
    }
    all =
        streams.length == 0 && buffer.versionsRise(from, range.to())
            ? List.of(new Span.Listed(between(from, range.to() - 1), true, hashes))
            : Span.list(this, IntStream.range(from, range.to()).toArray());
  }

  private Span between(int first, int last) {
    return new Span(
        UNNAMED, Objects.requireNonNull(position(first)), Objects.requireNonNull(position(last)));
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

  private static long[] streams(ChangeRange range) {
    Map<String, Long> byName = new HashMap<>();
    long[] streams = new long[range.size()];
    String previous = null;
    for (int i = 0; i < streams.length; i++) {
      String name = range.buffer().stream(range.from() + i);
      if (name != null) {
        streams[i] =
            name.equals(previous)
                ? streams[i - 1]
                : byName.computeIfAbsent(name, text -> ValueHashes.of(text) | 1);
      }
      previous = name;
    }
    return streams;
  }

  static long with(long hash, long high, long low) {
    return ValueHashes.mix(ValueHashes.fold(hash, high), low);
  }

  /** Lists the changes that their range still includes. */
  public List<Span.Listed> list(ChangeRange range) {
    return range.remaining() == hashes.length ? all : Span.list(this, range.included());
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

  public boolean hasPosition(int change) {
    return buffer.hasVersion(change) || position(change) != null;
  }

  /** Compares the positions of two changes of one stream. */
  public int compare(int first, int second) {
    return stream(first) == UNNAMED && buffer.hasVersion(first) && buffer.hasVersion(second)
        ? buffer.compareVersions(first, second)
        : Objects.requireNonNull(position(first))
            .compareTo(Objects.requireNonNull(position(second)));
  }

  /** Returns null for a change that has neither a position nor a version. */
  public @Nullable Version position(int change) {
    Version position = buffer.position(change);
    return position != null ? position : inRow.apply(change);
  }
}
