package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The grants that docs/schema.md lists are enough. */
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
}
