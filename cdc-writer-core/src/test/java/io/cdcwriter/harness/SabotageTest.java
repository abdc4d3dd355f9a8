package io.cdcwriter.harness;

import static io.cdcwriter.testkit.FaultProxy.inserts;
import static io.cdcwriter.testkit.FaultProxy.parameterIs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.cdcwriter.Change;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.Exchange;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.Request;
import io.cdcwriter.testkit.harness.Harness;
import io.cdcwriter.testkit.harness.Pipeline;
import io.cdcwriter.testkit.harness.Shape;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The harness catches our writer once a safeguard is taken from it. */
class SabotageTest {
  private static final String TOKEN = "insert_deduplication_token";

  @Test
  void withoutTheTokenARepeatedRowIsDropped() {
    Fault strip = Fault.rewriteRequest(request -> request.withParameter(TOKEN, null));
    assertCaught(behind(inserts(), () -> strip), Shape.APPEND_ONLY, "in the table: 1, not");
  }

  @Test
  void withANewTokenForEachTryARetryIsStoredTwice() {
    Fault renew =
        Fault.rewriteRequest(request -> request.withParameter(TOKEN, UUID.randomUUID().toString()));
    assertCaught(behind(inserts(), () -> renew), Shape.APPEND_ONLY, "copies of");
  }

  @Test
  void withoutTheFenceOutsideDdlLosesRows() {
    // Few schedules need the fence, so the search starts at one that does.
    assertCaughtFrom(
        89,
        behind(parameterIs("log_comment", "cdc-writer fence"), FirstReply::new),
        Shape.VERSIONED,
        "outside DDL");
  }

  @Test
  void withoutTheOffsetRuleACrashLosesRows() {
    Pipeline.Factory commitsEarly =
        target ->
            new WriterPipeline(target) {
              private long accepted;

              @Override
              public void accept(long offset, Change change) {
                super.accept(offset, change);
                accepted = offset;
              }

              @Override
              public long safeOffset() {
                return accepted;
              }
            };
    assertCaught(commitsEarly, Shape.APPEND_ONLY, "; the safe offset is");
  }

  private static void assertCaught(Pipeline.Factory pipeline, Shape shape, String story) {
    assertCaughtFrom(1, pipeline, shape, story);
  }

  private static void assertCaughtFrom(
      long firstSeed, Pipeline.Factory pipeline, Shape shape, String story) {
    Harness harness = Harness.of(pipeline).shapes(shape).shrinkFor(Duration.ofSeconds(2));
    AssertionError caught = assertThrows(AssertionError.class, () -> harness.run(firstSeed, 1000));
    assertThat(caught).hasMessageContaining(story);

    // The sabotage is to blame only if the whole writer passes the same schedule.
    long seed = Long.parseLong(caught.getMessage().split(" ", 3)[1]);
    Harness.of(WriterPipeline::new).shapes(shape).run(seed, 1);
  }

  private static Pipeline.Factory behind(Predicate<Request> requests, Supplier<Fault> sabotage) {
    return target -> {
      FaultProxy proxy = FaultProxy.to(target.url());
      proxy.always(requests, sabotage.get());
      return WriterPipeline.behind(proxy, target, ClickHouseCdc.builder());
    };
  }

  /** Answers every request as the server answered the first. */
  private static final class FirstReply implements Fault {
    private Reply first;

    @Override
    public synchronized void apply(Exchange exchange) throws IOException {
      Reply reply = first == null ? exchange.forward(exchange.request()) : first;
      if (reply.headers().containsKey("X-ClickHouse-Summary") && reply.status() == 200) {
        first = reply;
      }
      exchange.reply(reply);
    }
  }
}
