package io.cdcwriter.testkit.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.Change;
import io.cdcwriter.Change.Operation;
import io.cdcwriter.testkit.harness.Step.Edit;
import io.cdcwriter.testkit.harness.Step.Flaw;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class ScriptTest {
  @Provide
  Arbitrary<Schedule> versioned() {
    return Schedules.over(
        Shape.VERSIONED, Shape.SORTED_BY_MORE, Shape.PARTITIONED, Shape.CONSTRAINED);
  }

  /** The harness would blame a right pipeline if its deliveries did not lead to its own model. */
  @Property(seed = "1", tries = 2000)
  void theDeliveriesLeadToTheSourcesRows(@ForAll("versioned") Schedule schedule) {
    Script script = new Script(schedule);
    Replica replica = new Replica();
    script.deliveries.stream()
        .filter(event -> !event.bad())
        .forEach(e -> replica.apply(e.change()));

    assertThat(replica.rows())
        .containsExactlyInAnyOrderElementsOf(
            script.source.rows().stream().map(Row::fields).toList());
  }

  @Example
  void aWholeRowOvertakesItsOwnKey() {
    assertThat(versions(write(Edit.UPSERT, 1), write(Edit.DELETE, 1), new Step.Overtake(6)))
        .containsExactly(2L, 1L);
  }

  @Example
  void aLaterPatchKeepsItsKeyInOrderButNotOthers() {
    assertThat(
            versions(
                write(Edit.UPSERT, 1),
                write(Edit.UPSERT, 2),
                write(Edit.UPDATE, 1),
                new Step.Overtake(6),
                write(Edit.PATCH_AMOUNT, 1),
                new Step.Repeat(2)))
        .containsExactly(1L, 3L, 2L, 4L, 2L, 4L);
  }

  private static Step write(Edit edit, int id) {
    return new Step.Write(edit, Flaw.NONE, id, id, 0, null);
  }

  private static List<Long> versions(Step... steps) {
    return new Script(new Schedule(Shape.VERSIONED, 1, List.of(steps)))
        .deliveries.stream().map(event -> event.change().version().low()).toList();
  }

  /** Applies changes by their contract alone, sharing nothing with the model. */
  private static final class Replica {
    private record Stored(long version, boolean live, Map<String, Object> fields) {}

    private final Map<Object, Stored> byKey = new HashMap<>();
    private long truncated;

    void apply(Change change) {
      long version = change.version().low();
      if (change.operation() == Operation.TRUNCATE) {
        truncated = Math.max(truncated, version);
        return;
      }
      Object key = change.row().get("id");
      Object oldKey = change.before() == null ? key : change.before().get("id");
      Map<String, Object> fields = new HashMap<>();
      if (change.operation() == Operation.PATCH || change.operation() == Operation.VACATE) {
        fields.putAll(byKey.get(oldKey).fields());
      }
      fields.putAll(change.row());
      boolean live = !List.of(Operation.DELETE, Operation.VACATE).contains(change.operation());
      put(key, new Stored(version, live, fields));
      put(oldKey, new Stored(version, false, fields));
    }

    private void put(Object key, Stored row) {
      byKey.merge(key, row, (old, fresh) -> fresh.version() > old.version() ? fresh : old);
    }

    List<Map<String, Object>> rows() {
      return byKey.values().stream()
          .filter(row -> row.live() && row.version() > truncated)
          .map(Stored::fields)
          .toList();
    }
  }
}
