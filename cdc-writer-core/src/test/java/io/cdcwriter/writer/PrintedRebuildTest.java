package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.audit.Migration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The SQL that a finding prints to rebuild a table, run on replicas. */
@Tag("lts")
class PrintedRebuildTest extends ReplicasTestBase {
  private void create(String columns, String engineColumns, String keys) {
    onEach(
        "CREATE TABLE t (id UInt64, %s) ENGINE = ReplicatedReplacingMergeTree(%s%s) %s"
            .formatted(columns, keeper("t"), engineColumns, keys));
  }

  private String fix(Code code) {
    return writer().schemaGuard().inspect(t()).stream()
        .filter(finding -> finding.code() == code)
        .map(Finding::fix)
        .findFirst()
        .orElseThrow();
  }

  @Test
  void deletedRowsStayDeletedThroughAReplay() {
    create("g UInt8, v UInt64, d UInt8", ", v, d", "PARTITION BY g ORDER BY id");
    Change[] upserts = {upsert(1, "id", 1, "g", 1), upsert(2, "id", 2, "g", 1)};
    CdcWriter cdc = writer();
    write(cdc, upserts);
    write(
        cdc,
        Change.delete(3, row("id", 1, "g", 1)),
        Change.update(4, row("id", 2, "g", 1), row("id", 2, "g", 2)));
    cdc.close();

    db.execute(fix(Code.MUTABLE_PARTITION_KEY).split(";(\n|$)"));
    write(writer(), upserts);

    assertOnBoth("SELECT id, g FROM t FINAL", "2 2");
    assertOnBoth(
        "SELECT partition_key FROM system.tables WHERE database = currentDatabase() AND name = 't'",
        "");
  }

  @Test
  void aTombstoneWithoutItsVersionHidesNoLiveRow() {
    create("g UInt8, v DateTime, d UInt8", ", v, d", "PARTITION BY g ORDER BY id");
    db.execute("INSERT INTO t VALUES (1, 1, 10, 1), (1, 2, 20, 0), (2, 2, 10, 1), (2, 1, 20, 0)");
    db.execute("INSERT INTO t VALUES (3, 1, 10, 1)");

    db.execute(fix(Code.COARSE_VERSION).split(";(\n|$)"));

    assertOnBoth("SELECT id, g FROM t FINAL ORDER BY id", "1 2", "2 1");
    assertOnBoth("SELECT id FROM t WHERE d", "3");
  }

  @Test
  void aHiddenSecretIsNeverCopiedAsItIsShown() {
    create(
        "s String, c String MATERIALIZED encrypt('aes-128-ecb', s, '0123456789abcdef')",
        "",
        "ORDER BY id");

    assertThat(fix(Code.NO_VERSION_COLUMN))
        .contains("<the hidden arguments>")
        .doesNotContain("[HIDDEN]");
    assertThatThrownBy(
            () -> open(builder().cluster("main")).audit(t()).migrate(Migration.toVersion("_v")))
        .hasMessageContaining("secret");
  }
}
