package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.Finding;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.Version;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A patch never builds on a row that is known to be stale, and is not lost for coming late. */
@Tag("lts")
class PatchBaseTest extends WriterTestBase {
  private static final Change[] STALE = {
    upsert(1, "id", 1, "s", "old", "n", 1),
    upsert(2, "id", 1, "s", "new", "n", 999),
    Change.patch(3, row("id", 1, "n", 2)),
    Change.patch(4, row("id", 1, "s", "newer"))
  };

  private static final String REST =
      "s String, n UInt8, v UInt128, d UInt8) ENGINE = ReplacingMergeTree(v, d)";

  /** Writes in one batch, in a batch for each change, or with a writer for each. */
  private void write(String how, Change... changes) {
    CdcWriter cdc = writerWithSink();
    if (how.equals("batch")) {
      write(cdc, changes);
    } else {
      List.of(changes)
          .forEach(change -> write(how.equals("flush") ? cdc : writerWithSink(), change));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"batch", "flush", "restart"})
  void aPatchFollowsTheChangeThatWasSetAsideAndTheirReplayMendsTheRow(String how) {
    createVersioned("s String, n UInt8");

    write(how, STALE);
    assertThat(finalRows("s, n")).containsExactly("old 1");
    assertThat(letterVersions()).containsExactly(2L, 3L, 4L);

    Change[] replay = letters.stream().map(DeadLetter::change).toArray(Change[]::new);
    letters.clear();
    db.execute("ALTER TABLE t MODIFY COLUMN n UInt16", "RENAME TABLE t TO u, u TO t");
    write(how, replay);
    assertThat(finalRows("s, n")).containsExactly("newer 2");
    assertThat(letters).isEmpty();
  }

  @Test
  void whatWasSetAsideFollowsItsTableIntoAnotherDatabase() {
    createVersioned("s String, n UInt8");
    write("batch", STALE[0], STALE[1], upsert(1, "id", 2, "s", "other"));
    String other = db.name() + "_other";
    try (CdcWriter cdc = writerWithSink()) {
      db.execute("CREATE DATABASE " + other, "RENAME TABLE t TO " + other + ".u");
      cdc.table(other + ".u").write(STALE[2]);
      cdc.table(other + ".u").write(Change.patch(4, row("id", 2, "n", 2)));
      cdc.flush();

      assertThat(rows("s, n", other + ".u FINAL")).containsExactly("old 1", "other 2");
      assertThat(letterVersions()).containsExactly(2L, 3L);
    } finally {
      db.execute("DROP DATABASE IF EXISTS " + other);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"batch", "flush"})
  void aWholeRowOrAPatchOfTheSameColumnsEndsThat(String how) {
    createVersioned("s String, n UInt8");

    write(
        how,
        upsert(1, "id", 0, "s", "other"),
        upsert(2, "id", "no key", "s", "x"),
        Change.patch(3, row("id", 0, "n", 999)),
        Change.patch(4, row("id", 0, "n", 4)),
        upsert(5, "id", 1, "n", 999),
        upsert(6, "id", 1, "s", "whole"),
        Change.patch(7, row("id", 1, "n", 7)));

    assertThat(finalRows("id, s, n")).containsExactly("0 other 4", "1 whole 7");
    assertThat(letterVersions()).containsExactly(2L, 3L, 5L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"batch", "flush"})
  void aKeyChangeDoesNotCarryStaleValuesAway(String how) {
    createVersioned("s String, n UInt16, CONSTRAINT c CHECK n < 999");

    write(
        how,
        STALE[0],
        STALE[1],
        Change.vacate(Version.of(3), row("id", 1)),
        Change.patch(3, row("id", 1), row("id", 2, "n", 2)));
    assertThat(finalRows("id, s")).containsExactly("1 old");

    db.execute("ALTER TABLE t DROP CONSTRAINT c");
    write(how, letters.stream().map(DeadLetter::change).toArray(Change[]::new));
    assertThat(finalRows("id, s, n")).containsExactly("2 new 2");
  }

