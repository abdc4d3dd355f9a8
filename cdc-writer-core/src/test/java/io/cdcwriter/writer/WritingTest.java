package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Offsets;
import io.cdcwriter.RowWriter;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.testkit.FaultProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WritingTest extends WriterTestBase {
  record Order(long id, String status) {}

  @Test
  void theHighestVersionWinsInAnyOrder() {
    createVersioned("s String");
    CdcWriter cdc = writer();
    write(
        cdc,
        upsert(11, "id", 1, "s", "paid"),
        upsert(10, "id", 1, "s", "new"),
        Change.delete(9, row("id", 2)));
    write(cdc, upsert(10, "id", 1, "s", "new"), upsert(8, "id", 2, "s", "late"));

    assertThat(finalRows("id, s")).containsExactly("1 paid");
  }

  @Test
  void ofEqualVersionsTheLastWins() {
    createVersioned("s String, n UInt64 DEFAULT id * 2");
    write(
        writer(),
        upsert(5, "id", 1, "s", "a"),
        Change.delete(5, row("id", 1)),
        upsert(5, "id", 1, "s", "b", "n", 7),
        upsert(5, "id", 1, "s", "c"),
        upsert(5, "id", 2, "s", "d", "n", 7),
        Change.delete(5, row("id", 2)));

    assertThat(finalRows("id, s, n")).containsExactly("1 c 2");
  }

  @Test
  void aColumnLeftOutGetsItsDefaultAndNullStaysNull() {
    createAppendOnly(
        "plain Int32, literal Nullable(Int32) DEFAULT 7, computed Nullable(UInt64) DEFAULT id + 100");
    write(
        writer(),
        Change.upsert(row("id", 1)),
        Change.upsert(row("id", 2, "plain", 5, "literal", null, "computed", null)),
        Change.upsert(row("id", 3, "literal", 1)));

    assertThat(rows("*", "t")).containsExactly("1 0 7 101", "2 5 \\N \\N", "3 0 1 103");
    assertThat(proxy.requests(FaultProxy.inserts())).hasSize(2);
  }

  @Test
  void namesMatchIgnoringCaseWhereThatIsUnambiguous() {
    createVersioned("status String, ab String, AB String");
    write(
        writerWithSink(),
        upsert(1, "ID", 1, "Status", "x", "AB", "upper"),
        upsert(2, "id", 2, "status", "y", "ab", "lower"),
        upsert(3, "id", 3, "Ab", "either"),
        upsert(4, "id", 4, "status", "one", "STATUS", "two"));

    assertThat(finalRows("id, status, ab, AB")).containsExactly("1 x  upper", "2 y lower ");
    assertThat(letters)
        .extracting(letter -> letter.reason())
        .containsExactly(
            "field `Ab` could mean any of the columns `ab`, `AB`",
            "column `status` String: two fields of the row name this column");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a-b c",
        "x`); DROP TABLE t; --",
        "it's \\ \"so\"",
        "naïve 名前",
        "line\nbreak",
        "{x:String}?%s",
        "a.b",
        "TTL"
      })
  void anyNameWorks(String name) {
    String quoted = "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
    db.execute(
        "CREATE TABLE %1$s (%1$s UInt64, n Int8 MATERIALIZED %1$s + 1, s String, `v, (1` UInt64, `d'` UInt8, CONSTRAINT %1$s CHECK %1$s != 9)"
                .formatted(quoted)
            + " ENGINE = ReplacingMergeTree(`v, (1`, `d'`) ORDER BY "
            + quoted);
    CdcWriter cdc = writerWithSink();
    TableWriter table = cdc.table(db.table(quoted));
    table.write(upsert(1, name, 1, "n", 5, "s", "kept"));
    table.write(upsert(2, name, 2));
    table.write(upsert(3, name, 9));
    cdc.flush();
    table.write(Change.patch(4, row(name, 1, "n", 6)));
    table.write(Change.delete(5, row(name, 2)));
    cdc.flush();

    assertThat(rows(quoted + ", n, s", quoted + " FINAL")).containsExactly("1 6 kept");
    assertThat(letterVersions()).containsExactly(3L);
    assertThat(cdc.table(letters.get(0).table())).isSameAs(table);
  }

  @Test
  void takesRecordsTypedRowsAndWideVersions() {
    db.execute(
        "CREATE TABLE t (id UInt64, status String, at DateTime64(6, 'UTC'), x Float64, v UInt128, d Bool)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    CdcWriter cdc = writer();
    RowWriter rows = cdc.table(t()).rowWriter("id", "status", "at", "x");
    rows.setLong(0, 2)
        .set(1, "typed")
        .setEpochMicros(2, 1_000_001)
        .setDouble(3, 0.5)
        .upsert(new Version(1, 0));
    rows.setLong(0, 9).set(1, "cancelled").cancel();
    rows.setLong(0, 3).upsert(1);
    rows.setLong(0, 4).upsert(1);
    rows.setLong(0, 4).delete(2);
    write(cdc, Change.upsert(new Version(0, -1), new Order(1, "record")));

    assertThat(finalRows("id, status, at, x, v"))
        .containsExactly(
            "1 record 1970-01-01 00:00:00.000000 0 18446744073709551615",
            "2 typed 1970-01-01 00:00:01.000001 0.5 18446744073709551616",
            "3  1970-01-01 00:00:00.000000 0 1");
  }

  @Test
  void theCallerMayReuseWhatItWrote() {
    createAppendOnly("bytes String, list Array(Int32)");
    CdcWriter cdc = writer();
    byte[] bytes = {'a'};
    List<Integer> list = new ArrayList<>(List.of(1));
    Map<String, Object> row = row("id", 1, "bytes", bytes, "list", list);
    cdc.table(t()).write(Change.upsert(row));
    bytes[0] = 'b';
    list.add(2);
    row.put("id", 2);
    write(cdc, Change.upsert(row));

    assertThat(rows("*", "t")).containsExactly("1 a [1]", "2 b [1,2]");
  }

  @Test
  void aListOfMapsFillsANestedStructure() {
    createVersioned("items Nested(sku String, qty Nullable(Int32))");
    write(
        writerWithSink(),
        upsert(1, "id", 1, "items", List.of(row("sku", "a", "QTY", 2), row("sku", "b"))),
        upsert(2, "id", 2, "items", List.of(row("sku", "a", "colour", "red"))),
        upsert(3, "id", 3, "items.sku", List.of("c"), "items.qty", List.of(1, 2)));

    assertThat(finalRows("id, items.sku, items.qty")).containsExactly("1 ['a','b'] [2,NULL]");
    assertThat(letterVersions()).containsExactlyInAnyOrder(2L, 3L);
  }

  @Test
  void aTimeVersionComesFromTheRowAndNeverFromAPosition() {
    db.execute(
        "CREATE TABLE t (id UInt64, s String, at DateTime64(3), d UInt8) ENGINE = ReplacingMergeTree(at, d) ORDER BY id");
    CdcWriter cdc = writer();
    write(
        cdc,
        Change.upsert(row("id", 1, "s", "new", "at", Instant.ofEpochSecond(20))),
        Change.upsert(row("id", 1, "s", "old", "at", Instant.ofEpochSecond(10))),
        Change.upsert(row("id", 2, "s", "gone", "at", Instant.ofEpochSecond(10))),
        Change.delete(row("id", 2, "at", Instant.ofEpochSecond(11))));

    assertThat(finalRows("id, s")).containsExactly("1 new");
    assertThat(stopOn(cdc, upsert(30, "id", 1)))
        .hasMessageContaining("the version column `at` is a time");
    assertThat(stopOn(writer(), Change.delete(row("id", 1))))
        .hasMessageContaining("has no version")
        .hasMessageContaining("time of deletion");
  }

  @Test
  void aChangeThatTheEngineWouldMisreadIsBad() {
    db.execute(
        "CREATE TABLE t (id UInt64, v UInt32, d UInt8) ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    CdcWriter cdc = writerWithSink();
    cdc.table(t(), t -> t.clamp("v", "d"));
    write(
        cdc,
        upsert(1L << 32, "id", 1),
        upsert(2, "id", 2, "v", 3),
        upsert(3, "id", 3, "d", 2),
        Change.upsert(row("id", 4)),
        upsert(5, "v", 5),
        upsert(6, "id", 6, "v", "6"));

    assertThat(finalRows("id, v")).containsExactly("6 6");
    assertThat(letters)
        .extracting(letter -> letter.reason())
        .satisfiesExactly(
            reason -> assertThat(reason).startsWith("column `v` UInt32"),
            reason -> assertThat(reason).contains("another value for the version column"),
            reason -> assertThat(reason).contains("only 0 or 1"),
            reason -> assertThat(reason).contains("has no version"),
            reason -> assertThat(reason).contains("lacks the key column `id`"));
  }

  @Test
  void aDeleteStopsATableThatCannotTakeOne() {
    createAppendOnly("s String");
    assertThat(stopOn(writerWithSink(), Change.delete(1, row("id", 1))))
        .hasMessageContaining("append-only");

    db.execute(
        "DROP TABLE t",
        "CREATE TABLE t (id UInt64, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY id");
    assertThat(stopOn(writerWithSink(), Change.delete(1, row("id", 1))))
        .hasMessageContaining("a version and a delete column");
    assertThat(letters).isEmpty();
  }

  @Test
  void aBatchGoesByRowsByBytesOrByLinger() {
    createAppendOnly("s String");
    TableWriter byRows = open(builder().batchRows(2)).table(t());
    byRows.write(Change.upsert(row("id", 1)));
    byRows.write(Change.upsert(row("id", 2)));
    byRows.write(Change.upsert(row("id", 99)));
    open(builder().batchBytes(10_000))
        .table(t())
        .write(Change.upsert(row("id", 3, "s", "x".repeat(10_000))));
    CdcWriter lingering = open(builder().linger(Duration.ofMillis(20)));
    Offsets<String> offsets = lingering.offsets();
    lingering.table(t()).write(Change.upsert(row("id", 4)));
    offsets.mark("four");

    await("three batches", () -> rows("id", "t").size() == 4 && offsets.safe().isPresent());
    assertThat(rows("id", "t")).containsExactly("1", "2", "3", "4");
  }

  @Test
  void manyThreadsShareASmallBudgetAcrossTables() {
    IntStream.range(0, 4)
        .forEach(
            i ->
                db.execute(
                    "CREATE TABLE t"
                        + i
                        + " (id UInt64, s String) ENGINE = MergeTree ORDER BY id"
                        + WINDOW));
    CdcWriter cdc = open(builder().memoryBudget(1 << 20));
    List<Thread> threads =
        IntStream.range(0, 8)
            .mapToObj(
                thread ->
                    new Thread(
                        () -> {
                          for (int id = thread; id < 40_000; id += 8) {
                            cdc.table(db.table("t" + id / 8 % 4))
                                .write(Change.upsert(row("id", id, "s", "v" + id)));
                          }
                        }))
            .toList();
    threads.forEach(Thread::start);
    await("the producers", () -> threads.stream().noneMatch(Thread::isAlive));
    cdc.flush();

    assertThat(
            select(
                "SELECT count(), uniqExact(id), countIf(s = concat('v', toString(id))) FROM merge('^t')"))
        .containsExactly("40000 40000 40000");
    assertThat(cdc.stats().bufferedBytes()).isZero();
  }

  @Test
  void aHotKeyIsSentOnceUnlessAViewWouldMissItsOtherRows() {
    createVersioned("n Int32");
    Change[] changes =
        IntStream.range(0, 10).mapToObj(n -> upsert(n, "id", 1, "n", n)).toArray(Change[]::new);
    CdcWriter plain = writer();
    write(plain, changes);
    db.execute(
        "CREATE MATERIALIZED VIEW log ENGINE = MergeTree ORDER BY n"
            + WINDOW
            + " AS SELECT n FROM t");
    write(writer(), changes);

    assertThat(plain.stats().tables().get(t()).rows()).isEqualTo(1);
    assertThat(plain.stats().tables().get(t()).superseded()).isEqualTo(9);
    assertThat(finalRows("id, n")).containsExactly("1 9");
    assertThat(rows("groupArray(n)", "log")).containsExactly("[0,1,2,3,4,5,6,7,8,9]");
  }

  @Test
  void openingSaysWhatIsWrong() {
    createVersioned("s String");
    CdcWriter cdc = writer();

    assertThatThrownBy(() -> cdc.table("t"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("database.table");
    assertThatThrownBy(() -> cdc.table(db.table("none")))
        .isInstanceOf(CdcException.class)
        .hasMessageContaining("does not exist");
    assertThatThrownBy(() -> cdc.table(t(), t -> t.json("typo"))).hasMessageContaining("`typo`");
    assertThat(cdc.table(t(), t -> t.json("S")))
        .isSameAs(cdc.table(t()))
        .isSameAs(cdc.table(t(), t -> t.json("S")));
    assertThatThrownBy(() -> cdc.table(t(), t -> t.key("s"))).hasMessageContaining("other options");
    assertThatThrownBy(() -> open(builder().credentials("nobody", "hunter2")).table(t()))
        .hasMessageContaining("516")
        .hasMessageNotContaining("hunter2");
  }
}
