package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.keyedBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.TableStoppedException;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A mirror follows MySQL's statements, also where Kafka delivers them early or late. */
@ExtendWith(ClickHouseExtension.class)
class MysqlStatementsTest {
  private static final String A = "'field':'a','type':'string'";
  private static final String B = "'field':'b','type':'string'";

  enum Delivery {
    IN_ORDER,
    STATEMENTS_FIRST,
    STATEMENTS_LAST
  }

  private final TestDatabase db;
  private final Source source = new Source(A);
  private final List<JsonEvent> events = new ArrayList<>();
  private long offset = 100;

  MysqlStatementsTest(TestDatabase db) {
    this.db = db;
  }

  private Source next() {
    offset += 100;
    return source.mysql(1, null, 1, offset, 0);
  }

  private void insert(String table, long id, String values) {
    events.add(next().table(table).create(id, values));
  }

  /** Debezium sends each part of a RENAME TABLE as an event of its own. */
  private void run(String... parts) {
    next();
    for (String part : parts) {
      events.add(source.ddl(part));
    }
  }

  private void deliverTwice(Delivery delivery, Runnable check) {
    for (int i = 0; i < 2; i++) {
      assertThat(deliver(delivery)).isEmpty();
      check.run();
    }
  }

  /** Returns the stops. */
  private List<String> deliver(Delivery delivery) {
    if (delivery == Delivery.IN_ORDER) {
      return new Pipeline(db).runPastStops(events);
    }
    JsonEvent startUp = source.mysql(0, null, 1, 4, 0).marked("true").databaseDdl();
    return new Topics(db, startUp).deliver(events, delivery == Delivery.STATEMENTS_FIRST);
  }

  private List<String> rows(String columns, String table) {
    return db.rows("SELECT %s FROM %s FINAL ORDER BY id".formatted(columns, table));
  }

  private List<String> tables() {
    return db.rows("SHOW TABLES NOT LIKE '_cdc%'").stream()
        .map(name -> name.replaceAll("_old_\\w+", "_old"))
        .toList();
  }

  @ParameterizedTest
  @EnumSource
  void columnsAreRenamedDroppedAndAddedAgain(Delivery delivery) {
    source.fields(A, B);
    insert("t", 1, "'a':'a1','b':'b1'");
    run("ALTER TABLE t CHANGE A b text, CHANGE b a text");
    source.fields(B, A);
    insert("t", 2, "'b':'b2','a':'a2'");
    run("ALTER TABLE t DROP a, ADD a int NOT NULL");
    run("ALTER TABLE t ADD COLUMN IF NOT EXISTS b text");
    source.fields(B, "'field':'a','type':'int32'");
    insert("t", 3, "'b':'b3','a':3");
    deliverTwice(
        delivery,
        () ->
            assertThat(rows("id, b, a", "t")).containsExactly("1\ta1\t0", "2\tb2\t0", "3\tb3\t3"));
  }

