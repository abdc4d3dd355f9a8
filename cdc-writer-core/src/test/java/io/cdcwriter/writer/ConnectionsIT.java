package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionsIT extends WriterTestBase {
  private static final String TEXT = "é".repeat(50_000);

  @BeforeEach
  void createTable() {
    createVersioned("s String, n Int8");
  }

  /** The patch needs a read-back, which goes through an HTTP client of its own. */
  private void assertWorks(ClickHouseCdc.Builder builder) {
    try (CdcWriter cdc = builder.build()) {
      write(cdc, upsert(1, "id", 1, "s", TEXT, "n", 1));
      write(cdc, Change.patch(2, row("id", 1, "n", 2)));
      assertThat(cdc.stats().tables().get(t()).retries()).isEmpty();
    }
    assertThat(finalRows("s = repeat('é', 50000), n")).containsExactly("1 2");
  }

  private void assertRefused(ClickHouseCdc.Builder builder, String... message) {
    assertThatThrownBy(() -> open(builder).table(t()))
        .isInstanceOf(CdcException.class)
        .hasMessageContainingAll(message);
  }

  private ClickHouseCdc.Builder withoutLogin(String url) {
    return ClickHouseCdc.builder().url(url);
  }

  @Test
  void aPrivateAuthorityIsTrustedOnlyWhenItIsGiven() throws Exception {
    Authority authority = new Authority();
    try (Relay tls = Relay.tls(proxy.url(), authority.certified(Relay.HOST), false)) {
      assertRefused(
          builder().url(tls.url()), "TLS with " + tls.url() + " failed", "certification path");
      assertThat(proxy.requests()).isEmpty();
      assertWorks(builder().url(tls.url()).sslContext(authority.anonymous()));
    }
  }

  @Test
  void aCertificateForAnotherHostIsRefused() throws Exception {
    Authority authority = new Authority();
    try (Relay tls = Relay.tls(proxy.url(), authority.certified("127.0.0.2"), false)) {
      assertRefused(
          builder().url(tls.url()).sslContext(authority.anonymous()),
          "TLS with",
          "subject alternative");
      assertThat(proxy.requests()).isEmpty();
    }
  }

  @Test
  void aClientCertificateIsPresented() throws Exception {
    Authority authority = new Authority();
    try (Relay tls = Relay.tls(proxy.url(), authority.certified(Relay.HOST), true)) {
      assertRefused(
          builder().url(tls.url()).sslContext(authority.anonymous()).retryFor(Duration.ZERO),
          tls.url(),
          "certificate");
      assertThat(proxy.requests()).isEmpty();
      assertWorks(builder().url(tls.url()).sslContext(authority.certified("127.0.0.3")));
    }
  }

  @Test
  void anEndpointWithABadCertificateIsLeftForTheNext() throws Exception {
    Authority authority = new Authority();
    try (Relay bad = Relay.tls(proxy.url(), authority.certified("127.0.0.2"), false);
        Relay good = Relay.tls(proxy.url(), authority.certified(Relay.HOST), false)) {
      assertWorks(builder().url(bad.url(), good.url()).sslContext(authority.anonymous()));
    }
  }

  @Test
  void everyRequestGoesThroughTheHttpProxy() {
    try (FaultProxy direct = FaultProxy.to(db.url())) {
      assertWorks(builder().url(direct.url()).proxy(Relay.HOST, URI.create(proxy.url()).getPort()));
      assertThat(direct.requests()).isEmpty();
    }
  }

  @Test
  void tlsIsTunnelledThroughTheHttpProxy() throws Exception {
    Authority authority = new Authority();
    try (Relay tls = Relay.tls(proxy.url(), authority.certified(Relay.HOST), false);
        Relay direct = Relay.plain(proxy.url());
        Relay tunnel = Relay.tunnel(tls.url())) {
      // Only the tunnel leads to a port that speaks TLS.
      String address = Relay.HOST + ":" + direct.port();
      assertWorks(
          builder()
              .url("https://" + address)
              .sslContext(authority.anonymous())
              .proxy(Relay.HOST, tunnel.port()));
      assertThat(tunnel.tunnels).containsOnly("CONNECT " + address + " HTTP/1.1");
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {307, 401, 407})
  void aRefusalOrARedirectIsNamedAndNoRowOrLoginGoesElsewhere(int status) {
    try (FaultProxy elsewhere = FaultProxy.to(db.url())) {
      Fault refusal =
          Fault.beforeCommit(Reply.page(status).withHeader("Location", elsewhere.url()));
      proxy.once(FaultProxy.inserts(), refusal);
      assertThat(stopOn(writer(), upsert(1, "id", 1))).hasMessageContaining("HTTP " + status);
      proxy.once(FaultProxy.any(), refusal);
      assertRefused(builder(), "HTTP " + status);

      assertThat(elsewhere.requests()).isEmpty();
    }
  }

  @Test
  void anInsertThatARedirectTurnsIntoAGetIsNotTakenForStored() {
    try (FaultProxy elsewhere = FaultProxy.to(db.url())) {
      CdcWriter cdc = writer();
      int id = 0;
      for (String target : List.of("/ping", "/?query=SELECT+1", elsewhere.url())) {
        proxy.once(
            FaultProxy.inserts(),
            Fault.beforeCommit(Reply.page(302).withHeader("Location", target)));
        write(cdc, upsert(1, "id", ++id));
      }

      assertThat(finalRows("id")).containsExactly("1", "2", "3");
      assertThat(elsewhere.requests())
          .noneMatch(get -> get.body().length > 0 || get.headers().containsKey("Authorization"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " p:a,s=s&w\"o'r\\d%41+ ", "пароль😀\n"})
  void aPasswordArrivesAsItWasGivenUnderAPathPrefix(String password) throws IOException {
    try (Gateway gateway = new Gateway(db, Gateway.basic("zoë @", password))) {
      assertWorks(builder().url(gateway.url("/click/house")).credentials("zoë @", password));
    }
  }

  @Test
  void aTokenArrivesAsItWasGiven() throws IOException {
    String token = "a.B-_~+/=,\"\\";
    try (Gateway gateway = new Gateway(db, "Bearer " + token)) {
      String url = gateway.url("/click/house/");
      assertWorks(withoutLogin(url).accessToken(token));
      assertRefused(withoutLogin(url).accessToken("other"), "HTTP 401");
      assertRefused(withoutLogin(gateway.url("/other")).accessToken(token), "HTTP 404");
    }
  }

  @Test
  void settingsThatCannotWorkAreRefusedAtOnce() throws Exception {
    List<Runnable> mistakes =
        List.of(
            () -> builder().credentials("a:b", ""),
            () -> builder().credentials("", ""),
            () -> builder().url("http://localhost:99999"),
            () -> builder().url("localhost:8123"),
            () -> builder().proxy("http://localhost", 3128),
            () -> builder().accessToken("t").build());
    assertThat(mistakes)
        .allSatisfy(
            mistake ->
                assertThatThrownBy(mistake::run).isInstanceOf(IllegalArgumentException.class));
  }

  @Test
  void compressionShrinksInsertsAndKeepsValuesAndErrors() {
    assertWorks(builder().compress(true));
    assertThat(proxy.requests(purpose("insert")))
        .hasSize(2)
        .allSatisfy(insert -> assertThat(insert.body().length).isLessThan(TEXT.length() / 10));

    CdcWriter cdc = open(builder().compress(true));
    proxy.once(FaultProxy.inserts(), Fault.beforeCommit(Reply.page(503)));
    proxy.once(
        FaultProxy.inserts(),
        Fault.rewriteRequest(insert -> insert.withParameter("max_memory_usage_typo", "1")));
    assertThat(stopOn(cdc, upsert(3, "id", 1)))
        .hasMessageContainingAll("error 115", "max_memory_usage_typo");
  }

  @Test
  void aBatchThatWasCutOffIsFinishedOnceOnTheNextEndpoint() {
    db.execute("DROP TABLE t");
    createAppendOnly("s String");
    try (FaultProxy second = FaultProxy.to(db.url())) {
      CdcWriter cdc = open(builder().url(proxy.url(), second.url()));
      write(cdc, upsert(1, "id", 1));
      assertThat(second.requests(purpose("topology").negate())).isEmpty();

      proxy.once(FaultProxy.inserts(), Fault.lostReply());
      write(cdc, upsert(2, "id", 2));
      write(cdc, upsert(3, "id", 3));
      assertThat(proxy.requests(FaultProxy.inserts())).hasSize(2);

      second.always(FaultProxy.any(), Fault.beforeCommit(Reply.page(503)));
      write(cdc, upsert(4, "id", 4));
      assertThat(rows("id", "t")).containsExactly("1", "2", "3", "4");
    }
  }

  @Test
  void everyEndpointIsTriedEvenWhenTheTimeForRetriesIsUp() {
    try (FaultProxy broken = FaultProxy.to(db.url())) {
      broken.always(FaultProxy.any(), Fault.reset());
      assertWorks(builder().url(broken.url(), broken.url(), proxy.url()).retryFor(Duration.ZERO));
      assertRefused(
          builder().url(broken.url(), broken.url()).retryFor(Duration.ZERO), broken.url());

      assertThat(broken.requests(purpose("settings"))).hasSize(4);
    }
  }

  @Test
  void theServersRefusalOfALargeInsertIsHeard() {
    CdcWriter cdc =
        open(builder().url(db.url()).memoryBudget(256 << 20).retryFor(Duration.ofSeconds(3)));
    cdc.table(t());
    db.execute("DROP TABLE t SYNC");

    assertThat(stopOn(cdc, upsert(1, "id", 1, "s", "x".repeat(24 << 20))))
        .hasMessageNotContaining("no whole reply")
        .hasMessageContaining("exist");
  }
}
