package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ClickHouseExtension.class)
class ClickHouseExtensionTest {
  private final TestDatabase db;

  ClickHouseExtensionTest(TestDatabase db) {
    this.db = db;
  }

  @BeforeEach
  void createTable(TestDatabase same) {
    same.execute("CREATE TABLE t (id Int32, s Nullable(String)) ENGINE = MergeTree ORDER BY id");
  }

  @Test
  void aTestHasOneDatabaseThroughout(TestDatabase same) {
    assertThat(same).isSameAs(db);
    assertThat(same.rows("SHOW TABLES")).containsExactly("t");
  }

  @Test
  void rowsReadBackAsTheServerPrintsThem() {
    byte[] body = "{\"id\":1,\"s\":\"é\\tb\"}\n{\"id\":2}\n{\"id\":3,\"s\":\"\"}".getBytes(UTF_8);
    db.insert("INSERT INTO t FORMAT JSONEachRow", Map.of("async_insert", "0"), body);

    assertThat(db.rows("SELECT * FROM " + db.table("t")))
        .containsExactly("1\té\\tb", "2\t\\N", "3\t");
    assertThat(db.value("SELECT s FROM t WHERE id = 3")).isEmpty();
    assertThat(db.rows("SELECT s FROM t WHERE id = 4")).isEmpty();
  }

  @Test
  void errorsCarryTheServersText() {
    assertThatThrownBy(() -> db.execute("SELECT nope FROM t"))
        .hasMessageContaining("UNKNOWN_IDENTIFIER");
    assertThatThrownBy(() -> db.value("SELECT id FROM t")).hasMessageContaining("got 0");
  }

  @Test
  void closingDropsTheDatabase() {
    TestDatabase other = db.server().createDatabase();
    other.close();
    assertThat(db.value("EXISTS DATABASE " + other.name())).isEqualTo("0");
  }

  @Test
  @Requires({Feature.FULL_SERVER, Feature.KEEPER})
  void aFullServerWritesReplicatedTables() {
    db.execute(
        "CREATE TABLE r (id Int32) ENGINE = ReplicatedMergeTree('/{database}/r', '{replica}')"
            + " ORDER BY id",
        "INSERT INTO r VALUES (7)");
    assertThat(db.rows("SELECT id FROM r")).containsExactly("7");
  }

  @Test
  @ServerVersion("24.8")
  void aTestCanChooseItsVersion() {
    assertThat(db.value("SELECT version()")).startsWith("24.8.").isEqualTo(db.server().version());
    assertThat(List.of("23.12", "24.8", "24.10", "25.1"))
        .map(db.server()::isAtLeast)
        .containsExactly(true, true, false, false);
    assertThat(Feature.values()).allMatch(db.server()::has);
    db.execute("CREATE USER " + db.name(), "DROP USER " + db.name());
  }
}
