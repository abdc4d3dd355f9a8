package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.tuple;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.Finding.Severity;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaGuardTest extends WriterTestBase {
  private List<Finding> inspect() {
    return writer().schemaGuard().inspect(t(), t -> t.key("id"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          NO_VERSION_COLUMN      | ERROR   |                                      | ReplacingMergeTree ORDER BY id TTL day + INTERVAL 70 YEAR SETTINGS index_granularity = 64 COMMENT 'x'
          EMPTY_SORTING_KEY      | ERROR   |                                      | ReplacingMergeTree(v, d) ORDER BY tuple()
          KEY_NOT_IN_SORTING_KEY | ERROR   |                                      | ReplacingMergeTree(v, d) ORDER BY s
          NO_DEDUPLICATION       | ERROR   |                                      | MergeTree ORDER BY id
          UNSTABLE_KEY           | ERROR   | , at DateTime MATERIALIZED now()     | ReplacingMergeTree(v, d) ORDER BY (id, at)
          UNSTABLE_KEY           | ERROR   | , at DateTime MATERIALIZED now()     | MergeTree PARTITION BY toDate(at) ORDER BY id SETTINGS non_replicated_deduplication_window = 9
          MUTABLE_PARTITION_KEY  | WARNING |                                      | ReplacingMergeTree(v, d) PARTITION BY toYYYYMM(day) ORDER BY id
          COARSE_VERSION         | WARNING |                                      | ReplacingMergeTree(day, d) ORDER BY id
          COARSE_VERSION         | WARNING | , at DateTime64(9) DEFAULT now64(9)  | ReplacingMergeTree(at, d) ORDER BY id
          NO_DELETE_COLUMN       | WARNING |                                      | ReplacingMergeTree(v) ORDER BY id
          TOMBSTONE_CLEANUP      | WARNING |                                      | ReplacingMergeTree(v, d) ORDER BY id SETTINGS allow_experimental_replacing_merge_with_cleanup = 1
          MATERIALIZED_COLUMN    | WARNING | , n UInt64 MATERIALIZED id * 2       | ReplacingMergeTree(v, d) ORDER BY id
          """)
  void eachFindingCarriesTheSqlThatMendsIt(
      Code code, Severity severity, String more, String engine) {
    db.execute(
        "CREATE TABLE t (id UInt64, s String, day Date, v UInt64, d UInt8%s) ENGINE = %s"
                .formatted(more == null ? "" : more, engine)
            + (code == Code.EMPTY_SORTING_KEY ? allowEmptyKey() : ""),
        "INSERT INTO t (id, s, day, v) VALUES (1, 'kept', '2026-01-01', 1)");
    List<Finding> findings = inspect();
    assertThat(findings)
        .extracting(Finding::code, Finding::severity)
        .containsExactly(tuple(code, severity));
    assertThat(proxy.requests(FaultProxy.sqlContains("ALTER"))).isEmpty();

    db.execute(findings.get(0).fix().split(";(\n|$)"));
    assertThat(inspect()).extracting(Finding::code).doesNotContain(code);
    assertThat(rows("id, s", "t")).containsExactly("1 kept");
  }

  private String allowEmptyKey() {
    return db.server().isAtLeast("25.12") ? " SETTINGS allow_suspicious_primary_key = 1" : "";
  }

  @Test
  void aRebuildCopiesAVariantColumn() {
    SourceSchema schema =
        new SourceSchema(
            List.of(new Field("id", "Int64"), new Field("a", "Variant(Array(Int8), String)")),
            List.of("id"));
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.createIfMissing(schema));
    write(cdc, upsert(1, "id", 1, "a", List.of(7)));
    db.execute("ALTER TABLE t ADD COLUMN n Int8");
    UnsafeTableException refusal =
        catchThrowableOfType(
            UnsafeTableException.class, () -> writer().table(t(), t -> t.key("id", "n")));

    db.execute(refusal.findings().get(0).fix().split(";(\n|$)"));

    writer().table(t(), t -> t.key("id", "n"));
    assertThat(select("SELECT id, a FROM t FINAL")).containsExactly("1 [7]");
  }

  @Test
  void anUnsafeTableIsRefusedUnlessItsCodeIsAccepted() {
    db.execute("CREATE TABLE t (id UInt64, s String) ENGINE = ReplacingMergeTree ORDER BY id");
    CdcWriter cdc = writer();

    assertThatThrownBy(() -> cdc.table(t()))
        .isInstanceOf(UnsafeTableException.class)
        .hasMessageContainingAll(
            "ERROR NO_VERSION_COLUMN " + t(), "ReplacingMergeTree(`_version`, `_deleted`)");
    cdc.table(t(), t -> t.accept(Code.NO_VERSION_COLUMN));
    write(cdc, upsert(1, "id", 1, "s", "a"));
    assertThat(finalRows("id, s")).containsExactly("1 a");
  }

  @Test
  void aMendedTableOpensInTheSameWriter() {
    db.execute("CREATE TABLE t (id UInt64) ENGINE = MergeTree ORDER BY id");
    CdcWriter cdc = writer();
    assertThatThrownBy(() -> cdc.table(t())).isInstanceOf(UnsafeTableException.class);

    db.execute("ALTER TABLE t MODIFY SETTING non_replicated_deduplication_window = 10");
    write(cdc, upsert(1, "id", 1));
    assertThat(rows("id", "t")).containsExactly("1");
  }

  @Test
  void warnsWhereReadBackWouldScan() {
    createVersioned("g UInt8", "ORDER BY (g, id)");
    assertThat(inspect()).extracting(Finding::code).containsExactly(Code.READ_BACK_SCANS);
    assertThat(writer().schemaGuard().inspect(t())).isEmpty();
  }

  @Test
  void aDatabaseIsInspectedWithItsViewsAndErrorsComeFirst() {
    createVersioned("n Int8 MATERIALIZED 1 + id");
    db.execute(
        "CREATE TABLE sums (id UInt64) ENGINE = SummingMergeTree ORDER BY tuple()"
            + allowEmptyKey(),
        "CREATE MATERIALIZED VIEW summing TO sums AS SELECT id FROM t",
        "CREATE TABLE gone (id UInt64) ENGINE = Null",
        "CREATE MATERIALIZED VIEW orphan TO gone AS SELECT id FROM t",
        "DROP TABLE gone",
        "CREATE TABLE u (id UInt64, sign Int8) ENGINE = CollapsingMergeTree(sign) ORDER BY id"
            + WINDOW);

    assertThat(writer().schemaGuard().inspect(db.name()))
        .extracting(Finding::table, Finding::code)
        .containsExactly(
            tuple(db.table("sums"), Code.NO_DEDUPLICATION),
            tuple(db.table("orphan"), Code.MISSING_VIEW_TARGET),
            tuple(db.table("u"), Code.UNSUPPORTED_ENGINE),
            tuple(t(), Code.MATERIALIZED_COLUMN));
    assertThatThrownBy(() -> writer().schemaGuard().inspect("no_such_database"))
        .hasMessageContaining("does not exist");
  }

  @Test
  void aViewThatCannotBeTriedIsAnErrorThatMayBeAccepted() {
    createVersioned("s String");
    db.execute(
        "CREATE TABLE other (id UInt64) ENGINE = Memory",
        "CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT id FROM t WHERE id IN (SELECT id FROM other)",
        "DROP TABLE other");
    assertThat(inspect()).extracting(Finding::code).containsExactly(Code.NO_DRY_RUN);

    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.accept(Code.NO_DRY_RUN));
    db.execute("CREATE TABLE other (id UInt64) ENGINE = Memory");
    write(cdc, upsert(1, "id", 1));
    assertThat(finalRows("id")).containsExactly("1");
  }

  @Test
  @Requires(Feature.PARTIAL_USER)
  void deniedAndHiddenAreNotMistakenForMissing() {
    createVersioned("s String");
    db.execute("CREATE OR REPLACE TABLE partial.t AS t");
    CdcWriter cdc = open(builder().credentials("partial", "pw"));

    // Older servers show the whole definition to a user who may read one column.
    if (db.server().isAtLeast("26.1")) {
      assertThatThrownBy(() -> cdc.table("partial.t"))
          .isInstanceOf(UnsafeTableException.class)
          .hasMessageContaining("HIDDEN_BY_GRANTS");
    }
    assertThatThrownBy(() -> cdc.table(t())).hasMessageContaining("ACCESS_DENIED");
  }

  @Test
  @Requires(Feature.KEEPER)
  void theArgumentsOfAReplicatedEngineAreToldApart() {
    String path = "'/" + db.name() + "/a,b)\\'%s', '{replica}'";
    db.execute(
        "CREATE TABLE t (id UInt64) ENGINE = ReplicatedReplacingMergeTree(%s) ORDER BY id"
            .formatted(path.formatted("t")),
        "CREATE TABLE u (id UInt64, `my, ver` UInt64, del UInt8) ENGINE = ReplicatedReplacingMergeTree(%s, `my, ver`, del) ORDER BY id"
            .formatted(path.formatted("u")),
        "CREATE TABLE w (id UInt64) ENGINE = ReplicatedMergeTree(%s) ORDER BY id"
            .formatted(path.formatted("w")));

    assertThat(writer().schemaGuard().inspect(db.name()))
        .extracting(Finding::table, Finding::code)
        .containsExactly(tuple(t(), Code.NO_VERSION_COLUMN));
  }

  @Test
  void aKeyThatIsSortedOnlyThroughAnExpressionIsAnError() {
    createVersioned("email String", "ORDER BY lower(email)");

    assertThat(writer().schemaGuard().inspect(t(), t -> t.key("email")))
        .extracting(Finding::code)
        .containsExactly(Code.KEY_NOT_IN_SORTING_KEY);
  }
}