  @ParameterizedTest
  @EnumSource
  void aColumnIsDroppedAndAddedInCamelCase(Delivery delivery) {
    db.execute(
        "CREATE TABLE t (id Int64, foo_bar Nullable(String), v UInt128, d UInt8)"
            + " ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    source.fields("'field':'foo_bar','type':'string','optional':true");
    insert("t", 1, "'foo_bar':'old'");
    run("ALTER TABLE t ADD fooBar text, DROP foo_bar");
    source.fields("'field':'fooBar','type':'string','optional':true");
    insert("t", 2, "'fooBar':'new'");
    deliverTwice(
        delivery,
        () ->
            assertThat(rows("id, COLUMNS('(?i)^foo_?bar$')", "t"))
                .containsExactly("1\t\\N", "2\tnew"));
  }

  @ParameterizedTest
  @EnumSource
  void aTableIsDroppedAndCreatedWithOtherTypes(Delivery delivery) {
    insert("t", 1, "'a':'old'");
    insert("t", 2, "'a':'old'");
    run("DROP TABLE t");
    insert("t", 2, "'a':'second'");
    run("DROP TABLE t");
    source.fields("'field':'a','type':'int32'");
    insert("t", 3, "'a':3");
    deliverTwice(
        delivery,
        () -> {
          assertThat(rows("id, a + 1", "t")).containsExactly("3\t4");
          assertThat(db.rows("SELECT DISTINCT a FROM merge('^t_old') WHERE id = 1 AND a != ''"))
              .containsExactly("old");
        });
  }

  @ParameterizedTest
  @EnumSource
  void aCopyIsSwappedIn(Delivery delivery) {
    insert("t", 1, "'a':'old'");
    insert("t", 2, "'a':'old'");
    insert("copy", 1, "'a':'copied'");
    run("RENAME TABLE t TO gone", "RENAME TABLE copy TO t");
    insert("t", 3, "'a':'later'");
    run("DROP TABLE gone");
    deliverTwice(
        delivery, () -> assertThat(rows("id, a", "t")).containsExactly("1\tcopied", "3\tlater"));
  }

  @ParameterizedTest
  @EnumSource
  void aTableIsRenamed(Delivery delivery) {
    insert("t", 1, "'a':'first'");
    insert("t", 2, "'a':'first'");
    run("ALTER TABLE t RENAME TO between_rows");
    run("ALTER TABLE between_rows RENAME TO u");
    events.add(next().table("u").delete(2));
    insert("u", 3, "'a':'later'");
    deliverTwice(
        delivery,
        () -> {
          assertThat(rows("id, a", "u")).containsExactly("1\tfirst", "3\tlater");
          assertThat(tables()).doesNotContain("t");
        });
  }

  @ParameterizedTest
  @EnumSource
  void aDatabaseIsDroppedAndATableTruncated(Delivery delivery) {
    insert("t", 1, "'a':'old'");
    insert("u", 1, "'a':'old'");
    run("DROP DATABASE db");
    insert("u", 2, "'a':'truncated'");
    run("TRUNCATE TABLE u");
    insert("u", 3, "'a':'new'");
    deliverTwice(
        delivery,
        () -> {
          assertThat(rows("id, a", "u")).containsExactly("3\tnew");
          assertThat(tables()).containsExactly("t_old", "u", "u_old");
        });
  }

  @Test
  void aTableIsCreatedAgainWithAnotherKeyAndTruncatedAfterARestart() {
    events.add(keyedBy("'a':'old'", next().create(1, "'a':'old'")));
    run("DROP TABLE t");
    source.fields("'field':'a','type':'int32'");
    events.add(keyedBy("'a':2", next().create(2, "'a':2")));
    new Pipeline(db).run(events);
    new Pipeline(db).run(next().truncate(), keyedBy("'a':3", next().create(3, "'a':3")));
    assertThat(rows("id, a", "t")).containsExactly("3\t3");
  }

  @ParameterizedTest
  @EnumSource(names = {"IN_ORDER", "STATEMENTS_FIRST"})
  void aRebuildFindsItsColumnAfterLaterRenames(Delivery delivery) {
    insert("t", 1, "'a':'007'");
    run("ALTER TABLE t MODIFY a int");
    source.fields("'field':'a','type':'int32'");
    insert("t", 2, "'a':2");
    run("ALTER TABLE t RENAME COLUMN a TO b, RENAME TO u");
    source.fields("'field':'b','type':'int32'");
    insert("u", 3, "'b':3");
    assertThat(deliver(delivery)).isNotEmpty();
    new Pipeline(db).run(debezium -> debezium.rebuild("t"));
    deliverTwice(
        delivery,
        () -> assertThat(rows("id, b + 1", "u")).containsExactly("1\t\\N", "2\t3", "3\t4"));
  }

  @Test
  void aStopEndsWhenTheSourceDropsTheTable() {
    insert("t", 1, "'a':'007'");
    source.fields("'field':'a','type':'int32'");
    insert("t", 2, "'a':2");
    run("DROP TABLE t");
    insert("t", 3, "'a':3");
    assertThat(deliver(Delivery.IN_ORDER)).isNotEmpty();
    deliverTwice(
        Delivery.IN_ORDER, () -> assertThat(rows("id, a + 1", "t")).containsExactly("3\t4"));
  }

  @Test
  void eachSwapWithATableThatIsNotCapturedStops() {
    for (String day : List.of("first", "second")) {
      events.add(next().table("t").read("incremental", 1, "'a':'" + day + "'"));
      run("RENAME TABLE t TO tmp", "RENAME TABLE stage TO t", "RENAME TABLE tmp TO stage");
      assertThat(deliver(Delivery.IN_ORDER)).isNotEmpty();
      assertThat(rows("a", "t")).containsExactly(day);
      new Pipeline(db).run(debezium -> debezium.rebuild("t"));
    }
    insert("t", 2, "'a':'third'");
    deliverTwice(Delivery.IN_ORDER, () -> assertThat(rows("a", "t")).containsExactly("third"));
  }

  @Test
  void aLateStatementFromBeforeTheLastSnapshotChangesNothing() {
    run("ALTER TABLE t DROP PARTITION p0");
    offset += 100;
    events.add(source.mysql(0, null, 1, offset, 0).read("last", 1, "'a':'kept'"));
    insert("t", 2, "'a':'later'");
    deliverTwice(
        Delivery.STATEMENTS_LAST,
        () -> assertThat(rows("a", "t")).containsExactly("kept", "later"));
  }

  @Test
  void aDroppedTableThatAPersonMadeKeepsItsDefinition() {
    db.execute(
        "CREATE TABLE t (id Int64, a LowCardinality(String), v UInt128, gone UInt8)"
            + " ENGINE = ReplacingMergeTree(v, gone) ORDER BY id");
    insert("t", 1, "'a':'old'");
    run("DROP TABLE t");
    insert("t", 2, "'a':'new'");
    deliverTwice(
        Delivery.IN_ORDER,
        () -> {
          assertThat(rows("id, a, toTypeName(a)", "t"))
              .containsExactly("2\tnew\tLowCardinality(String)");
          assertThat(db.rows("SELECT DISTINCT id, a FROM merge('^t_old')"))
              .containsExactly("1\told");
        });
  }

  @Test
  void aDroppedPartitionStopsItsTableUntilARebuildAndASnapshot() {
    insert("t", 1, "'a':'dropped'");
    insert("t", 2, "'a':'kept'");
    run("ALTER TABLE t DROP PARTITION p0");
    Pipeline pipeline = new Pipeline(db);
    assertThatThrownBy(() -> pipeline.run(events))
        .isInstanceOf(TableStoppedException.class)
        .hasMessageContainingAll("DROP PARTITION", "rebuild", "snapshot");
    pipeline.run(debezium -> debezium.rebuild("t"));
    insert("t", 3, "'a':'later'");
    events.add(next().read("incremental", 2, "'a':'kept'"));
    deliverTwice(
        Delivery.IN_ORDER,
        () -> assertThat(rows("id, a", "t")).containsExactly("2\tkept", "3\tlater"));
  }
}
