package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Requires;
import java.util.List;
import org.junit.jupiter.api.Test;

@Requires({Feature.FULL_SERVER, Feature.KEEPER, Feature.CLUSTER_ONE})
class ReplicatedTest extends WriterTestBase {
  private String keeper() {
    return "'/" + db.name() + "/t', '{replica}'";
  }

  @Test
  void aReplicatedTableDropsARetryAndKeepsAnEqualBatch() {
    db.execute(
        "CREATE TABLE t (id UInt64) ENGINE = ReplicatedMergeTree(" + keeper() + ") ORDER BY id");
    proxy.once(FaultProxy.inserts(), Fault.lostReply());
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1));
    write(cdc, upsert(2, "id", 1));

    assertThat(rows("id", "t")).containsExactly("1", "1");
  }

  @Test
  void aReplicatedTableIsAlteredAndPatched() {
    db.execute(
        "CREATE TABLE t (id UInt64, n Int32, gross Int64 MATERIALIZED n * 2, v UInt64, d UInt8)"
            + " ENGINE = ReplicatedReplacingMergeTree("
            + keeper()
            + ", v, d) ORDER BY id");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "n", 10, "gross", 23));
    write(cdc, Change.patch(2, row("id", 1, "n", 11)));

    assertThat(finalRows("id, n, gross")).containsExactly("1 11 23");
  }

  @Test
  void ddlRunsOnCluster() {
    SourceSchema first = new SourceSchema(List.of(new Field("id", "Int64")), List.of("id"));
    SourceSchema grown =
        new SourceSchema(
            List.of(new Field("id", "Int64"), new Field("s", "String")), List.of("id"));
    CdcWriter cdc = open(builder().cluster("one"));
    cdc.table(t(), t -> t.createIfMissing(first));
    write(
        cdc,
        upsert(1, "id", 1),
        Change.truncate(2),
        upsert(3, "id", 2, "s", "x").withSchema(grown));

    assertThat(finalRows("id, s")).containsExactly("2 x");
    assertThat(proxy.requests(purpose("ddl")))
        .hasSize(3)
        .allMatch(ddl -> ddl.sql().contains("ON CLUSTER 'one'"));
  }
}
