package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.testkit.Fault;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A patch changes only the columns that it names, however the changes are batched. */
@Tag("lts")
class PatchedColumnsTest extends WriterTestBase {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 100})
  void batchingDoesNotDecideADefault(int batchRows) {
    createVersioned(
        "name String, n UInt8, slug String DEFAULT lower(name), first UInt64 DEFAULT _v,"
            + " raw String EPHEMERAL, loud String DEFAULT upper(concat(raw, name))");

    write(
        open(builder().batchRows(batchRows)),
        upsert(1, "id", 1, "name", "A", "raw", "x"),
        Change.patch(2, row("id", 1, "name", "B")),
        upsert(3, "id", 2, "name", "C"),
        Change.patch(4, row("id", 2, "raw", "y")),
        Change.patch(5, row("id", 2, "name", "D")),
        Change.patch(6, row("id", 2, "n", 1)));

    assertThat(finalRows("id, name, slug, first, loud"))
        .containsExactly("1 B a 1 XA", "2 D c 3 YC");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 100})
  void batchingDoesNotDecideAPartitionColumn(int batchRows) {
    createVersioned("at Date, day Date DEFAULT at", "PARTITION BY day ORDER BY id");

    write(
        open(builder().batchRows(batchRows)),
        upsert(1, "id", 1, "at", "2026-01-01", "day", "2026-01-01"),
        Change.patch(2, row("id", 1, "at", "2026-01-02")));

    assertThat(finalRows("day")).containsExactly("2026-01-02");
  }

  @Test
  void jsonWithinOtherTypesIsCopiedUnderAViewAndThroughALostReply() {
    assumeTrue(db.server().isAtLeast("25.6"));
    createVersioned(
        "n UInt8, doc JSON, any Dynamic, byName Map(String, JSON), pair Tuple(UInt8, JSON),"
            + " text String DEFAULT concat(toString(doc.x), toString(n))");
    db.execute(
        "CREATE TABLE o (id UInt64, type String) ENGINE = MergeTree ORDER BY id" + WINDOW,
        "CREATE MATERIALIZED VIEW v TO o AS SELECT id, dynamicType(doc.x) AS type FROM t",
        "ALTER TABLE t MODIFY SETTING non_replicated_deduplication_window = 100",
        "INSERT INTO t (id, doc, any, byName, pair, _v)"
            + " SELECT 1, '{\"x\": 1.0}'::JSON AS j, j, map('k', j), (1, j), 1");
    proxy.once(purpose("insert"), Fault.lostReply());

    write(writer(), Change.patch(2, row("id", 1, "n", 1)));

    String types = "mapValues(JSONAllPathsWithTypes(%s))";
    assertThat(
            finalRows(
                Stream.of(
                        "doc",
                        "assumeNotNull(dynamicElement(any, 'JSON'))",
                        "byName['k']",
                        "pair.2")
                    .map(types::formatted)
                    .collect(Collectors.joining(", ", "n, arrayDistinct(arrayConcat(", "))"))))
        .containsExactly("1 ['Float64']");
    assertThat(rows("type", "o")).containsExactly("Float64", "Float64");
  }

  @Test
  void aDefaultThatFailsBlamesItsOwnRow() {
    createVersioned("s String, m UInt8, n UInt8 DEFAULT toUInt8(s)");

    write(
        writerWithSink(),
        upsert(1, "id", 1, "s", "1"),
        Change.patch(2, row("id", 1, "s", "one")),
        upsert(3, "id", 2, "s", "two"),
        Change.patch(4, row("id", 2, "s", "2")));

    assertThat(finalRows("id, s, n")).containsExactly("1 one 1");
    assertThat(letterVersions()).containsExactly(3L, 4L);
  }

  @Test
  void aMaterializedColumnChangesOnlyWithItsInputs() {
    createVersioned(
        "n UInt8, s String, token UUID MATERIALIZED generateUUIDv4(),"
            + " at DateTime64(9) MATERIALIZED now64(9), text String MATERIALIZED toString(token),"
            + " salted String MATERIALIZED concat(s, toString(rand64()))");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "s", "a"));
    List<String> all = finalRows("token, at, text, salted");
    List<String> withoutInputs = finalRows("token, at, text");

    write(cdc, Change.patch(2, row("id", 1, "n", 2)), upsert(3, "id", 2, "s", "c"));
    assertThat(finalRows("token, at, text, salted")).containsAll(all);
    write(cdc, Change.patch(4, row("id", 1, "s", "b")));

    assertThat(finalRows("token, at, text")).containsAll(withoutInputs);
    assertThat(finalRows("id, n, left(salted, 1), empty(token)"))
        .containsExactly("1 2 b 0", "2 0 c 0");
  }

  @Test
  void aClockWithoutBracketsIsKeptToo() {
    assumeTrue(db.server().isAtLeast("26.11"));
    createVersioned("n UInt8, at DateTime MATERIALIZED CURRENT_TIMESTAMP");
    db.execute(
        "INSERT INTO t (id, at) SETTINGS insert_allow_materialized_columns = 1 VALUES (1, 7)");

    write(writer(), Change.patch(2, row("id", 1, "n", 2)));

    assertThat(finalRows("n, toUInt32(at)")).containsExactly("2 7");
  }

  @Test
  void jsonThatCanGoOnlyAsTextIsCopiedIfThatKeepsItsTypes() {
    assumeTrue(db.server().isAtLeast("25.3"));
    db.execute(
        "CREATE TABLE t (id UInt64, n UInt8, doc JSON(k UInt8), k UInt8 MATERIALIZED doc.k,"
            + " _v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) PARTITION BY k ORDER BY id",
        "INSERT INTO t VALUES (1, 0, '{\"x\": 1.0}', 1, 0), (2, 0, '{\"x\": 1.5}', 1, 0)");

    write(
        writerWithSink(),
        Change.patch(2, row("id", 1, "n", 1)),
        Change.patch(3, row("id", 2, "n", 1)));

    assertThat(finalRows("id, n, dynamicType(doc.x)"))
        .containsExactly("1 0 Float64", "2 1 Float64");
    assertThat(letterVersions()).containsExactly(2L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          JSON                                                   | %s   | doc
          JSON(max_dynamic_paths = 1, s String, k Array(UInt8))  | %s   | doc
          Array(JSON)                                            | [%s] | doc[1]
          """)
  void aJsonColumnKeepsItsValuesAndTheirTypes(String type, String wrapped, String document) {
    assumeTrue(db.server().isAtLeast("25.6"));
    createVersioned("n UInt8, doc " + type);
    String json =
        """
        '{"x": 1.0, "at": "2026-01-02 03:04:05", "day": "2026-01-02", "s": "text", "none": [],
          "a": {"b": [1.0, null], "mixed": [1, "one", [2.0]]}, "list": [{"y": 2.0}, {"z": true}]}'\
        """;
    db.execute(
        "INSERT INTO t SELECT 1, 0, %s, 1, 0".formatted(wrapped.formatted(json)),
        "INSERT INTO t SELECT 2, 0, %s, 1, 0".formatted(wrapped.formatted("'{\"x\": \"other\"}'")));
    String exact =
        "id, toString(doc), JSONAllPathsWithTypes(%1$s), hex(formatRow('RowBinary', %1$s.list))"
            .formatted(document.equals("doc") ? "doc" : "(" + document + " AS d)")
            .replace("(doc[1] AS d).list", "d.list");
    List<String> before = finalRows(exact);
    Object sent = type.startsWith("Array") ? List.of(row("new", 1)) : row("new", 1);

    write(
        writer(),
        Change.patch(2, row("id", 1, "n", 1)),
        upsert(3, "id", 3, "n", 3, "doc", sent),
        Change.patch(4, row("id", 2, "n", 2)));

    assertThat(finalRows(exact)).containsAll(before);
    assertThat(finalRows("id, n, toString(doc) LIKE '%new%'"))
        .containsExactly("1 1 0", "2 2 0", "3 3 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"p.x", "`p.x`"})
  void aKeptValueFollowsTheMemberThatItReads(String member) {
    assumeTrue(db.server().isAtLeast("25.8"));
    createVersioned("p Tuple(x Int64, y Int64), m Int64 MATERIALIZED " + member + " + 0 * rand()");
    write(writer(), upsert(1, "id", 1, "p", row("x", 1, "y", 1)));

    write(writer(), Change.patch(2, row("id", 1, "p", row("x", 2, "y", 2))));

    assertThat(finalRows("m")).containsExactly("2");
  }
}
