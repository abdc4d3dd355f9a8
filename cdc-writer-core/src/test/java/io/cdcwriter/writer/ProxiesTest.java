package io.cdcwriter.writer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Feature;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Request;
import io.cdcwriter.testkit.Requires;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What stands between the writer and ClickHouse, and what it finds there. */
class ProxiesTest extends WriterTestBase {
  private static final Pattern CHPROXY_PASSES =
      Pattern.compile(
          "query|database|default_format|(de)?compress|enable_http_compression|param_.*");

  private void dropParameters(Predicate<String> dropped) {
    proxy.always(
        FaultProxy.any(),
        Fault.rewriteRequest(
            request -> {
              Request passed = request;
              for (String name : request.parameters().keySet()) {
                passed = dropped.test(name) ? passed.withParameter(name, null) : passed;
              }
              return passed;
            }));
  }

  @Test
  void aProxyThatDropsSettingsIsRefusedAtOnce() {
    createAppendOnly("s String");
    dropParameters(name -> !CHPROXY_PASSES.matcher(name).matches());
    assertThatThrownBy(() -> writer().table(t()))
        .hasMessageContainingAll(
            proxy.url(), "do not reach ClickHouse", "insert_deduplication_token");
  }

  @Test
  void aProxyThatDropsOneSettingOfInsertsGetsNoRow() {
    createAppendOnly("s String");
    dropParameters("distributed_foreground_insert"::equals);
    assertThat(stopOn(writer(), upsert(1, "id", 1)))
        .hasMessageContaining("distributed_foreground_insert")
        .matches(stop -> !stop.inDoubt());
    assertThat(proxy.requests(FaultProxy.inserts())).isEmpty();
  }

  @Test
  void aSecondUrlIsCheckedToo() {
    createAppendOnly("s String");
    dropParameters(name -> !CHPROXY_PASSES.matcher(name).matches());
    try (FaultProxy first = FaultProxy.to(db.url())) {
      CdcWriter cdc = open(builder().url(first.url(), proxy.url()));
      write(cdc, upsert(1, "id", 1, "s", "A"));
      first.once(FaultProxy.inserts(), Fault.reset());
      write(cdc, upsert(2, "id", 1, "s", "A"));
    }
    assertThat(rows("s", "t")).containsExactly("A", "A");
    assertThat(proxy.requests(FaultProxy.inserts())).isEmpty();
  }

  @Test
  void anOldServerIsRefusedByName() {
    createAppendOnly("s String");
    proxy.always(
        FaultProxy.sqlContains("version()"),
        Fault.rewriteRequest(
            request ->
                request.withBody(
                    request.sql().replace("version()", "'24.3.18.7'").getBytes(UTF_8))));
    assertThatThrownBy(() -> writer().table(t()))
        .hasMessageContaining("is ClickHouse 24.3.18.7, and the writer needs 24.8 or later");
  }

  @Test
  void aUrlMayLeaveOutItsPort() {
    createAppendOnly("s String");
    URI through = URI.create(proxy.url());
    // The proxy takes every request to the test's server, whatever host and port it names.
    write(
        open(builder().url("http://localhost").proxy(through.getHost(), through.getPort())),
        upsert(1, "id", 1, "s", "a"));
    assertThat(rows("id, s", "t")).containsExactly("1 a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void fiveHundredColumnsPassALimitOnUrls(boolean compress) {
    List<String> names = IntStream.range(0, 497).mapToObj(i -> "żółta kolumna -- " + i).toList();
    createVersioned(
        names.stream().map(name -> "`" + name + "` UInt16").collect(Collectors.joining(", ")));
    proxy.always(
        request ->
            request.parameters().entrySet().stream()
                    .mapToInt(entry -> URLEncoder.encode(entry.toString(), UTF_8).length())
                    .sum()
                > 8000,
        Fault.beforeCommit(Reply.page(414)));
    Map<String, Object> wide = row("id", 1);
    names.forEach(name -> wide.put(name, wide.size()));
    CdcWriter cdc = open(builder().compress(compress));
    write(cdc, Change.upsert(1, wide));
    write(cdc, Change.patch(2, row("id", 1, names.get(0), 1000)));
    assertThat(finalRows("* EXCEPT (id, _v, _del)"))
        .containsExactly(
            IntStream.rangeClosed(2, 497)
                .mapToObj(i -> " " + i)
                .collect(Collectors.joining("", "1000", "")));
  }

  @Test
  void openingWaitsAsLongAsAskedForAServerToWake() {
    createAppendOnly("s String");
    FaultProxy.Rule asleep = proxy.always(FaultProxy.any(), Fault.beforeCommit(Reply.page(503)));
    assertThatThrownBy(() -> open(builder().openTimeout(Duration.ofMillis(40))).table(t()))
        .hasMessageContainingAll("HTTP 503", "did not pass in 40 ms", "openTimeout");
    asleep.remove();
    proxy.times(5, FaultProxy.any(), Fault.beforeCommit(Reply.page(503)));
    write(
        open(builder().retryFor(Duration.ZERO).openTimeout(Duration.ofMinutes(1))),
        upsert(1, "id", 1));
    assertThat(rows("id", "t")).containsExactly("1");
  }

  @ParameterizedTest
  @ValueSource(
      ints = {
        95, 96, 173, 198, 204, 218, 254, 265, 289, 297, 341, 364, 369, 384, 415, 416, 500, 519, 529,
        571, 733, 1000, 1001
      })
  void aPassingErrorIsWaitedOut(int code) {
    createVersioned("s String");
    proxy.once(
        purpose("insert"), Fault.beforeCommit(Reply.error(code, "Connection reset by peer")));
    write(writer(), upsert(1, "id", 1, "s", "a"));
    assertThat(finalRows("id, s")).containsExactly("1 a");
  }

  @Test
  void ddlThatGoesOnInTheBackgroundIsNotSentAgain() {
    createVersioned("s String");
    proxy.once(purpose("ddl"), Fault.afterCommit(Reply.error(341, "Some replicas are inactive")));
    SourceSchema grown =
        new SourceSchema(List.of(new Field("id", "UInt64"), new Field("n", "Int8")), List.of("id"));
    write(writer(), upsert(1, "id", 1, "n", 3).withSchema(grown));
    assertThat(finalRows("id, n")).containsExactly("1 3");
    assertThat(proxy.requests(purpose("ddl"))).hasSize(1);
  }

  @ParameterizedTest
  @Requires(Feature.FULL_SERVER)
  @Tag("lts")
  @ValueSource(strings = {"", ", async_insert = 1"})
  void asynchronousInsertsInAProfileOrATableChangeNothing(String tableSetting) {
    db.execute(
        "CREATE TABLE t (id UInt64) ENGINE = MergeTree ORDER BY id" + WINDOW + tableSetting,
        "CREATE USER %s SETTINGS async_insert = 1, wait_for_async_insert = 0,".formatted(db.name())
            + " async_insert_use_adaptive_busy_timeout = 0, async_insert_busy_timeout_ms = 60000",
        "GRANT SELECT, INSERT ON %s.* TO %s".formatted(db.name(), db.name()));
    CdcWriter cdc = open(builder().credentials(db.name(), ""));
    proxy.once(purpose("insert"), Fault.lostReply());
    write(cdc, upsert(1, "id", 1));
    write(cdc, upsert(2, "id", 1));
    assertThat(rows("id", "t")).containsExactly("1", "1");
  }
}
