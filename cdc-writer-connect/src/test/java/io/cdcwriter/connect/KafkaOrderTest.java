package io.cdcwriter.connect;

import static io.cdcwriter.connect.Sinks.record;
import static io.cdcwriter.connect.Source.LARGE;
import static io.cdcwriter.connect.Source.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.math.BigInteger;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Connectors without an order of their own, in the sink. */
@ExtendWith(ClickHouseExtension.class)
class KafkaOrderTest {
  private final TestDatabase db;
  private final Source source = new Source(TEXT).at("'connector':'oracle'");

  KafkaOrderTest(TestDatabase db) {
    this.db = db;
  }

  private List<String> rows() {
    return db.rows("SELECT id, s FROM t FINAL ORDER BY id");
  }

  private static JsonEvent emittedAt(long millis, JsonEvent event) {
    String value = event.value().replaceFirst("\"ts_ms\":\\d+", "\"ts_ms\":" + millis);
    return new JsonEvent(event.key(), value, event.headers());
  }

  @Test
  void laterChangeWinsInAnotherPartitionAndInARecreatedTopic() {
    SinkRecord first = record(1, 900, source.create(1, "'s':'old'"));
    SinkRecord second = record(1, 901, source.create(2, "'s':'old'"));
    SinkRecord moved = record(0, 5, source.update(1, "'s':'moved'"));
    Sinks.run(db, List.of(moved, first, second));
    Sinks.run(db, List.of(record(1, 0, source.update(2, "'s':'recreated'"))));
    assertThat(rows()).containsExactly("1\tmoved", "2\trecreated");
  }

  /** Users' tables hold these numbers, so no release may compute others. */
  @Test
  void addedPartitionWinsWithinOneMillisecond() {
    Sinks.run(
        db,
        List.of(
            record(3, 7, emittedAt(1000, source.update(1, "'s':'moved'"))),
            record(0, 900, emittedAt(1000, source.create(1, "'s':'old'")))));
    assertThat(db.value("SELECT s, _version FROM t FINAL"))
        .isEqualTo("moved\t" + new BigInteger("F4240" + "000C00000000007", 16));
  }

  @Test
  void truncateCutsEveryPartitionAtItsTime() {
    SinkRecord before = record(0, 900, source.create(1, "'s':'gone'"));
    SinkRecord lagging = record(2, 900, source.create(2, "'s':'gone'"));
    SinkRecord truncate = record(1, 50, source.truncate());
    SinkRecord after = record(3, 0, source.create(3, "'s':'kept'"));
    Sinks.run(db, List.of(before, after, truncate, lagging));
    assertThat(rows()).containsExactly("3\tkept");
  }

  @Test
  void offsetDecidesWhereTheClockGoesBack() {
    List<SinkRecord> records =
        List.of(
            record(0, 0, emittedAt(9000, source.create(1, "'s':'a'"))),
            record(0, 1, emittedAt(5000, source.update(1, "'s':'b'"))),
            record(0, 2, emittedAt(6000, source.update(1, "'s':'after a crash'"))),
            record(0, 3, emittedAt(9500, source.create(2, "'s':'a'"))),
            record(0, 4, emittedAt(7000, source.update(2, "'s':'after a rebalance'"))));
    Sinks.run(db, records.subList(0, 2), false);
    Sinks.run(db, records.subList(2, 4));
    Sinks.run(db, records.subList(4, 5));
    assertThat(rows()).containsExactly("1\tafter a crash", "2\tafter a rebalance");

    List<String> versions = db.rows("SELECT _version FROM t FINAL ORDER BY id");
    Sinks.run(db, records);
    assertThat(db.rows("SELECT _version FROM t FINAL ORDER BY id")).isEqualTo(versions);
  }

  @Test
  void largeValuesSurviveAnUpdateAndAChangeOfKey() {
    SinkRecord create = record(0, 0, source.create(1, "'s':'large'"));
    SinkRecord update = record(0, 1, source.update(1, "'s':" + LARGE));
    List<JsonEvent> move = source.move(1, 2, "'s':" + LARGE);
    Sinks.run(db, List.of(create, update, record(0, 2, move.get(0)), record(0, 4, move.get(1))));
    assertThat(rows()).containsExactly("2\tlarge");

    List<SinkRecord> ofTwoRows =
        List.of(
            record(0, 5, source.move(2, 3, "'s':" + LARGE).get(0)),
            record(0, 6, source.move(8, 9, "'s':" + LARGE).get(1)));
    assertThatThrownBy(() -> Sinks.run(db, ofTwoRows))
        .hasMessageContainingAll("another Kafka partition", "ReselectColumnsPostProcessor");
  }
}