  @Test
  void aWriterThatMayNotCreateTablesRemembersForItself() {
    createVersioned("s String, n UInt8");
    CdcWriter cdc = open(builder().allowDdl(false).deadLetters(letters::addAll));

    List.of(STALE).forEach(change -> write(cdc, change));

    assertThat(letterVersions()).containsExactly(2L, 3L, 4L);
  }

  @Test
  void aWriterThatRunsOutOfRoomStillKnowsWhatTheKeyWas() {
    db.execute("CREATE TABLE t (a Int32, b String, " + REST + " ORDER BY (a, b)");
    CdcWriter cdc =
        open(builder().allowDdl(false).memoryBudget(16 << 20).deadLetters(letters::addAll));
    List<Change> changes = new ArrayList<>();
    changes.add(upsert(699, "a", 700, "b", "x", "s", "old", "n", 1));
    for (int i = 1; i <= 700; i++) {
      changes.add(upsert(i, "a", i, "b", "x", "s", "new", "n", 999));
    }
    write(cdc, changes.toArray(Change[]::new));
    db.execute(
        "CREATE TABLE u (b String, a Int32, " + REST + " ORDER BY (b, a)",
        "INSERT INTO u SELECT b, a, s, n, v, d FROM t",
        "EXCHANGE TABLES t AND u");

    write(cdc, Change.patch(701, row("a", 700, "b", "x", "n", 2)));

    assertThat(finalRows("s, n")).containsExactly("old 1");
  }

