package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;

/** Two replicas, r0 and r1, with a database on both. The proxy balances requests between them. */
abstract class ReplicasTestBase extends WriterTestBase {
  static final SourceSchema ID_AND_S =
      new SourceSchema(List.of(new Field("id", "Int64"), new Field("s", "String")), List.of("id"));

  final ClickHouseCluster cluster = ClickHouseCluster.shared();
  private final List<TestDatabase> databases = new ArrayList<>();

  @Override
  TestDatabase database(TestDatabase shared) {
    return keep(cluster.createDatabase());
  }

  @Override
  FaultProxy proxy() {
    return FaultProxy.to(url(0), url(1));
  }

  TestDatabase keep(TestDatabase database) {
    databases.add(database);
    return database;
  }

  @Override
  @AfterEach
  void disconnect() {
    cluster.restore();
    super.disconnect();
    databases.forEach(TestDatabase::close);
  }

  String url(int replica) {
    return cluster.replica(replica).url();
  }

  TestDatabase on(int replica) {
    return db.on(cluster.replica(replica));
  }

  CdcWriter through(int replica) {
    return open(builder().url(url(replica)));
  }

  /** Runs DDL on each replica by itself, so that each gives the table another uuid. */
  void onEach(String... statements) {
    on(0).execute(statements);
    on(1).execute(statements);
  }

  String keeper(String table) {
    return "'/" + db.name() + "/" + table + "', '{replica}'";
  }

  /** Creates {@code t} with {@code id}, {@code s} and {@code n}. */
  void createReplicated() {
    onEach(
        "CREATE TABLE t (id UInt64, s String, n UInt8, _v UInt64, _del UInt8) ENGINE ="
            + " ReplicatedReplacingMergeTree(%s, _v, _del) ORDER BY id".formatted(keeper("t")));
  }

  /** Keeps r1 from fetching while the writes run, and for a while after. */
  void whileR1Lags(Runnable writes, Runnable reads) {
    cluster.lag(1);
    writes.run();
    CompletableFuture<Void> end =
        CompletableFuture.runAsync(
            () -> cluster.catchUp(1),
            CompletableFuture.delayedExecutor(700, TimeUnit.MILLISECONDS));
    try {
      reads.run();
    } finally {
      end.join();
    }
  }

  void assertOnBoth(String query, String... rows) {
    cluster.sync(db);
    for (int replica = 0; replica < 2; replica++) {
      assertThat(on(replica).rows(query).stream().map(row -> row.replace('\t', ' ')))
          .as("r" + replica)
          .containsExactly(rows);
    }
  }
}
