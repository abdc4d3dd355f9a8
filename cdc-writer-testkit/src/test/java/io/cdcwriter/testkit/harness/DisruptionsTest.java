package io.cdcwriter.testkit.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.Change;
import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.harness.Step.Disrupt;
import io.cdcwriter.testkit.harness.Step.Disruption;
import io.cdcwriter.testkit.harness.Step.Edit;
import io.cdcwriter.testkit.harness.Step.Flaw;
import io.cdcwriter.testkit.harness.Step.Moment;
import io.cdcwriter.testkit.harness.Step.Route;
import io.cdcwriter.testkit.harness.Step.Routing;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a pipeline sees of each step on replicas. In the end both must hold its two rows. */
class DisruptionsTest {
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @Test
  void routingChoosesTheReplica() {
    assertThat(seenAfter(new Route(Routing.STICKY))).containsExactly("r0", "r0");
    assertThat(seenAfter(new Route(Routing.SWITCH))).containsExactly("r1", "r1");
    assertThat(seenAfter(new Route(Routing.ROUND_ROBIN))).containsExactly("r1", "r0");
  }

  @Test
  void aReadOnlyReplicaRefusesWritesForAWhile() {
    assertThat(seenAfter(new Disrupt(Disruption.READ_ONLY, Moment.AFTER_INSERT)))
        .containsExactly("r0", "error 242", "error 242", "error 242", "r0");
  }

  @Test
  void requestsLeaveAnUnreachableReplica() {
    assertThat(seenAfter(new Disrupt(Disruption.UNREACHABLE, Moment.AFTER_INSERT)))
        .containsExactly("r0", "r1");
  }

  @Test
  void aKilledReplicaComesBackWithTheRowThatOnlyItHad() {
    assertThat(seenAfter(new Disrupt(Disruption.KILL, Moment.AFTER_INSERT)))
        .containsExactly("r0", "r1");
  }

  @Test
  void theCoordinatorComesBack() {
    assertThat(seenAfter(new Disrupt(Disruption.KILL_COORDINATOR, Moment.AFTER_INSERT)))
        .startsWith("r0")
        .endsWith("r0")
        .anyMatch(seen -> seen.matches("error (225|242|999)"));
  }

  /** Returns, for each attempt at two inserts, the replica that stored it or the error. */
  private List<String> seenAfter(Step step) {
    List<String> seen = new ArrayList<>();
    Harness.of(target -> new Inserter(target, seen))
        .replicas(ClickHouseCluster.shared())
        .check(new Schedule(Shape.APPEND_ONLY, 1, List.of(step, write(1), write(2))));
    return seen;
  }

  private static Step write(int id) {
    return new Step.Write(Edit.UPSERT, Flaw.NONE, id, id, 0, null);
  }

  private final class Inserter implements Pipeline {
    private final Target target;
    private final List<String> seen;
    private long stored;

    Inserter(Target target, List<String> seen) {
      this.target = target;
      this.seen = seen;
    }

    @Override
    public void accept(long offset, Change change) throws IOException, InterruptedException {
      String sql =
          "INSERT INTO %s VALUES (%s, 0, %s, NULL)"
              .formatted(target.table(), change.row().get("id"), change.row().get("amount"));
      HttpRequest insert =
          HttpRequest.newBuilder(URI.create(target.url() + "/?insert_keeper_max_retries=0"))
              .POST(HttpRequest.BodyPublishers.ofString(sql))
              .build();
      while (stored < offset) {
        HttpResponse<String> reply = http.send(insert, HttpResponse.BodyHandlers.ofString());
        if (reply.statusCode() == 200) {
          seen.add(reply.headers().firstValue("X-ClickHouse-Server-Display-Name").orElseThrow());
          stored = offset;
        } else {
          seen.add("error " + reply.headers().firstValue("X-ClickHouse-Exception-Code").orElse(""));
          Thread.sleep(20);
        }
      }
    }

    @Override
    public void flush() {}

    @Override
    public long safeOffset() {
      return stored;
    }

    @Override
    public void close() {}
  }
}
