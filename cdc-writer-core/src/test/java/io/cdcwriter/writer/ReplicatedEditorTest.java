package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableEditor;
import io.cdcwriter.Version;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReplicatedEditorTest extends ReplicasTestBase {
  private static final SourceSchema NARROW =
      new SourceSchema(List.of(new Field("id", "Int32"), new Field("s", "String")), List.of("id"));

  private void assertEditsReachBoth() {
    CdcWriter cdc = writer();
    cdc.table(t(), t -> t.createIfMissing(NARROW));
    write(cdc, upsert(1, "id", 1, "s", "a"));
    CdcWriter other = through(1);
    proxy.once(
        FaultProxy.sqlContains("EXCHANGE TABLES"),
        Fault.runBefore(() -> write(other, upsert(2, "id", 2, "s", "late"))));
    TableEditor editor = cdc.editor(t(), t -> t.createIfMissing(ID_AND_S));

    editor.changeTypes(ID_AND_S.fields());
    editor.copyTo("kept");
    editor.renameColumn("s", "r");
    editor.renameTo("u");
    editor.copyFrom("kept", Version.of(1));

    assertOnBoth(
        "SELECT toTypeName(id), id, r FROM u FINAL ORDER BY id", "Int64 1 a", "Int64 2 late");
    assertOnBoth("SELECT id, s FROM kept FINAL ORDER BY id", "1 a", "2 late");
    assertOnBoth("SELECT id, s FROM t FINAL", "2 late");
    assertOnBoth(
        "SELECT name FROM system.tables WHERE database = currentDatabase() AND name LIKE '_cdc%'");
  }

  @Test
  void behindABalancer() {
    assertEditsReachBoth();
  }

  @Test
  void inAReplicatedDatabase() {
    db = keep(cluster.createReplicatedDatabase());
    assertEditsReachBoth();
  }

  @Test
  void aCopyHasItsOwnKeeperPathAndTheRowsThatItsReplicaLacked() {
    createReplicated();
    TableEditor editor = through(1).editor(t(), t -> {});
    whileR1Lags(
        () -> write(through(0), upsert(1, "id", 1, "s", "a")),
        () -> editor.changeTypes(List.of(new Field("id", "String"))));
    assertOnBoth("SELECT toTypeName(id), id, s FROM t FINAL", "String 1 a");
    assertThat(
            db.value(
                "SELECT uniqExact(zookeeper_path) FROM system.replicas WHERE database = currentDatabase()"))
        .isEqualTo("2");
  }
}
