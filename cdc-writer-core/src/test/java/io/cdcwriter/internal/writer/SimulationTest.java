package io.cdcwriter.internal.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.insert.Outcome;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SimulationTest {
  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void everyScheduleKeepsTheInvariants() {
    long first = Long.getLong("simulation.seed", 1);
    int schedules = Integer.getInteger("simulation.schedules", 20_000);
    int ended = 0;
    for (long seed = first; seed < first + schedules; seed++) {
      try {
        ended += new Simulation(seed, Transitions::new).play() ? 1 : 0;
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("Seed " + seed + " fails: " + e.getMessage(), e);
      }
    }
    System.out.println(ended + " of " + schedules + " schedules settled; the rest ended in doubt");
    assertThat(ended).isGreaterThanOrEqualTo(schedules * 3 / 4);
  }

  private enum Planted {
    ENCODES_AGAIN_AFTER_AN_UNKNOWN_OUTCOME("a row is stored twice"),
    RESUMES_FROM_THE_START("a row is stored twice"),
    REWRITES_AN_APPEND_ONLY_TABLE("a row is stored twice"),
    TRUSTS_A_RESEND("a change has settled without being stored"),
    SENDS_STALE_BYTES("a change has settled without being stored"),
    READS_DAMAGED_ROWS_BACK("the table differs from the source");

    final String violation;

    Planted(String violation) {
      this.violation = violation;
    }
  }

  @ParameterizedTest
  @EnumSource(Planted.class)
  void aPlantedFaultIsCaught(Planted fault) {
    assertThatThrownBy(
            () -> {
              for (long seed = 1; seed <= 20_000; seed++) {
                new Simulation(seed, (retry, replicas) -> new Faulty(fault, retry, replicas))
                    .play();
              }
            })
        .isInstanceOf(AssertionError.class)
        .hasMessage(fault.violation);
  }

  private static final class Faulty extends Transitions {
    private final Planted fault;

    Faulty(Planted fault, Retry retry, boolean hasReplicas) {
      super(retry, hasReplicas);
      this.fault = fault;
    }

    @Override
    Optional<String> doubt(BatchState state, ServerFault cause) {
      return fault == Planted.ENCODES_AGAIN_AFTER_AN_UNKNOWN_OUTCOME
          ? Optional.empty()
          : super.doubt(state, cause);
    }

    @Override
    Batch stopped(Batch batch) {
      return fault == Planted.RESUMES_FROM_THE_START && batch.state() instanceof BatchState.Sending
          ? batch.in(BatchState.Ready.NEW)
          : super.stopped(batch);
    }

    @Override
    Optional<Stop> refuseRewrite(Batch first, Event.Changed change, String rows, String damage) {
      return fault == Planted.REWRITES_AN_APPEND_ONLY_TABLE
          ? Optional.empty()
          : super.refuseRewrite(first, change, rows, damage);
    }

    @Override
    Step next(Batch batch, Command command, Event event, Moment moment) {
      boolean trusts =
          fault == Planted.TRUSTS_A_RESEND
              && event instanceof Event.Attempted attempt
              && attempt.outcome() instanceof Outcome.Accepted;
      Event heard = trusts ? new Event.Attempted(new Outcome.Checked(true), moment.now()) : event;
      return super.next(batch, command, heard, moment);
    }

    @Override
    Batch afterChange(Batch batch) {
      return fault == Planted.SENDS_STALE_BYTES ? batch : super.afterChange(batch);
    }

    @Override
    Batch rewrite(Batch batch, Event.Changed change, boolean isLast) {
      Event.Changed replaced = new Event.Changed(change.damage(), true, false, false);
      return super.rewrite(
          batch, fault == Planted.READS_DAMAGED_ROWS_BACK ? replaced : change, isLast);
    }
  }
}
