package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Debezium 1.x, Flink CDC, other converters, and streams that cannot be mirrored. */
@ExtendWith(ClickHouseExtension.class)
class OtherStreamsTest {
  private final TestDatabase db;
  private final Pipeline pipeline;
  private final Source source = new Source(TEXT);

  OtherStreamsTest(TestDatabase db) {
    this.db = db;
    pipeline = new Pipeline(db);
  }

  private List<String> rows() {
    return db.rows("SELECT id, s FROM t FINAL ORDER BY id");
  }

  private String logOf(JsonEvent... events) {
    return pipeline.logOf(List.of(events));
  }

  @Test
  void snapshotRowsThatAreSentAsCreatesAreNoCompressedTransaction() {
    source.mysql(0, null, 3, 154, 0).marked("true");
    assertThat(logOf(source.create(1, "'s':'a'"), source.create(2, "'s':'b'")))
        .doesNotContain("compresses");
    assertThat(db.rows("SELECT toUInt32(_version) FROM t")).containsExactly("1", "1");
  }

  @Test
  void sequenceThatStandsStillIsOrderedByTheLsnThroughAnUpgrade() {
    JsonEvent create = source.postgres(100).also("'lsn':90").create(1, "'s':'a'");
    JsonEvent update = source.postgres(100).also("'lsn':110").update(1, "'s':'b'");
    pipeline.run(update, create);
    assertThat(rows()).containsExactly("1\tb");
    pipeline.run(source.postgres(120L, 130).also("'lsn':130").update(1, "'s':'c'"), update);
    assertThat(rows()).containsExactly("1\tc");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void snapshotWithoutAPositionIsTakenOnceForEachEpoch(boolean mysql) {
    String nowhere =
        mysql
            ? "'connector':'mysql','server_id':0,'file':'','pos':0,'row':0"
            : "'connector':'postgresql','sequence':'[null,\\'" + Long.MIN_VALUE + "\\']'";
    JsonEvent snapshot = source.at(nowhere).read("false", 1, "'s':'snapshot'");
    Source later = mysql ? source.mysql(1, null, 1, 4, 0) : source.postgres(4);
    pipeline.run(snapshot, later.update(1, "'s':'changed'"), snapshot);
    assertThat(rows()).containsExactly("1\tchanged");

    JsonEvent again = source.at(nowhere).read("false", 1, "'s':'again'");
    String stop = assertThatThrownBy(() -> pipeline.run(again)).actual().getMessage();
    Instant epoch = Instant.parse(stop.replaceAll(".* add (\\S+) to .*", "$1"));
    new Pipeline(db, builder -> builder.epochs(List.of(epoch))).run(again);
    assertThat(rows()).containsExactly("1\tagain");
  }

  @Test
  void laterSnapshotThatCannotSweepIsPointedOut() {
    String old = "'version':'1.9.8.Final'";
    assertThat(logOf(source.postgres(null, 10).also(old).read("true", 1, "'s':''")))
        .doesNotContain("another snapshot");
    source.postgres(null, 20).also(old);
    assertThat(logOf(source.read("true", 2, "'s':''"), source.read("true", 3, "'s':''")))
        .containsOnlyOnce("another snapshot");
  }

  @Test
  void protobufThatLosesNullsIsPointedOutOnce() {
    source.fields(TEXT + ",'parameters':{'io.confluent.connect.protobuf.Tag':'2'}");
    assertThat(logOf(source.postgres(10).create(1, "'s':''"))).doesNotContain("Protobuf");
    source.postgres(20).also("'xmin':0");
    assertThat(logOf(source.create(2, "'s':''"), source.create(3, "'s':''")))
        .containsOnlyOnce("optional.for.nullables");
  }

  @Test
  void refusalsNameTheirCauseAndAWayOut() {
    String mongo =
        "{'schema':{'type':'struct','fields':[{'field':'after','type':'string'}]},"
            + "'payload':{'op':'r','after':'{}','source':{'connector':'mongodb'}}}";
    String good = source.postgres(10).create(1, "'s':''").value();
    Map<JsonEvent, String> refusals =
        Map.of(
            new JsonEvent(null, Source.json(mongo), Map.of()),
            "MongoDB.*ExtractNewDocumentState",
            new JsonEvent("1", good, Map.of()),
            "key does not name its columns.*ExtractField",
            source.at("'connector':'sqlserver'").delete(1),
            "sqlserver.*Kafka Connect sink",
            source.at("'connector':'postgresql','lsn':5").read("true", 1, "'s':''"),
            "LSN alone.*upgrade the connector");
    pipeline.run(
        debezium ->
            refusals.forEach(
                (event, reason) ->
                    assertThatThrownBy(() -> debezium.write(event))
                        .isInstanceOf(RefusedEventException.class)
                        .hasMessageFindingMatch(reason)));
    assertThat(db.rows("SHOW TABLES")).isEmpty();
    assertThatThrownBy(() -> JsonEvent.parse(good)).hasMessageContaining("with its keys");
    assertThatThrownBy(() -> JsonEvent.parse("{")).hasMessageContaining("on one line");
  }

  @Test
  void recordsThatADumpHasQuotedAreRead() {
    assertThat(JsonEvent.parse(Source.json("{'key':'{\\'id\\':1}','value':'{}'}")))
        .isEqualTo(new JsonEvent(Source.json("{'id':1}"), "{}", Map.of()));
  }
}
