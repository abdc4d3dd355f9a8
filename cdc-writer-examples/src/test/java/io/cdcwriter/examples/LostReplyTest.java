package io.cdcwriter.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** How to test with a database and a fault. It is the example of docs/testing.md. */
@ExtendWith(ClickHouseExtension.class)
class LostReplyTest {
  @Test
  void aLostReplyStoresTheRowOnce(TestDatabase db) {
    db.execute(
        "CREATE TABLE visits (page String) ENGINE = MergeTree ORDER BY page"
            + " SETTINGS non_replicated_deduplication_window = 100");

    try (FaultProxy proxy = FaultProxy.to(db.url());
        CdcWriter cdc =
            ClickHouseCdc.builder()
                .url(proxy.url())
                .credentials(db.user(), db.password())
                .build()) {
      FaultProxy.Rule lost = proxy.once(FaultProxy.inserts(), Fault.lostReply());
      cdc.table(db.table("visits")).write(Change.upsert(Map.of("page", "/home")));
      cdc.flush();
      assertThat(lost.hits()).isOne();
    }

    assertThat(db.rows("SELECT page FROM visits")).containsExactly("/home");
  }
}
