package io.cdcwriter.writer;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import org.junit.jupiter.api.Test;

/** Each replica knows whether a truncate's version still holds, whichever of them took it. */
class ReplicatedTruncateVersionTest extends ReplicasTestBase {
  @Test
  void itFollowsARenameAndEndsWithAManualTruncate() {
    createReplicated();
    CdcWriter first = through(0);
    write(first, Change.truncate(100));
    onEach("RENAME TABLE t TO u");
    try (CdcWriter cdc = builder().url(url(1)).build()) {
      cdc.table(db.table("u")).write(upsert(50, "id", 7));
    }
    assertOnBoth("SELECT id FROM u FINAL");

    onEach("RENAME TABLE u TO t");
    on(1).execute("TRUNCATE TABLE t");
    write(first, upsert(200, "id", 2));
    write(first, upsert(5, "id", 1));
    write(through(1), upsert(6, "id", 3));
    assertOnBoth("SELECT id FROM t FINAL ORDER BY id", "1", "2", "3");
  }

  @Test
  void alsoBehindADistributedTable() {
    createReplicated();
    onEach("CREATE TABLE d AS t ENGINE = Distributed(main, %s, t, id)".formatted(db.name()));
    CdcWriter cdc = through(0);
    TableWriter table = cdc.table(db.table("d"));
    table.write(Change.truncate(100));
    table.write(upsert(50, "id", 7));
    cdc.flush();
    assertOnBoth("SELECT id FROM t FINAL");

    db.execute("TRUNCATE TABLE t");
    write(through(1), upsert(6, "id", 3));
    table.write(upsert(5, "id", 1));
    cdc.flush();
    assertOnBoth("SELECT id FROM t FINAL ORDER BY id", "1", "3");
  }
}
