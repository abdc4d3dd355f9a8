package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import org.junit.jupiter.api.Test;

class TruncateTest extends WriterTestBase {
  @Test
  void removesWhatIsOlderInStreamOrderAlsoOnReplay() {
    createVersioned("g UInt8, s String", "PARTITION BY g ORDER BY id");
    Change[] log = {
      upsert(1, "id", 1, "g", 4, "s", "old"),
      Change.truncate(2),
      upsert(3, "id", 2, "g", 4, "s", "new")
    };
    write(writer(), log);
    assertThat(finalRows("id, s")).containsExactly("2 new");

    write(writer(), log);
    assertThat(finalRows("id, s")).containsExactly("2 new");
  }

  @Test
  void aLateOlderChangeStaysOutAfterARestart() {
    createVersioned("s String");
    write(writer(), Change.truncate(10));
    write(
        writer(),
        upsert(9, "id", 1),
        Change.upsert(row("id", 2, "_v", 9)),
        Change.patch(9, row("id", 3)),
        upsert(10, "id", 4));

    assertThat(finalRows("id")).containsExactly("4");
  }

  @Test
  void aTruncateByAnotherProcessCatchesOurRowsInFlight() {
    createVersioned("s String");
    CdcWriter other = open(builder().url(db.url()));
    proxy.once(FaultProxy.inserts(), Fault.runBefore(() -> write(other, Change.truncate(10))));
    write(writer(), upsert(9, "id", 1), upsert(11, "id", 2));

    assertThat(finalRows("id")).containsExactly("2");
  }

  @Test
  void anAbandonedInsertThatLandsAfterTheTruncateStaysOut() {
    createVersioned("s String");
    write(writer(), upsert(1, "id", 1, "s", "old"), Change.truncate(2));

    db.execute("INSERT INTO t VALUES (1, 'old', 1, 0)");

    assertThat(finalRows("id")).isEmpty();
  }

  @Test
  void aNewTableOfTheSameNameStartsWithoutAFloor() {
    createVersioned("s String");
    write(writer(), Change.truncate(10));
    db.execute("DROP TABLE t");
    createVersioned("s String");
    write(writer(), upsert(1, "id", 1));

    assertThat(finalRows("id")).containsExactly("1");
  }

  @Test
  @Requires(Feature.INSERTER_USER)
  void needsOnlySelectAndInsertOnceTheStateTableExists() {
    createVersioned("s String");
    String message =
        stopOn(
                open(builder().credentials("inserter", "pw")),
                upsert(1, "id", 1),
                Change.truncate(2))
            .getMessage();
    db.execute(
        message.substring(message.indexOf("CREATE TABLE"), message.indexOf("; or allow it")));
    write(open(builder().credentials("inserter", "pw")), Change.truncate(2), upsert(3, "id", 2));

    assertThat(finalRows("id")).containsExactly("2");
  }

  @Test
  void stopsATableThatCannotHoldTombstones() {
    createAppendOnly("s String");
    assertThat(stopOn(writer(), upsert(1, "id", 1), Change.truncate(2)))
        .hasMessageContaining("TRUNCATE at version 2");
    assertThat(rows("id", "t")).containsExactly("1");
  }

  @Test
  void aSourcesNotesSurviveARestart() {
    assertThat(writer().sourceState(db.name()).values("k")).isEmpty();
    writer().sourceState(db.name()).add("k", "it's\n\\ one");
    writer().sourceState(db.name()).add("k", "two");
    writer().sourceState(db.name()).add("other", "three");

    assertThat(writer().sourceState(db.name()).values("k"))
        .containsExactlyInAnyOrder("it's\n\\ one", "two");
  }
}
