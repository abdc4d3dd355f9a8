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
import io.cdcwriter.writer.TableTestBase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** A database with a table {@code t}, and a writer that reaches it through a proxy. */
@ExtendWith(ClickHouseExtension.class)
abstract class AuditTestBase extends TableTestBase {
  static final Repair APPLY = Repair.preview().apply();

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
    createVersioned(columns, keys);
    db.execute("SYSTEM STOP MERGES t");
    insert(inserts);
  }

  /** Makes a part of each. */
  void insert(String... inserts) {
    for (String rows : inserts) {
      db.execute("INSERT INTO t " + (rows.startsWith("SELECT") ? rows : "VALUES " + rows));
    }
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
