package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Where MariaDB's events differ from MySQL's. */
@ExtendWith(ClickHouseExtension.class)
class MariaDbTest {
  private final TestDatabase db;
  private final Pipeline pipeline;
  private final Source source = new Source(TEXT);

  MariaDbTest(TestDatabase db) {
    this.db = db;
    pipeline = new Pipeline(db);
  }

  /** Takes no GTID for a snapshot. */
  private Source at(String gtid, long pos) {
    return source.at(
        "'connector':'mariadb','server_id':%s,'gtid':%s,'file':'binlog.000001','pos':%s,'row':0"
            .formatted(
                gtid == null ? "0" : gtid.split("-", -1)[1],
                gtid == null ? "null" : "'" + gtid + "'",
                pos));
  }

  @Test
  void replayOfSeveralDomainsIsNoFailover() {
    pipeline.run(
        debezium -> {
          for (int run = 0; run < 2; run++) {
            debezium.write(at("0-1-99", 100).create(1, "'s':'a'"));
            debezium.write(at("0-1-100", 200).update(1, "'s':'b'"));
            debezium.write(at("7-1-3", 300).update(1, "'s':'c'"));
          }
          for (String news : List.of("0-1-101", "7-1-4", "0-2-101")) {
            assertThatThrownBy(() -> debezium.write(at(news, 150).update(1, "'s':'lost'")))
                .hasMessageContainingAll("failover", "new version epoch");
          }
        });
    assertThat(db.value("SELECT s FROM t FINAL")).isEqualTo("c");
  }

  @Test
  void schemaEventsProveAStartUpSnapshot() {
    pipeline.run(
        at("0-1-1", 100).create(1, "'s':'gone'"),
        at(null, 200).marked("true").databaseDdl(),
        source.read("last", 2, "'s':'kept'"));
    assertThat(db.rows("SELECT s FROM t FINAL")).containsExactly("kept");
  }

  @Test
  void eventWithoutAnOffsetNamesTheServersSetting() {
    assertThatThrownBy(() -> pipeline.run(at("0-1-1", -52).create(1, "'s':'a'")))
        .hasMessageContaining("binlog_legacy_event_pos=ON");
  }
}
