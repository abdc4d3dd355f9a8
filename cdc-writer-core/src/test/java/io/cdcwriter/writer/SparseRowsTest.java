package io.cdcwriter.writer;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows that leave out different DEFAULT columns share an insert, and get the server's values. */
@Tag("lts")
class SparseRowsTest extends WriterTestBase {
  /** Each row has an id, and a random half of the fields. */
  private static Change[] sparse(int rows, Map<String, Object> fields) {
    Random random = new Random(1);
    List<String> names = new ArrayList<>(fields.keySet());
    Change[] changes = new Change[rows];
    for (int id = 0; id < rows; id++) {
      Collections.shuffle(names, random);
      Map<String, Object> row = row("id", id);
      names.subList(0, names.size() / 2).forEach(name -> row.put(name, fields.get(name)));
      changes[id] = Change.upsert(row);
    }
    return changes;
  }

  private static Map<String, Object> zeros(int columns) {
    Map<String, Object> fields = new LinkedHashMap<>();
    IntStream.range(0, columns).forEach(i -> fields.put("c" + i, 0));
    return fields;
  }

  private long inserts() {
    db.execute("SYSTEM FLUSH LOGS");
    String sql =
        "SELECT count() FROM system.query_log WHERE type = 'QueryFinish'"
            + " AND log_comment = 'cdc-writer insert' AND has(tables, currentDatabase() || '.t')";
    return Long.parseLong(select(sql).get(0));
  }

  @Test
  void tenSparseColumnsTakeOneInsert() {
    createAppendOnly(
        IntStream.range(0, 10)
            .mapToObj(i -> "c%1$s UInt64 DEFAULT id + %1$s + 1".formatted(i))
            .collect(joining(", ")));
    Change[] changes = sparse(2000, zeros(10));
    write(writer(), changes);

    List<String> expected = new ArrayList<>();
    for (int id = 0; id < changes.length; id++) {
      StringBuilder row = new StringBuilder().append(id);
      for (int i = 0; i < 10; i++) {
        row.append(' ').append(changes[id].row().containsKey("c" + i) ? 0 : id + i + 1);
      }
      expected.add(row.toString());
    }
    assertThat(rows("*", "t")).isEqualTo(expected);
    assertThat(inserts()).isOne();
  }

  @Test
  void theValuesAreThoseOfAnInsertForEachRow() {
    createAppendOnly(
        """
        chained String DEFAULT concat(text, toString(ratio), hidden),
        text LowCardinality(String) DEFAULT concat(unhex('ff'), toString(literal + plain)),
        hidden String MATERIALIZED toString(maybe IS NULL),
        maybe Nullable(Int32) DEFAULT nullIf(id % 3, 0),
        ratio Decimal(9, 2) DEFAULT toDecimal32(intDiv(100, divisor), 2),
        divisor UInt8 DEFAULT id % 7 + 1,
        at DateTime64(3, 'Europe/Berlin') DEFAULT toDateTime64(1698537600 + id * 900, 3),
        list Array(Nullable(Float32)) DEFAULT [toFloat32(id / 3), NULL],
        literal UInt8 DEFAULT 5,
        plain UInt8\
        """);
    db.execute("CREATE TABLE one_by_one AS t");
    Map<String, Object> fields =
        row(
            "chained",
            "x",
            "text",
            "y",
            "maybe",
            null,
            "ratio",
            1,
            "divisor",
            9,
            "at",
            "2020-01-01 00:00:00",
            "list",
            List.of(1),
            "literal",
            1,
            "plain",
            2);
    Change[] changes = sparse(16, fields);
    write(writer(), changes);
    for (Change change : changes) {
      db.execute(
          "INSERT INTO one_by_one (%s) VALUES (%s)"
              .formatted(
                  String.join(", ", change.row().keySet()),
                  change.row().values().stream()
                      .map(value -> value instanceof String ? "'" + value + "'" : "" + value)
                      .collect(joining(", "))));
    }

    String columns = "id, hex(toString(tuple(*))), toUnixTimestamp(at), hidden";
    assertThat(rows(columns, "t")).hasSize(16).isEqualTo(rows(columns, "one_by_one"));
    assertThat(inserts()).isOne();
  }