  @Test
  void aRebuiltTableKeepsWhatWasSetAsideAndAnEmptyOneStartsClean() {
    createVersioned("s String, n UInt8");
    write("batch", STALE[0], STALE[1]);
    db.execute("CREATE TABLE u AS t", "INSERT INTO u SELECT * FROM t", "EXCHANGE TABLES t AND u");

    write("batch", STALE[2]);
    assertThat(finalRows("s, n")).containsExactly("old 1");
    db.execute("DROP TABLE t");
    createVersioned("s String, n UInt8");
    write("restart", STALE[0], STALE[2]);

    assertThat(finalRows("s, n")).containsExactly("old 2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTableThatIsEmptiedAndLoadedAgainStartsClean(boolean mayRecord) {
    createVersioned("s String, n UInt8", "PARTITION BY id ORDER BY id");
    CdcWriter cdc = open(builder().allowDdl(mayRecord).deadLetters(letters::addAll));
    write(cdc, STALE[0], STALE[1]);
    write(cdc, upsert(2, "id", 2));
    write(cdc, STALE[0]);
    db.execute("OPTIMIZE TABLE t FINAL", "ALTER TABLE t DROP PARTITION 2");
    write(cdc, STALE[2]);
    assertThat(letterVersions()).containsExactly(2L, 3L);

    db.execute("TRUNCATE TABLE t", "INSERT INTO t VALUES (1, 'loaded', 1, 1, 0)");
    write(cdc, Change.patch(4, row("id", 1, "n", 4)));
    assertThat(finalRows("s, n")).containsExactly("loaded 4");

    db.execute("TRUNCATE TABLE t");
    write(cdc, STALE[0], STALE[1]);
    write(cdc, STALE[2]);
    assertThat(finalRows("s, n")).containsExactly("old 1");
  }

  @Test
  void aKeyThatWasRenamedAndWidenedSinceStillNamesTheRow() {
    db.execute(
        "CREATE TABLE t (a Int64, b Decimal(9, 1), s String, n UInt8, v UInt128, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY (a, b)");
    CdcWriter cdc = writerWithSink();
    write(
        cdc,
        upsert(1, "a", 1, "b", 2, "s", "old", "n", 1),
        upsert(2, "a", 1, "b", 2, "s", "new", "n", 999));

    cdc.editor(t(), options -> {}).renameColumn("a", "z");
    cdc.editor(t(), options -> {})
        .changeTypes(List.of(new SourceSchema.Field("b", "Decimal(18, 3)")));
    write(cdc, Change.patch(3, row("z", 1, "b", 2, "n", 2)));

    assertThat(finalRows("z, b, toTypeName(b), s, n")).containsExactly("1 2 Decimal(18, 3) old 1");
    assertThat(letterVersions()).containsExactly(2L, 3L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          Date32        | 2026-03-01 | 2026-03-02 | DateTime64(6, 'UTC') | T00:00:00Z
          Int32         | 7          | 8          | Float64              | ""
          Decimal(9, 2) | 1.50       | 2.50       | String               | ""
          Decimal(9, 2) | 1.10       | 2.10       | Float64              | ""
          Date32        | 2026-03-01 | 2026-03-02 | String               | ""
          """)
  void aKeyOfAnotherTypeStillNamesTheRow(
      String type, String key, String other, String newType, String suffix) {
    db.execute("CREATE TABLE t (k %s, %s ORDER BY k".formatted(type, REST));
    CdcWriter cdc = writerWithSink();
    write(
        cdc,
        upsert(1, "k", key, "s", "old", "n", 1),
        upsert(1, "k", other, "s", "other", "n", 1),
        upsert(2, "k", key, "s", "new", "n", 999));

    cdc.editor(t(), options -> {}).changeTypes(List.of(new SourceSchema.Field("k", newType)));
    write(
        cdc,
        Change.patch(3, row("k", key + suffix, "n", 2)),
        Change.patch(4, row("k", other + suffix, "n", 2)));

    assertThat(db.value("SELECT toTypeName(k) FROM t FINAL LIMIT 1"))
        .startsWith(newType.substring(0, 6));
    assertThat(finalRows("s, n")).containsExactlyInAnyOrder("old 1", "other 2");
    assertThat(letters.get(1).reason()).contains("lacks an earlier change");
  }

  @Test
  void aKeyThatTheOldTypeCouldNotHoldHasNoOldLetter() {
    db.execute("CREATE TABLE t (k Int32, " + REST + " ORDER BY k");
    long large = 3_000_000_000L;
    write("batch", upsert(1, "k", 1, "s", "one", "n", 1), upsert(3, "k", 1, "s", "bad", "n", 999));
    writer().editor(t(), options -> {}).changeTypes(List.of(new SourceSchema.Field("k", "Int64")));

    write(
        "restart",
        upsert(2, "k", large, "s", "large", "n", 1),
        Change.patch(4, row("k", large, "n", 2)));

    assertThat(finalRows("s, n")).containsExactlyInAnyOrder("one 1", "large 2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "Enum8('a' = 1) | Enum8('a' = 1, 'b' = 2) | b",
        "Decimal(9, 1) | Decimal(18, 2) | 2.55"
      })
  void lettersWhoseKeysDidNotFitHoldNoPatchBackOnceReplayed(String type, String wider, String k) {
    db.execute("CREATE TABLE t (id UInt8, k %s, %s ORDER BY (id, k)".formatted(type, REST));
    write("batch", upsert(1, "id", 1, "k", k, "s", "one"), upsert(2, "id", 2, "k", k, "s", "two"));
    db.execute("INSERT INTO t (id, s) VALUES (3, 'three')");
    writer().editor(t(), options -> {}).changeTypes(List.of(new SourceSchema.Field("k", wider)));
    write("batch", letters.stream().map(DeadLetter::change).toArray(Change[]::new));

    write("batch", Change.patch(3, row("id", 1, "k", k, "n", 2)));

    assertThat(finalRows("id, s, n")).containsExactly("1 one 2", "2 two 0", "3 three 0");
  }

  @Test
  void aKeyThatWasRoundedSinceMayBeAnyKey() {
    db.execute("CREATE TABLE t (k Int64, " + REST + " ORDER BY k");
    long odd = (1L << 53) + 1;
    write("batch", upsert(1, "k", odd, "s", "old", "n", 1), upsert(2, "k", odd, "n", 999));

    writer()
        .editor(t(), options -> {})
        .changeTypes(List.of(new SourceSchema.Field("k", "Float64")));
    write("batch", Change.patch(3, row("k", (double) odd, "n", 2)));

    assertThat(finalRows("s, n")).containsExactly("old 1");
    assertThat(letters.get(1).reason()).contains("key has changed");
  }

  @Test
  void aKeyThatWasNamedSinceHoldsBackOnlyTheRowsThatHaveLetters() {
    db.execute("CREATE TABLE t (x UInt8, a Int32, b Int32, " + REST + " ORDER BY (a, b, x)");
    List<Change> rows = new ArrayList<>();
    List<Change> patches = new ArrayList<>();
    for (int a = 1; a <= 4; a++) {
      rows.add(upsert(a, "a", a, "b", 5 - a, "x", 1, "s", "old", "n", 1));
      patches.add(Change.patch(10 + a, row("a", a, "b", 5 - a, "n", 2)));
    }
    rows.add(upsert(5, "a", 1, "b", 4, "x", 1, "s", "new", "n", 999));
    // The stored rows of these two do not lead to their letters.
    rows.add(upsert(6, "a", 2, "b", 3, "x", 2, "s", "moved", "n", 999));
    rows.add(upsert(7, "a", 3, "b", 2, "x", 999, "s", "bad x", "n", 1));
    write("batch", rows.toArray(Change[]::new));

    CdcWriter keyed = writerWithSink();
    keyed.table(t(), options -> options.key("a", "b"));
    write(keyed, patches.toArray(Change[]::new));
    assertThat(finalRows("a, s, n")).containsExactly("1 old 1", "2 old 1", "3 old 1", "4 old 2");
    assertThat(letters.get(3).reason()).contains("lacks an earlier change");

    db.execute("ALTER TABLE t MODIFY COLUMN n UInt16");
    write(keyed, letters.stream().map(DeadLetter::change).toArray(Change[]::new));
    assertThat(finalRows("a, s, n")).containsExactly("1 new 2", "2 moved 2", "3 old 1", "4 old 2");
  }

  /** The last value says whether the new key still tells which row the letter is of. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a Int32, b Decimal(9, 1), c Int32          | a, b, c    | b, a    | true
          b Decimal(9, 1), a Int32, c Int32          | b, a, c    | b, a    | true
          y String, x String, c Int32                | b, a, c    | y, x    | true
          x Int32, a Int32, b Decimal(9, 1), c Int32 | 1, a, b, c | x, a, b | true
          a Int32, b Decimal(9, 1), c Int32          | a, b, c    | a       | true
          a Int32, b Decimal(9, 1), c Int32          | a, b, c    | c       | false
          b Decimal(9, 1), c Int32                   | b, c       | b, c    | false
          a Int32, b Int32, c Int32                  | a, b, c    | a, b    | false
          """)
  void aPatchAfterARebuildWithAnotherKeyIsRefusedIfItsRowMayBeStale(
      String columns, String values, String key, boolean told) {
    db.execute("CREATE TABLE t (a Int32, b Decimal(9, 1), c Int32, " + REST + " ORDER BY (a, b)");
    boolean inMemory = List.of("y, x", "a").contains(key);
    CdcWriter cdc = open(builder().allowDdl(!inMemory).deadLetters(letters::addAll));
    write(
        cdc,
        upsert(1, "a", 1, "b", "2.5", "c", 3, "s", "old", "n", 1),
        upsert(1, "a", 4, "b", "2.5", "c", 6, "s", "other", "n", 1),
        upsert(2, "a", 1, "b", "2.5", "c", 3, "s", "new", "n", 999),
        upsert(3, "a", 7, "b", "2.5", "c", 9, "s", "later", "n", 1));
    db.execute(
        "CREATE TABLE u (%s, %s ORDER BY (%s)".formatted(columns, REST, key),
        "INSERT INTO u SELECT %s, s, n, v, d FROM t".formatted(values),
        "EXCHANGE TABLES t AND u");

    List<String> names = List.of(key.split(", "));
    List<Change> patches = new ArrayList<>();
    for (String stored : finalRows(key)) {
      Map<String, Object> fields = new HashMap<>(Map.of("n", 2));
      names.forEach(name -> fields.put(name, stored.split(" ", -1)[names.indexOf(name)]));
      patches.add(Change.patch(4, fields));
    }
    write(inMemory ? cdc : writerWithSink(), patches.toArray(Change[]::new));

    assertThat(finalRows("s, n"))
        .containsExactlyInAnyOrder("old 1", told ? "other 2" : "other 1", "later 2");
    assertThat(letters.get(1).reason()).contains(told ? "lacks an earlier" : "key has changed");
  }

  @Test
  void aColumnThatWasRenamedSinceMayBeAnyColumn() {
    createVersioned("s String, n UInt8");
    write("batch", STALE[0], Change.patch(2, row("id", 1, "n", 999)));
    db.execute("ALTER TABLE t RENAME COLUMN n TO m");

    write("batch", Change.patch(3, row("id", 1, "s", "new")));
    assertThat(finalRows("s, m")).containsExactly("old 1");
    write("batch", Change.patch(4, row("id", 1, "s", "all", "m", 4)));
    assertThat(finalRows("s, m")).containsExactly("all 4");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          ALTER TABLE t UPDATE email = '-' WHERE id = 1               | 1 - paid
          ALTER TABLE t UPDATE email = '-' WHERE id IN (SELECT 1)     | 1 - paid
          ALTER TABLE t CLEAR COLUMN email                            | 1 - paid
          ALTER TABLE t DELETE WHERE id = 1                           |
          DELETE FROM t WHERE id = 1                                  |
          """)
  void aPendingMutationAndAPatchBothTakeEffect(String mutation, String expected) {
    createVersioned("email String DEFAULT '-', status String");
    CdcWriter cdc = writerWithSink();
    write(cdc, upsert(1, "id", 1, "email", "a@b", "status", "new"));
    db.execute(
        "SYSTEM STOP MERGES t",
        mutation + " SETTINGS mutations_sync = 0, lightweight_deletes_sync = 0, alter_sync = 0");

    CompletableFuture<Void> patched =
        CompletableFuture.runAsync(
            () -> write(cdc, Change.patch(2, row("id", 1, "status", "paid"))));
    await(
        "the patch to be stored or held back",
        () -> patched.isDone() || !cdc.stats().tables().get(t()).retries().isEmpty());
    db.execute("SYSTEM START MERGES t");
    patched.join();
    db.execute("ALTER TABLE t DELETE WHERE 0 SETTINGS mutations_sync = 1");

    assertThat(finalRows("id, email, status")).isEqualTo(Stream.ofNullable(expected).toList());
  }

  @Test
  void aMutationOfOtherRowsHoldsNoPatchBack() {
    createVersioned("email String, status String");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "email", "a@b"), upsert(2, "id", 2));
    db.execute(
        "SYSTEM STOP MERGES t",
        "ALTER TABLE t UPDATE email = '' WHERE id IN (SELECT 2) SETTINGS mutations_sync = 0");

    write(cdc, Change.patch(3, row("id", 1, "status", "paid")));

    assertThat(finalRows("email, status")).contains("a@b paid");
  }

  @ParameterizedTest
  @ValueSource(strings = {"batch", "flush"})
  void aLatePatchGivesTheColumnsThatNoLaterOneHas(String how) {
    createVersioned("a UInt8, b UInt8, c UInt8");
    Change[] log = {
      upsert(1, "id", 1, "a", 0, "b", 0, "c", 0),
      Change.patch(4, row("id", 1, "a", 4)),
      Change.patch(3, row("id", 1, "a", 3, "b", 3)),
      Change.patch(2, row("id", 1, "b", 2, "c", 2))
    };

    write(how, Stream.of(log, log).flatMap(Stream::of).toArray(Change[]::new));

    assertThat(finalRows("a, b, c, _v")).containsExactly("4 3 2 4");
    assertThat(letters).isEmpty();
  }

  @Test
  void aReplayRaisesNothingAndAWholeRowThatComesAfterItsPatchIsReported() {
    createVersioned("a UInt8, b UInt8");
    CdcWriter cdc = writer();
    List<Change> log =
        List.of(
            upsert(1, "id", 1),
            Change.patch(2, row("id", 1, "b", 2)),
            Change.patch(3, row("id", 1, "a", 3)),
            upsert(3, "id", 1, "a", 1, "b", 1),
            Change.patch(6, row("id", 1, "a", 6)));

    Stream.of(log, log).flatMap(List::stream).forEach(change -> write(cdc, change));
    assertThat(finalRows("a, b")).containsExactly("6 1");
    assertThat(cdc.table(t()).findings()).isEmpty();

    write(cdc, upsert(5, "id", 1, "b", 5));
    assertThat(cdc.table(t()).findings())
        .extracting(Finding::code)
        .containsExactly(Finding.Code.LATE_ROW);
  }
}
