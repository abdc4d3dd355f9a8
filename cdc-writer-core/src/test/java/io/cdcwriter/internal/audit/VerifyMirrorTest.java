package io.cdcwriter.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.SourceRows;
import java.math.BigDecimal;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What verify makes of tables whose types follow a source's. */
class VerifyMirrorTest extends AuditTestBase {
  private static final String CREATED = "ORDER BY id COMMENT 'Created by cdc-writer'";
  private static final String ID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";

  /** A column, what it holds, and a query's values that equal it and that only convert to it. */
  private record Case(String type, String stored, String equal, String coerced) {}

  private static final List<Case> IN_ANY_TABLE =
      List.of(
          new Case("Int32", "7", "'7'", "'007'"),
          new Case("Nullable(Int32)", "7", "7.0", "'7.0'"),
          new Case("Decimal(9, 2)", "100", "'100.00'", "'1e2'"),
          new Case("Float64", "7.5", "'7.5'", "'7.50'"),
          new Case("Float64", "100", "100", "'1e2'"),
          new Case("Bool", "true", "'true'", "'yes'"),
          new Case("Float32", "1.2345679", "1.2345679", "1.2345678912"),
          new Case("Array(Int32)", "[7]", "ARRAY['7']", "ARRAY['+7']"));

  private static final List<Case> UNLESS_CHOSEN =
      List.of(
          new Case("UUID", "'" + ID + "'", "'" + ID + "'", "UPPER('" + ID + "')"),
          new Case("Date32", "'2024-05-06'", "'2024-05-06'", "'2024/5/6'"),
          new Case("Float32", "0.5", "0.5::DOUBLE", "0.50000000001::DOUBLE"),
          new Case(
              "DateTime64(3, 'UTC')",
              "'2024-05-06 01:02:03.004'",
              "TIMESTAMP '2024-05-06 01:02:03.004'",
              "TIMESTAMP '2024-05-06 01:02:03.004005'"));

  private static SourceRows query(String values) {
    return SourceRows.query(() -> DriverManager.getConnection("jdbc:h2:mem:"), "SELECT " + values);
  }

  /** Returns the columns that differ from the coerced values. None does from the equal ones. */
  private List<String> coerced(List<Case> cases, String keys) {
    db.execute("DROP TABLE IF EXISTS t");
    create(each(cases, "c%d %s"), keys, "(1, " + each(cases, "%3$s") + ", 1, 0)");
    assertThat(lines(audit().verify(query("1 id, " + each(cases, "%4$s c%1$d"))))).isEmpty();
    SourceRows coerced = query("1 id, " + each(cases, "%5$s c%1$d"));
    assertThat(audit().repair(coerced, APPLY).written()).isZero();
    return List.copyOf(audit().verify(coerced).differingByColumn().keySet());
  }

  private static String each(List<Case> cases, String format) {
    List<String> parts = new ArrayList<>();
    for (Case c : cases) {
      parts.add(format.formatted(parts.size(), c.type(), c.stored(), c.equal(), c.coerced()));
    }
    return String.join(", ", parts);
  }

  private static List<String> all(List<Case> cases) {
    return IntStream.range(0, cases.size()).mapToObj(i -> "c" + i).toList();
  }

  @Test
  void aValueThatOnlyConvertsToTheStoredOneDiffers() {
    assertThat(coerced(IN_ANY_TABLE, CREATED)).isEqualTo(all(IN_ANY_TABLE));
    assertThat(coerced(IN_ANY_TABLE, "ORDER BY id")).isEqualTo(all(IN_ANY_TABLE));
    assertThat(coerced(UNLESS_CHOSEN, CREATED)).isEqualTo(all(UNLESS_CHOSEN));
  }

  @Test
  void aTypeThatTheUserChoseIsNoDifference() {
    assertThat(coerced(UNLESS_CHOSEN, "ORDER BY id")).isEmpty();
    db.execute("DROP TABLE t");
    create("e Enum8('a' = 1), f Float32", CREATED, "(1, 'a', 1.2345679, 1, 0)");
    SourceRows source = query("1 id, 'a' e, 1.2345678912 f");
    assertThat(lines(cdc.audit(db.table("t"), t -> t.round("f")).verify(source))).isEmpty();
  }

