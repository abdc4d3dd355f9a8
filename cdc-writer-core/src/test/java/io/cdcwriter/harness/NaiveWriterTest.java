package io.cdcwriter.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.testkit.harness.Harness;
import io.cdcwriter.testkit.harness.Shape;
import io.cdcwriter.testkit.harness.Step;
import io.cdcwriter.testkit.harness.Step.Edit;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The harness passes a naive writer where it is right, and catches it where it is not. */
class NaiveWriterTest {
  private static final Set<Edit> WHOLE_ROWS = Set.of(Edit.UPSERT, Edit.UPDATE, Edit.DELETE);

  private final HttpClient http = HttpClient.newHttpClient();
  private final Harness harness =
      Harness.of(target -> new NaivePipeline(http, target))
          .mayStopAtAnyFault()
          .shrinkFor(Duration.ofSeconds(3))
          .without(step -> step instanceof Step.Write write && !WHOLE_ROWS.contains(write.edit()));

  @Test
  void itPassesWhereVersionsAloneSuffice() {
    harness.shapes(Shape.VERSIONED).without(NaiveWriterTest::isFlawed);
    harness.without(step -> step instanceof Step.Alter || isForeign200(step));
    assertThat(harness.run(1, 15).faults()).isPositive();
  }

  @Test
  void itIsCaughtLeavingAMovedRowBehind() {
    harness.shapes(Shape.SORTED_BY_MORE);
    harness.without(step -> isFlawed(step) || !(step instanceof Step.Write));
    assertThatThrownBy(() -> harness.run(1, 100)).hasMessageContaining("the table wrongly holds");
  }

  @Test
  void itIsCaughtLosingARowToAFault() {
    harness.shapes(Shape.VERSIONED).without(NaiveWriterTest::isFlawed);
    assertThatThrownBy(() -> harness.run(1, 500))
        .hasMessageFindingMatch("the table (lacks|wrongly holds)");
  }

  private static boolean isFlawed(Step step) {
    return step instanceof Step.Write write && write.flaw() != Step.Flaw.NONE;
  }

  private static boolean isForeign200(Step step) {
    return step instanceof Step.Inject inject && inject.mishap() == Step.Mishap.FOREIGN_200;
  }
}
