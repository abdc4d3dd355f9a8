package io.cdcwriter.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.harness.Harness;
import io.cdcwriter.testkit.harness.Pipeline;
import io.cdcwriter.testkit.harness.Schedule;
import io.cdcwriter.testkit.harness.Shape;
import io.cdcwriter.testkit.harness.Step;
import io.cdcwriter.testkit.harness.Step.Action;
import io.cdcwriter.testkit.harness.Step.Disruption;
import io.cdcwriter.testkit.harness.Step.Edit;
import io.cdcwriter.testkit.harness.Step.Flaw;
import io.cdcwriter.testkit.harness.Step.Moment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReplicaSchedulesTest {
  private final ClickHouseCluster cluster = ClickHouseCluster.shared();

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // The harness limits each schedule.
  void theWriterKeepsItsPromises() {
    int schedules = Integer.getInteger("harness.schedules", 10);
    Harness.Summary summary =
        Harness.of(this::writer)
            .replicas(cluster)
            .shapes(Shape.values())
            .run(Long.getLong("harness.seed", 1), schedules);

    System.out.println(summary);
    assertThat(summary.schedules()).isEqualTo(schedules);
  }

  /** Kills are too rare for a short run to meet them. */
  @ParameterizedTest
  @EnumSource(names = {"KILL", "KILL_COORDINATOR"})
  void aPatchBuildsOnARowStoredJustBeforeAKill(Disruption kill) {
    List<Step> steps =
        List.of(
            new Step.Disrupt(kill, Moment.AFTER_INSERT),
            new Step.Write(Edit.UPSERT, Flaw.NONE, 1, 1, 2, "kept"),
            Action.FLUSH,
            new Step.Write(Edit.PATCH_AMOUNT, Flaw.NONE, 1, 1, 2, null));
    Harness.Summary summary =
        Harness.of(this::writer).replicas(cluster).check(new Schedule(Shape.VERSIONED, 1, steps));

    assertThat(summary).isEqualTo(new Harness.Summary(1, 2, 1, 0, 0));
  }

  @ParameterizedTest
  @EnumSource(names = {"VERSIONED", "PARTITIONED"})
  void aColumnRenamedDuringAnInsertLosesNothing(Shape shape) {
    List<Step> steps =
        List.of(
            new Step.Write(Edit.UPSERT, Flaw.NONE, 1, 1, 2, "before"),
            Action.FLUSH,
            new Step.Alter(Step.Ddl.RENAME, Moment.DURING_INSERT),
            new Step.Write(Edit.UPSERT, Flaw.NONE, 2, 1, 2, "during"),
            Action.FLUSH);
    Harness.Summary summary =
        Harness.of(this::writer).replicas(cluster).check(new Schedule(shape, 1, steps));

    assertThat(summary).isEqualTo(new Harness.Summary(1, 2, 1, 1, 0));
  }

  @Test
  void withoutTheSyncAPatchMissesItsRow() {
    Fault skip =
        Fault.rewriteRequest(
            sync -> sync.withParameter("query", null).withBody("SELECT 1".getBytes(UTF_8)));
    Pipeline.Factory neverSyncs =
        target -> {
          FaultProxy proxy = FaultProxy.to(target.url());
          proxy.always(FaultProxy.sqlContains("SYNC REPLICA"), skip);
          return WriterPipeline.behind(proxy, target, builder());
        };
    Harness harness =
        Harness.of(neverSyncs).replicas(cluster).shapes(Shape.PARTITIONED).shrinkFor(Duration.ZERO);

    assertThatThrownBy(() -> harness.run(1, 100))
        .hasMessageFindingMatch("the table at r\\d (lacks|wrongly holds)|no row for this patch");
  }

  private Pipeline writer(Pipeline.Target target) {
    return new WriterPipeline(target, builder().url(target.url()));
  }

  private ClickHouseCdc.Builder builder() {
    return ClickHouseCdc.builder().cluster(cluster.name());
  }
}