  @Test
  void aDumpMaySpellNumbersAsTextButNotAnyhow() {
    create("n Int32, d Decimal(9, 2), b Bool, f Float32", CREATED, "(1, 7, 1.5, true, 0.1, 1, 0)");
    Map<String, Object> plain = row("id", "1", "n", "7", "d", "1.500", "b", "t", "f", "0.1");
    assertThat(lines(audit().verify(source(plain)))).isEmpty();

    Map<String, Object> coerced = row("id", 1, "n", "007", "d", "15e-1", "b", "yes");
    coerced.put("f", new BigDecimal("0.100000000001"));
    assertThat(audit().verify(source(coerced)).differingByColumn())
        .containsOnlyKeys("n", "d", "b", "f");
  }

  @Tag("lts")
  @Test
  void comparesATableWithoutAKeyAsAMultiset() {
    db.execute(
        "CREATE TABLE t (n Nullable(Int8), s String, _version UInt128) ENGINE = MergeTree ORDER BY tuple()",
        "INSERT INTO t SELECT 1, 'a', number FROM numbers(12000)",
        "INSERT INTO t VALUES (NULL, 'b', 0), (NULL, 'b', 1), (0, 'c', 2)");
    List<Map<String, Object>> rows =
        new ArrayList<>(Collections.nCopies(12_000, row("n", 1, "s", "a")));
    rows.addAll(List.of(row("n", null, "s", "b"), row("n", 0, "s", "c"), row("n", null, "s", "b")));
    assertThat(lines(audit().verify(SourceRows.of(rows)))).isEmpty();

    rows.set(0, row("n", null, "s", "b"));
    rows.set(1, row("n", 2, "s", "a"));
    rows.set(12_001, row("n", 300, "s", "c"));
    assertThat(lines(audit().verify(SourceRows.of(rows))))
        .map(line -> line.replaceAll(" Nullable.*", ""))
        .containsExactlyInAnyOrder(
            "EXTRA {n=1, s=a}",
            "EXTRA {n=1, s=a}",
            "MISSING {n=null, s=b}",
            "MISSING {n=2, s=a}",
            "EXTRA {n=0, s=c}",
            "MISSING {n=null, s=c} (column `n`");
    assertThat(audit().verify(source()).extra()).isEqualTo(12_003);
  }

  @Tag("lts")
  @Test
  void aFlagAndALongerNameBelongToTheirField() {
    SourceSchema schema =
        new SourceSchema(
            List.of(
                new Field("id", "Int32"),
                new Field("_version", "String"),
                new Field("m.a", "Variant(Array(Int32))"),
                new Field("m.b", "Variant(Array(Int32))"),
                new Field("dropped", "Nullable(Int32)")),
            List.of("id"));
    Map<String, Object> row = row("id", 1, "_version", "v", "m.a", null, "m.b", List.of());
    cdc.table(db.table("t"), t -> t.createIfMissing(schema)).write(Change.upsert(5, row));
    cdc.flush();
    assertThat(lines(audit().verify(source(row)))).isEmpty();

    row.putAll(row("_version", "w", "m.a", List.of(), "m.b", null));
    Comparison found = audit().verify(source(row));
    assertThat(lines(found)).containsExactly("DIFFERING {id=1} in _version, m.a, source_m.b");
    assertThat(found.notCompared()).containsExactly("dropped", "_cdc_version");
    assertThat(audit().explain(List.of(row)).get(0).verdicts())
        .flatMap(verdict -> verdict.columns())
        .containsExactly("_version", "m.a", "source_m.b");

    audit().columns("m.b").repair(source(row), APPLY);
    assertThat(lines(audit().verify(source(row))))
        .containsExactly("DIFFERING {id=1} in _version, m.a");
    audit().repair(source(row), APPLY);
    assertThat(db.rows("SELECT _version, `m.a_is_not_null`, `source_m.b_is_not_null` FROM t FINAL"))
        .containsExactly("w\ttrue\tfalse");
  }
}
