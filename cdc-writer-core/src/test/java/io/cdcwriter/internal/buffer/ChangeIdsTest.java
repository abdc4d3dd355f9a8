package io.cdcwriter.internal.buffer;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.Change;
import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.codec.value.ValueHashes;
import io.cdcwriter.internal.memory.ArrayPool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ChangeIdsTest {
  private static final int CHANGES = 40;

  @Test
  void eachStreamIsListedWithItsSpanAndItsHashesInOrder() {
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      ChangeBuffer buffer = new ChangeBuffer(new ArrayPool(0), new ValueCopier(1 << 20), 1 << 20);
      Map<Integer, Version> positions = fill(buffer, random);
      ChangeRange range = new ChangeRange(buffer, random.nextInt(5), CHANGES, Set.of());
      ChangeIds ids = new ChangeIds(range, positions::get);
      random.ints(random.nextInt(3), range.from(), CHANGES).forEach(range::skip);

      List<List<?>> expected = new ArrayList<>();
      Arrays.stream(range.included())
          .boxed()
          .filter(positions::containsKey)
          .collect(groupingBy(ids::stream, LinkedHashMap::new, toList()))
          .forEach(
              (stream, changes) -> {
                List<Version> own = changes.stream().map(positions::get).toList();
                expected.add(
                    List.of(
                        new Span(stream, Collections.min(own), Collections.max(own)),
                        own.equals(own.stream().sorted().toList()),
                        changes.stream().map(ids::hash).toList()));
              });

      assertThat(ids.list(range).stream().map(ChangeIdsTest::parts))
          .as("seed %s", seed)
          .containsExactlyElementsOf(expected);
    }
  }

  @Test
  void aTextsLengthDoesNotCancelOutItsCharacters() {
    Map<Long, String> byHash = new HashMap<>();
    for (int zeros = 0; zeros < 40; zeros++) {
      for (int ones = 0; ones < 40; ones++) {
        String text = "0".repeat(zeros) + "1".repeat(ones);
        assertThat(byHash.put(ValueHashes.of(text), text)).as(text).isNull();
      }
    }
  }

  private static List<?> parts(Span.Listed some) {
    return List.of(some.span(), some.rising(), Arrays.stream(some.hashes()).boxed().toList());
  }

  /** Adds runs of changes with versions, in two streams, with versions in the row, or with none. */
  private static Map<Integer, Version> fill(ChangeBuffer buffer, Random random) {
    Map<Integer, Version> positions = new HashMap<>();
    int kinds = 1 + random.nextInt(5);
    int kind = 0;
    long next = 100;
    for (int i = 0; i < CHANGES; i++) {
      kind = random.nextInt(4) == 0 ? random.nextInt(kinds) : kind;
      next += random.nextInt(30) == 0 ? -5 : random.nextInt(3);
      Version position = new Version(next / 8, -(8 - next % 8));
      Map<String, Integer> row = Map.of("n", i);
      buffer.add(
          switch (kind) {
            case 0 -> Change.upsert(position, row);
            case 1, 2 -> Change.upsert(1, row).withPosition("stream " + kind, position);
            default -> Change.upsert(row);
          });
      if (kind < 4) {
        positions.put(i, position);
      }
    }
    return positions;
  }
}
