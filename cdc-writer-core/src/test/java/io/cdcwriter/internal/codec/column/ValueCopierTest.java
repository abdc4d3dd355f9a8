package io.cdcwriter.internal.codec.column;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.value.ValueCopier;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.sql.rowset.serial.SerialBlob;
import javax.sql.rowset.serial.SerialClob;
import org.junit.jupiter.api.Test;

class ValueCopierTest {
  private final ValueCopier snapshot = new ValueCopier(1 << 20);

  record Line(String sku, List<Integer> counts) {}

  record Point(double x, double y) {}

  @Test
  void immutableAndUnknownValuesPassAsTheyAre() throws BadValueException {
    for (Object value :
        List.of("a", 1L, BigDecimal.TEN, Instant.EPOCH, new Point(1, 2), new Object())) {
      assertThat(snapshot.copy(value)).isSameAs(value);
    }
  }

  @Test
  void laterChangesDoNotReachACopy() throws BadValueException {
    byte[] bytes = {1, 2};
    StringBuilder text = new StringBuilder("a");
    Timestamp time = Timestamp.from(Instant.ofEpochSecond(1, 5));
    int[][] matrix = {{1}};
    Map<String, Object> map = new HashMap<>(Map.of("set", Set.of(text)));
    List<Object> values =
        new ArrayList<>(List.of(bytes, ByteBuffer.wrap(bytes, 1, 1), time, matrix, map));

    List<?> copy = (List<?>) snapshot.copy(values);
    bytes[1] = 9;
    text.append("b");
    time.setNanos(0);
    matrix[0][0] = 9;
    map.clear();
    values.clear();

    assertThat(copy.toArray())
        .isEqualTo(
            new Object[] {
              new byte[] {1, 2},
              ByteBuffer.wrap(new byte[] {2}),
              Timestamp.from(Instant.ofEpochSecond(1, 5)),
              new int[][] {{1}},
              Map.of("set", Set.of("a"))
            });
  }

  @Test
  void aCopiedRecordStillFitsATupleByNameOrPosition() throws BadValueException {
    List<Integer> counts = new ArrayList<>(List.of(1));
    List<Object> copy = List.of(snapshot.copy(snapshot.copy(new Line("a", counts))));
    counts.clear();

    assertThat(Columns.decode(Columns.of("Tuple(String, Array(Int8))", Columns.STRICT, copy)))
        .containsExactly(List.of("a", List.of(1L)));
    assertThat(
            Columns.decode(
                Columns.of("Tuple(counts Array(Int8), sku String)", Columns.STRICT, copy)))
        .containsExactly(List.of(List.of(1L), "a"));
  }

  @Test
  void largeObjectsAreReadWhileTheyAreOpen() throws BadValueException, SQLException {
    assertThat(snapshot.copy(new SerialBlob(new byte[] {1}))).isEqualTo(new byte[] {1});
    assertThat(snapshot.copy(new SerialClob("é".toCharArray()))).isEqualTo("é");
  }

  @Test
  void theLimitCoversAllValuesSinceTheReset() throws BadValueException {
    snapshot.copy(new byte[600_000]);
    assertThat(snapshot.bytes()).isBetween(600_000L, 601_000L);
    assertThatThrownBy(() -> snapshot.copy("a".repeat(600_000)))
        .hasMessageContaining("1048576 bytes");

    snapshot.reset();

    assertThat(snapshot.copy("a".repeat(600_000))).asString().hasSize(600_000);
  }

  @Test
  void endlessValuesAreRefused() {
    List<Object> cycle = new ArrayList<>();
    cycle.add(cycle);
    Object shared = List.of();
    for (int i = 0; i < 90; i++) {
      shared = List.of(shared, shared);
    }

    for (Object value : List.of(cycle, shared, Collections.nCopies(Integer.MAX_VALUE, null))) {
      snapshot.reset();
      assertThatThrownBy(() -> snapshot.copy(value)).isInstanceOf(BadValueException.class);
    }
  }
}
