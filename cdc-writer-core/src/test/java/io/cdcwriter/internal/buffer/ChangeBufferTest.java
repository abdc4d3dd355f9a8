package io.cdcwriter.internal.buffer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.Change;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.memory.ArrayPool;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChangeBufferTest {
  private static final int CHANGES = 13_000;
  private static final long MAX_BYTES = 8 << 20;

  private final ArrayPool pool = new ArrayPool(1 << 20);
  private final ChangeBuffer buffer = new ChangeBuffer(pool, new ValueCopier(1 << 20), MAX_BYTES);
  private final Random random = new Random(1);
  private final List<Change> sent = new ArrayList<>();
  private boolean hasNumbers;

  /**
   * The fields are text throughout, mostly text, of any kind, mostly small numbers, and late and
   * sparse.
   */
  private Map<String, @Nullable Object> row(int change) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    row.put("text", change < 300 ? null : textOrNull());
    row.put("mostly", random.nextInt(100) == 0 ? anyValue() : textOrNull());
    row.put("any", anyValue());
    if (hasNumbers) {
      row.put("whole", random.nextInt(700) == 0 ? anyValue() : (Object) (long) random.nextInt(128));
    }
    if (change > 700 && (change < 4000 || change > 8500) && random.nextInt(10) > 0) {
      row.put("sparse", textOrNull());
    }
    return row;
  }

  private @Nullable String textOrNull() {
    return random.nextInt(3) == 0 ? null : "7".repeat(random.nextInt(20));
  }

  private @Nullable Object anyValue() {
    return switch (random.nextInt(9)) {
      case 0 -> random.nextLong();
      case 1 -> random.nextInt();
      case 2 -> random.nextDouble();
      case 3 -> BigDecimal.valueOf(random.nextInt(), 2);
      case 4 -> Instant.ofEpochMilli(random.nextInt());
      case 5 -> "Zoë" + random.nextInt();
      case 6 -> "x".repeat(125 + random.nextInt(5));
      case 7 -> "half a pair \uD800";
      default -> textOrNull();
    };
  }

  private void fill() {
    for (int i = 0; i < CHANGES; i++) {
      if (random.nextInt(50) == 0) {
        Change failing = Change.upsert(new Unreadable(row(i)));
        assertThatThrownBy(() -> buffer.add(failing)).isInstanceOf(IllegalStateException.class);
      }
      sent.add(i % 3 == 0 ? Change.update(i, row(i), row(i)) : Change.upsert(i, row(i)));
      buffer.add(sent.get(i));
    }
  }

  /** Fails after it has given all of its fields. */
  private static final class Unreadable extends LinkedHashMap<String, @Nullable Object> {
    private static final long serialVersionUID = 1;

    Unreadable(Map<String, @Nullable Object> row) {
      super(row);
    }

    @Override
    public void forEach(BiConsumer<? super String, ? super @Nullable Object> action) {
      super.forEach(action);
      throw new IllegalStateException();
    }
  }

  @Test
  void givesBackEachChangeAsItWasSent() {
    fill();

    for (int i = 0; i < CHANGES; i++) {
      assertThat(buffer.change(i).row()).isEqualTo(sent.get(i).row());
      assertThat(buffer.change(i).before()).isEqualTo(sent.get(i).before());
    }
  }

  @Test
  void takesARecordAsTheMapOfItsComponents() {
    record Order(long id, String status) {}
    Change change = Change.update(1, new Order(7, "new"), new Order(7, "paid"));

    buffer.add(change);

    assertThat(change.row()).isEqualTo(Map.of("id", 7L, "status", "paid"));
    assertThat(change.row().get("status")).isEqualTo("paid");
    assertThat(buffer.change(0).row()).isEqualTo(change.row());
    assertThat(buffer.change(0).before()).isEqualTo(Map.of("id", 7L, "status", "new"));
  }

  @Test
  void hashesChangesAsStoredReceiptsHaveThem() {
    fill();

    ChangeIds all = new ChangeIds(new ChangeRange(buffer, 0, CHANGES, Set.of()), c -> null);
    ChangeIds last = new ChangeIds(new ChangeRange(buffer, 9000, CHANGES, Set.of()), c -> null);

    assertThat(IntStream.range(0, CHANGES).mapToLong(all::hash).sum())
        .isEqualTo(-8451656069828047125L);
    assertThat(IntStream.range(9000, CHANGES).mapToLong(last::hash).toArray())
        .isEqualTo(IntStream.range(9000, CHANGES).mapToLong(all::hash).toArray());
  }

  @Test
  void aChangeHasTheSameHashAmongOthersAsAlone() {
    fill();
    long[] among = ChangeIds.ofValues(new ChangeRange(buffer, 0, CHANGES, Set.of()));

    for (int i = 0; i < CHANGES; i += 7) {
      ChangeBuffer alone = new ChangeBuffer(pool, new ValueCopier(1 << 20), MAX_BYTES);
      alone.add(sent.get(i));
      assertThat(ChangeIds.ofValues(new ChangeRange(alone, 0, 1, Set.of())))
          .containsExactly(among[i]);
    }
  }

  @Test
  void textsThatDifferInOnePlaceOrInTheirFieldHashDifferently() {
    List<@Nullable String> texts = new ArrayList<>(Arrays.asList(null, ""));
    for (int length = 1; length <= 40; length++) {
      texts.add("\0".repeat(length));
      for (int at = 0; at < length; at++) {
        texts.add("\0".repeat(at) + "a" + "\0".repeat(length - at - 1));
      }
    }
    for (String text : texts) {
      buffer.add(Change.upsert(twoFields(text, "other")));
      buffer.add(Change.upsert(twoFields("other", text)));
    }

    assertThat(ChangeIds.ofValues(new ChangeRange(buffer, 0, buffer.size(), Set.of())))
        .doesNotHaveDuplicates();
  }

  private static Map<String, @Nullable Object> twoFields(@Nullable String a, @Nullable String b) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    row.put("a", a);
    row.put("b", b);
    return row;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "String",
        "Nullable(String)",
        "LowCardinality(Nullable(String))",
        "Nullable(Int8)",
        "Int32",
        "UInt64",
        "Nullable(Int128)"
      })
  void encodesRunsAsItDoesSingleValues(String type) throws IOException {
    hasNumbers = true;
    fill();

    for (FieldVector field : buffer.after().all()) {
      ColumnEncoder inRuns = column(type);
      ColumnEncoder singly = column(type);
      List<Integer> bad = new ArrayList<>();
      for (int change = 0; change < CHANGES; change = inRuns.rows()) {
        try {
          if (field.has(change)) {
            field.encode(change, CHANGES, inRuns);
          } else {
            inRuns.append(null);
          }
        } catch (BadValueException e) {
          bad.add(inRuns.rows());
          inRuns.appendDefault();
        }
      }
      List<Integer> expected = new ArrayList<>();
      for (Change change : sent) {
        try {
          singly.append(change.row().get(field.name()));
        } catch (BadValueException e) {
          expected.add(singly.rows());
          singly.appendDefault();
        }
      }

      assertThat(bad).as(field.name()).isEqualTo(expected);
      assertThat(bytes(inRuns)).as(field.name()).isEqualTo(bytes(singly));
    }
  }

  @Test
  void staysNearItsLimitWhenALateRowHasManyFields() {
    Map<String, Object> wide = new HashMap<>();
    for (int i = 0; i < 2000; i++) {
      wide.put("field" + i, i);
    }

    for (int i = 0; i < 50_000 && !buffer.isFull(); i++) {
      buffer.add(Change.upsert(i % 40_000 == 0 ? wide : Map.of("id", i)));
    }

    assertThat(buffer.change(40_000).row()).isEqualTo(wide);
    assertThat(buffer.bytes()).isLessThan(2 * MAX_BYTES);
  }

  private ColumnEncoder column(String type) {
    ValueRules rules = ValueRules.strict(ZoneOffset.UTC, "26.11");
    return ColumnEncoder.create(ColumnType.parse(type), rules, CHANGES, pool);
  }

  private static byte[] bytes(ColumnEncoder column) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    column.writeTo(bytes);
    return bytes.toByteArray();
  }
}
