package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.internal.audit.verify.Spill.Group;
import io.cdcwriter.internal.schema.Column;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the differences of one comparison, so that the next can tell which have lasted. A
 * missing or extra row goes by its key. A wrong value goes by what is stored, since the rest of its
 * row and the source's value may change all the time.
 *
 * <p>It is a Bloom filter, so its size is fixed and it never forgets a difference. After millions
 * of them it starts to take new ones for old.
 */
final class SeenDifferences {
  private static final int BITS = 1 << 24;

  private final BitSet bits = new BitSet(BITS);
  private final boolean keyIsUnique;
  private long count;

  SeenDifferences(boolean keyIsUnique) {
    this.keyIsUnique = keyIsUnique;
  }

  /** Adds a key's differences. If there was an earlier comparison, it must have had them too. */
  void add(Group group, ComparedColumns layout, @Nullable SeenDifferences earlier) {
    for (UUID digest : digests(group, layout).toList()) {
      if (earlier == null || earlier.has(digest)) {
        places(digest).forEach(bits::set);
        count++;
      }
    }
  }

  long count() {
    return count;
  }

  boolean hasAnyOf(Group group, ComparedColumns layout) {
    return digests(group, layout).anyMatch(this::has);
  }

  private boolean has(UUID digest) {
    return places(digest).allMatch(bits::get);
  }

  private Stream<UUID> digests(Group group, ComparedColumns layout) {
    Stream.Builder<UUID> digests = Stream.builder();
    for (Mismatch mismatch : Mismatch.in(group, layout, keyIsUnique)) {
      List<@Nullable Object> stored = mismatch.stored();
      if (stored == null || mismatch.source() == null) {
        digests.add(digest(group, mismatch.kind().name(), null));
      } else {
        for (Column column : mismatch.columns()) {
          digests.add(digest(group, column.name(), stored.get(layout.compared().indexOf(column))));
        }
      }
    }
    return digests.build();
  }

  private static UUID digest(Group group, String subject, @Nullable Object value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      Values.write(new DataOutputStream(bytes), Arrays.asList(group.key(), subject, value));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return UUID.nameUUIDFromBytes(bytes.toByteArray());
  }

  private static IntStream places(UUID digest) {
    long high = digest.getMostSignificantBits();
    long low = digest.getLeastSignificantBits();
    return IntStream.of((int) (high >>> 32), (int) high, (int) (low >>> 32), (int) low)
        .map(part -> part & (BITS - 1));
  }
}
