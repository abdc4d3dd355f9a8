package io.cdcwriter.internal.audit;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** A database with a table {@code t}, and a writer that reaches it through a proxy. */
@ExtendWith(ClickHouseExtension.class)
abstract class AuditTestBase {
  static final Repair APPLY = Repair.preview().apply();

  TestDatabase db;
  FaultProxy proxy;
  CdcWriter cdc;

  @BeforeEach
  void connect(TestDatabase db) {
    this.db = db;
    proxy = FaultProxy.to(db.url());
    cdc = builder().build();
  }

  @AfterEach
  void disconnect() {
    cdc.close();
    proxy.close();
  }

  ClickHouseCdc.Builder builder() {
    return ClickHouseCdc.builder()
        .url(proxy.url())
        .credentials(db.user(), db.password())
        .backoff(Duration.ofMillis(1), Duration.ofMillis(20))
        .retryFor(Duration.ofSeconds(10));
  }

  TableAudit audit() {
    return cdc.audit(db.table("t"));
  }

  /**
   * Creates {@code t} with {@code id}, these columns, {@code _v} and {@code _del}, and fills it.
   */
  void create(String columns, String keys, String... inserts) {
    db.execute(
        "CREATE TABLE t (id UInt64, %s, _v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) %s"
            .formatted(columns, keys),
        "SYSTEM STOP MERGES t");
    insert(inserts);
  }

  /** Makes a part of each. */
  void insert(String... inserts) {
    for (String rows : inserts) {
      db.execute("INSERT INTO t " + (rows.startsWith("SELECT") ? rows : "VALUES " + rows));
    }
  }

  List<String> visible(String columns) {
    return select("SELECT " + columns + " FROM t FINAL ORDER BY ALL");
  }

  List<String> select(String sql) {
    return db.rows(sql).stream().map(row -> row.replace('\t', ' ')).toList();
  }

  static Map<String, Object> row(Object... namesAndValues) {
    Map<String, Object> row = new LinkedHashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      row.put((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    return row;
  }

  @SafeVarargs
  static SourceRows source(Map<String, Object>... rows) {
    List<Map<String, Object>> all = new ArrayList<>();
    for (Map<String, Object> row : rows) {
      all.add(row);
    }
    return SourceRows.of(all);
  }

  static List<String> lines(Comparison comparison) {
    return comparison.differences().stream().map(Object::toString).toList();
  }
}
