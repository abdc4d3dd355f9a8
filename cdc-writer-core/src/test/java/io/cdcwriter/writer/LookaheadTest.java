package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.Reply;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A batch is encoded while the one before is sent. What happens in between must still count. */
class LookaheadTest extends WriterTestBase {
  /** Queues one batch for each change before the writer can start on the first. */
  private CdcWriter queue(Change... changes) {
    CdcWriter cdc = open(builder().batchRows(1).deadLetters(letters::addAll));
    TableWriter table = cdc.table(t());
    CompletableFuture<Boolean> queued = new CompletableFuture<>();
    proxy.once(purpose("fence"), Fault.runBefore(queued::join));
    List.of(changes).forEach(table::write);
    queued.complete(true);
    return cdc;
  }

  @Test
  void aChangeOfSchemaThatSparesTheEarlierBatch() {
    createVersioned("n Int64 ALIAS id * 2");
    // The pause makes a fence due before the second batch.
    proxy.once(
        purpose("insert"),
        Fault.runAfter(
            () ->
                db.execute(
                    "ALTER TABLE t MODIFY COLUMN n Int64 DEFAULT id * 2", "SELECT sleep(1.1)")));

    queue(upsert(1, "id", 1), upsert(2, "id", 2, "n", 23)).flush();

    assertThat(finalRows("id, n")).containsExactly("1 2", "2 23");
  }

  @Test
  void aTruncateThatCoversTheNextBatch() {
    createVersioned("n Int64");

    queue(Change.truncate(5), upsert(6, "id", 1), upsert(4, "id", 2), upsert(7, "id", 3)).flush();

    assertThat(finalRows("id")).containsExactly("1", "3");
  }

  @Test
  void aBadRowAndAPatch() {
    createVersioned("n Int8, s String DEFAULT 'none'");

    CdcWriter cdc =
        queue(
            upsert(1, "id", 1, "n", 1, "s", "a"),
            upsert(2, "id", 2, "n", 300),
            upsert(3, "id", 3, "n", 3),
            Change.patch(4, row("id", 1, "n", 4)));
    cdc.flush();

    assertThat(finalRows("id, n, s")).containsExactly("1 4 a", "3 3 none");
    assertThat(letterVersions()).containsExactly(2L);
    assertThat(cdc.stats().bufferedBytes()).isZero();
  }

  @Test
  void aStopGivesTheDraftsMemoryBack() {
    createVersioned("n Int64");
    proxy.once(purpose("insert"), Fault.beforeCommit(Reply.page(403)));

    CdcWriter cdc = queue(upsert(1, "id", 1), upsert(2, "id", 2));

    assertThat(stopOn(cdc)).hasMessageContaining("403");
    // Only the changes themselves are kept, for a resume.
    assertThat(cdc.stats().bufferedBytes())
        .isEqualTo(cdc.stats().tables().get(t()).bufferedBytes());
  }
}
