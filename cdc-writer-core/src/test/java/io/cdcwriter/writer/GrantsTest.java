package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The grants that docs/schema.md lists are enough, and a check that lacks its grant says so. */
@Requires(Feature.LEAST_USER)
class GrantsTest extends WriterTestBase {
  private CdcWriter cdc;

  @BeforeEach
  void logIn() {
    db.execute("DROP DATABASE IF EXISTS least SYNC", "CREATE DATABASE least");
    cdc = open(builder().credentials("least", "pw").deadLetters(letters::addAll));
  }

  @Test
  void toAppendUnderAViewWithABadRowAndALostReply() {
    db.execute(
        "CREATE TABLE least.log (id UInt64, s String) ENGINE = MergeTree ORDER BY id" + WINDOW,
        "CREATE TABLE least.copy (n Int8) ENGINE = MergeTree ORDER BY n" + WINDOW,
        "CREATE MATERIALIZED VIEW least.view TO least.copy AS SELECT toInt8(s) AS n FROM least.log");
    TableWriter log = cdc.table("least.log");
    proxy.once(purpose("insert"), Fault.lostReply());

    log.write(upsert(1, "id", 1, "s", "7"));
    log.write(upsert(2, "id", 2, "s", "seven"));
    cdc.flush();

    assertThat(proxy.requests(purpose("insert"))).hasSize(2);
    assertThat(rows("id", "least.log")).containsExactly("1");
    assertThat(rows("n", "least.copy")).containsExactly("7");
    assertThat(letterVersions()).containsExactly(2L);
  }

  @Test
  void aViewThatMayNotReadItsSourceIsFoundBeforeAnyRowLands() {
    String view =
        "CREATE MATERIALIZED VIEW least.view TO least.copy %s AS SELECT id FROM least.log";
    db.execute(
        "CREATE TABLE least.log (id UInt64, s String) ENGINE = MergeTree ORDER BY id" + WINDOW,
        "CREATE TABLE least.copy (id UInt64) ENGINE = MergeTree ORDER BY id" + WINDOW,
        view.formatted(""));
    assertThatThrownBy(() -> cdc.table("least.log"))
        .hasMessageContainingAll("VIEW_DENIED", "GRANT SELECT(id) ON least.log TO <user>;");

    db.execute("DROP VIEW least.view", view.formatted("SQL SECURITY DEFINER"));
    cdc.table("least.log").write(upsert(1, "id", 1));
    cdc.flush();
    assertThat(rows("id", "least.copy")).containsExactly("1");
  }

  @Test
  void toCreateAlterPatchAndTruncate() {
    Field id = new Field("id", "Int64");
    SourceSchema first = new SourceSchema(List.of(id, new Field("n", "Int8")), List.of("id"));
    SourceSchema second =
        new SourceSchema(
            List.of(id, new Field("n", "Int32"), new Field("s", "String", "-")), List.of("id"));
    TableWriter table = cdc.table("least.t", t -> t.createIfMissing(first));

    table.write(upsert(1, "id", 1, "n", 1).withSchema(first));
    table.write(Change.truncate(2));
    table.write(upsert(3, "id", 2, "n", 2).withSchema(first));
    cdc.flush();
    table.write(upsert(4, "id", 3, "n", 3, "s", "x").withSchema(second));
    table.write(Change.patch(5, row("id", 2, "n", 300)).withSchema(second));
    cdc.flush();

    assertThat(rows("id, n, s", "least.t FINAL")).containsExactly("2 300 -", "3 3 x");
  }

  /** Returns a writer of a new user, who has these grants within the test's database. */
  private CdcWriter granted(String... grants) {
    db.execute("CREATE USER " + db.name());
    for (String grant : grants) {
      db.execute(
          "GRANT %s TO %s".formatted(grant.replace("ON ", "ON " + db.name() + "."), db.name()));
    }
    return open(builder().credentials(db.name(), "").deadLetters(letters::addAll));
  }

  private List<String> missingGrants(CdcWriter writer) {
    return writer.table(t()).findings().stream()
        .filter(finding -> finding.code() == Finding.Code.MISSING_GRANT)
        .map(Finding::fix)
        .toList();
  }

  @ParameterizedTest
  @Requires(Feature.FULL_SERVER)
  @ValueSource(strings = {"PARTITION BY n ORDER BY id", "ORDER BY (n, id)"})
  void wholeRowsAreWrittenWithoutLookingWhereTheyWere(String keys) {
    createVersioned("n UInt8", keys);
    SourceSchema schema = new SourceSchema(List.of(new Field("id", "UInt64")), List.of("id"));
    CdcWriter writer = granted("INSERT ON t");

    write(writer, upsert(1, "id", 1, "n", 1).withSchema(schema), upsert(2, "id", 2, "n", 1));
    write(
        writer,
        Change.update(3, row("id", 1, "n", 1), row("id", 1, "n", 2)),
        Change.delete(4, row("id", 2, "n", 1)),
        upsert(5, "id", 3, "n", 999));

    assertThat(
            select(
                "SELECT id, n FROM t FINAL SETTINGS do_not_merge_across_partitions_select_final = 1"))
        .containsExactly("1 2");
    assertThat(letterVersions()).containsExactly(5L);
    assertThat(missingGrants(writer)).filteredOn(fix -> fix.contains("GRANT SELECT")).hasSize(1);
    assertThat(stopOn(writer, Change.delete(6, row("id", 1)))).hasMessageContaining("SELECT");
  }

  @ParameterizedTest
  @Requires(Feature.FULL_SERVER)
  @ValueSource(strings = {"SHOW TABLES ON *", "INSERT ON *"})
  void patchesGoOnWithoutWhatOthersHaveSetAsideAndWithoutTheMutations(String grant) {
    createVersioned("s String, n UInt8");
    write(writerWithSink(), upsert(1, "id", 1), upsert(2, "id", 2), upsert(3, "id", 3, "n", 999));
    CdcWriter writer = granted("INSERT, SELECT ON t", grant);

    write(writer, Change.patch(4, row("id", 1, "s", "a")), upsert(5, "id", 2, "n", 999));
    write(writer, Change.patch(6, row("id", 1, "n", 6)), Change.patch(7, row("id", 2, "s", "b")));

    assertThat(finalRows("id, s, n")).containsExactly("1 a 6", "2  0");
    assertThat(letterVersions()).containsExactly(3L, 5L, 7L);
    assertThat(missingGrants(writer))
        .satisfiesExactlyInAnyOrder(
            fix -> assertThat(fix).contains("_cdc_writer_state_set_aside"),
            fix -> assertThat(fix).contains("system.mutations"));
  }

  @Test
  @Requires(Feature.FULL_SERVER)
  void aBadRowIsFoundUnderAProfileThatFixesTheNumberOfThreads() {
    createVersioned("s String, CONSTRAINT short CHECK length(s) < 3");
    String user = db.name() + "_threads";
    db.execute(
        "CREATE USER " + user + " SETTINGS max_threads = 4 CONST",
        "GRANT SELECT, INSERT, CREATE TABLE ON %s.* TO %s".formatted(db.name(), user));
    write(
        open(builder().credentials(user, "").deadLetters(letters::addAll)),
        upsert(1, "id", 1, "s", "ok"),
        upsert(2, "id", 2, "s", "too long"));

    assertThat(finalRows("id")).containsExactly("1");
    assertThat(letterVersions()).containsExactly(2L);
  }
}
