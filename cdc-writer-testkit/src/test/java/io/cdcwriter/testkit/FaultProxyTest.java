package io.cdcwriter.testkit;

import static io.cdcwriter.testkit.FaultProxy.any;
import static io.cdcwriter.testkit.FaultProxy.inserts;
import static io.cdcwriter.testkit.FaultProxy.sqlContains;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@ExtendWith(ClickHouseExtension.class)
class FaultProxyTest {
  private static final String ROWS = "{\"id\":1}\n{\"id\":2}\n{\"id\":3}\n";

  private final TestDatabase db;
  private final FaultProxy proxy;
  private final SqlClient client;

  FaultProxyTest(TestDatabase db) {
    this.db = db;
    db.execute("CREATE TABLE t (id Int32) ENGINE = MergeTree ORDER BY id");
    proxy = FaultProxy.to(db.url());
    client = new SqlClient(proxy.url(), db.user(), db.password());
  }

  @AfterEach
  void leavesNoThread() {
    proxy.close();
    assertThat(Thread.getAllStackTraces().keySet())
        .extracting(Thread::getName)
        .doesNotContain("fault-proxy");
  }

  static List<Arguments> faults() {
    Reply error = Reply.error(319, "Unknown status");
    return List.of(
        arguments(named("lost reply", Fault.lostReply()), "No answer", true),
        arguments(named("reset", Fault.reset()), "No answer", false),
        arguments(named("late reset", Fault.resetAfterCommit()), "No answer", true),
        arguments(named("cut body", Fault.cutBody()), "No answer", false),
        arguments(named("cut reply", Fault.cutReply()), "No answer", true),
        arguments(named("early 503", Fault.beforeCommit(Reply.page(503))), "503", false),
        arguments(named("late 504", Fault.afterCommit(Reply.page(504))), "504", true),
        arguments(named("early code", Fault.beforeCommit(error)), "Code: 319", false),
        arguments(named("late code", Fault.afterCommit(error)), "Code: 319", true));
  }

  @ParameterizedTest
  @MethodSource("faults")
  void aFaultStrikesOnceOnItsSideOfTheCommit(Fault fault, String heard, boolean commits) {
    FaultProxy.Rule rule = proxy.once(inserts(), fault);
    assertThat(client.query("SELECT 7")).isEqualTo("7\n");

    assertThatThrownBy(this::insert).hasMessageContaining(heard);
    insert();

    assertThat(stored("t")).isEqualTo(commits ? "[1,1,2,2,3,3]" : "[1,2,3]");
    assertThat(rule.hits()).isOne();
  }

  @Test
  void aForeign200StoresNothing() {
    proxy.once(inserts(), Fault.notClickHouse());
    assertThat(insert()).contains("<html>");
    assertThat(stored("t")).isEqualTo("[]");
  }

  @Test
  void anActionDuringASmallInsertComesAfterTheServerChoseItsTable() {
    db.execute("CREATE TABLE old AS t");
    proxy.once(inserts(), Fault.runDuring(() -> db.execute("EXCHANGE TABLES t AND old")));
    insert();
    assertThat(List.of(stored("t"), stored("old"))).containsExactly("[]", "[1,2,3]");
  }

  @Test
  void anActionDuringAnInsertWorksWithTheSqlInTheBody() {
    db.execute("CREATE TABLE old AS t");
    proxy.once(inserts(), Fault.runDuring(() -> db.execute("EXCHANGE TABLES t AND old")));
    client.post(
        Map.of("async_insert", "0"),
        ("INSERT INTO " + db.table("t") + " FORMAT JSONEachRow\n" + ROWS).getBytes(UTF_8));
    assertThat(List.of(stored("t"), stored("old"))).containsExactly("[]", "[1,2,3]");
  }

  @Test
  void actionsRunBeforeAndAfterInTheOrderOfTheirRules() {
    proxy.once(inserts(), Fault.runAfter(() -> db.execute("TRUNCATE TABLE t")));
    proxy.once(inserts(), Fault.runBefore(() -> db.execute("TRUNCATE TABLE t")));
    insert();
    assertThat(stored("t")).isEqualTo("[]");
    db.execute("INSERT INTO t VALUES (9)");
    insert();
    assertThat(stored("t")).isEqualTo("[1,2,3]");
  }

  @Test
  void requestsAndRepliesCanBeRewrittenAndAreRecordedAsSent() {
    proxy.always(
        sqlContains("{x:String}"), Fault.rewriteRequest(r -> r.withParameter("param_x", "a b&é")));
    FaultProxy.Rule eight =
        proxy.always(any(), Fault.rewriteReply(reply -> reply.withBody("8".getBytes(UTF_8))));

    assertThat(client.query("SELECT {x:String}")).isEqualTo("a b&é\n");
    assertThat(client.query("SELECT 7")).isEqualTo("8");
    eight.remove();
    assertThat(client.query("SELECT 7")).isEqualTo("7\n");

    assertThat(proxy.requests())
        .allMatch(request -> request.parameter("param_x") == null)
        .extracting(Request::sql)
        .containsExactly("SELECT {x:String}", "SELECT 7", "SELECT 7");
  }

  @Test
  void aLargeChunkedBodyArrivesWhole() throws Exception {
    byte[] body = new byte[300_000];
    new Random(1).nextBytes(body);
    proxy.once(
        any(), exchange -> exchange.reply(Reply.page(200).withBody(exchange.request().body())));

    assertThat(postInChunks(body, Duration.ofMinutes(1))).isEqualTo(body);
    assertThat(proxy.requests().get(0).body()).isEqualTo(body);
  }

  @Test
  void aPeerThatStopsReadingHoldsTheClientButNotClose() {
    proxy.once(any(), Fault.stopReading());
    assertThatThrownBy(() -> postInChunks(new byte[20_000_000], Duration.ofMillis(500)))
        .isInstanceOf(HttpTimeoutException.class);
    assertThat(proxy.requests()).allMatch(request -> request.body().length <= 65_536);
  }

  @Test
  void anActionThatFailsIsReportedOnClose() {
    proxy.once(inserts(), Fault.runBefore(() -> db.execute("DROP TABLE nope")));
    assertThatThrownBy(this::insert).hasMessageContaining("No answer");
    assertThatThrownBy(proxy::close).hasMessageContaining("UNKNOWN_TABLE");
  }

  private byte[] postInChunks(byte[] body, Duration timeout) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(proxy.url()))
            .version(HttpClient.Version.HTTP_1_1)
            .timeout(timeout)
            .POST(HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body)))
            .build();
    return HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofByteArray()).body();
  }

  private String insert() {
    String sql = "INSERT INTO " + db.table("t") + " FORMAT JSONEachRow";
    return client.post(Map.of("query", sql, "async_insert", "0"), ROWS.getBytes(UTF_8));
  }

  private String stored(String table) {
    return db.value("SELECT arraySort(groupArray(id)) FROM " + table);
  }
}
