package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import java.util.List;
import org.junit.jupiter.api.Test;

class QueryIdTest extends WriterTestBase {
  @Test
  void eachAttemptRunsUnderAnIdOfItsOwnThatStartsWithTheInserts() {
    createVersioned("s String");
    proxy.once(FaultProxy.inserts(), Fault.resetAfterCommit());
    write(writer(), upsert(1, "id", 1, "s", "a"));

    String token =
        proxy.requests(FaultProxy.inserts()).get(0).parameter("insert_deduplication_token");
    String prefix = token.substring(0, token.lastIndexOf('-') + 1);
    db.execute("SYSTEM FLUSH LOGS");
    List<String> logged =
        select(
            "SELECT query_id FROM system.query_log WHERE type = 'QueryStart'"
                + " AND query_kind = 'Insert' AND startsWith(query_id, '%s')".formatted(prefix));
    assertThat(logged).hasSize(2).doesNotHaveDuplicates();
  }
}