  @Test
  void randomValuesAgreeWithWhatIsMadeOfThemThroughARetry() {
    createAppendOnly(
        """
        c0 UInt64 DEFAULT rand64(), c1 UInt64 DEFAULT c0, c2 UInt64 DEFAULT id, c3 UInt64 DEFAULT id,
        unsent UInt64 DEFAULT rand64(1), c4 UInt64 DEFAULT unsent\
        """);
    db.execute("CREATE TABLE o (id UInt64, c0 UInt64) ENGINE = MergeTree ORDER BY id" + WINDOW);
    db.execute("CREATE MATERIALIZED VIEW v TO o AS SELECT id, c0 FROM t");
    proxy.once(FaultProxy.inserts(), Fault.lostReply());
    Change[] changes = sparse(200, zeros(5));
    write(writer(), changes);

    long random = List.of(changes).stream().filter(c -> !c.row().containsKey("c0")).count();
    assertThat(select("SELECT count(), uniqExactIf(c0, c0 > 0) FROM t"))
        .containsExactly("200 " + random);
    assertThat(rows("id", "t WHERE (c1 != 0 AND c1 != c0) OR (c4 != 0 AND c4 != unsent)"))
        .isEmpty();
    assertThat(rows("id, c0", "o")).isEqualTo(rows("id, c0", "t"));
    assertThat(inserts()).isBetween(2L, 3L);
  }

  @Test
  void aRowWhoseDefaultFailsOrWouldWrapIsSetAsideAlone() {
    createVersioned(
        "c0 UInt8 DEFAULT if(id = 100, 256, 1), c1 Int64 DEFAULT intDiv(1, id != 101),"
            + " c2 UInt64 DEFAULT id, c3 UInt64 DEFAULT id",
        "ORDER BY id");
    CdcWriter cdc = writerWithSink();
    for (Change bad : List.of(upsert(2, "id", 100, "c1", 0), upsert(3, "id", 101, "c0", 0))) {
      for (Change good : sparse(16, zeros(4))) {
        cdc.table(t()).write(Change.upsert(1, good.row()));
      }
      write(cdc, bad);
    }

    assertThat(letterVersions()).containsExactly(2L, 3L);
    assertThat(finalRows("count(), max(id)")).containsExactly("16 15");
  }

  @Test
  void patchesAndDeletesShareTheInsert() {
    createVersioned(
        "c0 UInt64 DEFAULT id + 1, c1 UInt64 DEFAULT c0 + 1, c2 UInt64 DEFAULT id + 3,"
            + " c3 UInt64 DEFAULT id + 4",
        "ORDER BY id");
    write(
        writer(),
        upsert(1, "id", 1, "c0", 10),
        upsert(2, "id", 2, "c1", 20),
        upsert(3, "id", 3, "c2", 30),
        upsert(4, "id", 4, "c3", 40),
        upsert(5, "id", 5, "c0", 50, "c3", 0),
        Change.patch(6, row("id", 1, "c0", 0)),
        Change.patch(7, row("id", 2, "c2", 0)),
        Change.delete(8, row("id", 6)));

    assertThat(finalRows("id, c0, c1, c2, c3"))
        .containsExactly("1 0 11 4 5", "2 3 20 0 6", "3 4 5 30 7", "4 5 6 7 40", "5 50 51 8 0");
    assertThat(inserts()).isOne();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "toString(toDateTime(id, 'UTC'))",
        "concat('at ', toDateTime(id, 'UTC'))",
        "toJSONString(map('at', toDateTime(id, 'UTC')))",
        "toJSONString([id / 0])"
      })
  void aDefaultThatWritesTextIsAsAnInsertComputesIt(String text) {
    assertThat(defaultInASparseBatch("String DEFAULT " + text))
        .isEqualTo(select("SELECT " + text + " FROM t WHERE id = 0"));
  }

  @Test
  void aDefaultSeesANestedArrayAsItIsStored() {
    assumeFalse(select("SELECT version()").get(0).startsWith("24."), "24.8 refuses such a table");
    assertThat(defaultInASparseBatch("String DEFAULT toString(`n.b`)"))
        .isEqualTo(select("SELECT toString(`n.b`) FROM t WHERE id = 0"));
  }

  /** Returns what the first row gets for {@code x}, in a batch that is worth filling in. */
  private List<String> defaultInASparseBatch(String x) {
    createAppendOnly(
        "n Nested(a UInt8, b UInt8), c0 UInt64 DEFAULT id, c1 UInt64 DEFAULT id, x " + x);
    List<Change> changes = new ArrayList<>();
    for (int id = 0; id < 8; id++) {
      Map<String, Object> row = row("id", id, "n.a", List.of(1, 2));
      List<String> names = List.of("c0", "c1", "x");
      for (int bit = 0; bit < names.size(); bit++) {
        if ((id >> bit & 1) == 1) {
          row.put(names.get(bit), "1");
        }
      }
      changes.add(Change.upsert(row));
    }
    write(writer(), changes.toArray(Change[]::new));
    return select("SELECT x FROM t WHERE id = 0");
  }
}
