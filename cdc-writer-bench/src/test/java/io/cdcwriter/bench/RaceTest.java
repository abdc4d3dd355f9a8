package io.cdcwriter.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.clickhouse.client.api.Client;
import io.cdcwriter.bench.Tables.Layout;
import io.cdcwriter.cli.Progress;
import io.cdcwriter.cli.Shell;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(ClickHouseExtension.class)
class RaceTest {
  private static Scenario scenario(String name) {
    return Scenario.all().stream().filter(s -> s.name().equals(name)).findAny().orElseThrow();
  }

  private static List<Result> race(Scenario scenario, TestDatabase db) throws Exception {
    PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
    Shell shell = new Shell(Map.of(), InputStream.nullInputStream(), nowhere, nowhere, false);
    Source source = Source.of(scenario.width(), scenario.keys(), 1500, 1000);
    try (Client client = Logins.of(db.server()).client().build()) {
      return new Race(scenario, new Dataset(source, client), db).run(0, 1, new Progress(shell));
    }
  }

  /** The race itself compares what each contender stored with the source. */
  @ParameterizedTest
  @ValueSource(strings = {"rmt-10-hot", "view", "merges-ascending"})
  void everyContenderStoresTheSourcesRows(String name, TestDatabase db) throws Exception {
    Scenario scenario = scenario(name);

    assertThat(race(scenario, db))
        .allSatisfy(result -> assertThat(result.of(Metric.ROWS_PER_SECOND)).hasSize(1))
        .extracting(Result::contender)
        .isEqualTo(scenario.contenders().stream().map(Contender::name).toList());
  }

  @Test
  void oneWrongValueFailsTheRace(TestDatabase db) {
    Contender careless =
        new Contender(
            "careless",
            Layout.REPLACING,
            1,
            (data, tables) -> {
              data.arrays().stream().filter(row -> row[4] == null).findAny().orElseThrow()[4] = "";
              return ClientFeeder.rowBinary(data, tables, Map.of());
            });

    assertThatThrownBy(() -> race(scenario("rmt-10-distinct").with(List.of(careless)), db))
        .hasMessageContaining("careless stored other rows");
  }

  @Test
  void aTargetHoldsMediansAgainstTheFastestPeerOfItsKind() {
    List<Result> results =
        List.of(
            result("map", 900, 300, 100),
            result("json-default", 50, 60, 999),
            result("pojo-default", 100, 100, 100),
            result("pojo-tuned", 400, 400, 400));

    assertThat(Targets.of("rmt-10-distinct", results))
        .containsExactly(
            List.of("rmt-10-distinct", "map over pojo-default", "3.00x", "2.00x", "met"),
            List.of("rmt-10-distinct", "map over pojo-tuned", "0.75x", "1.00x", "MISSED"));
  }

  private static Result result(String contender, double... speeds) {
    Result result = new Result(contender);
    for (double speed : speeds) {
      result.add(Metric.ROWS_PER_SECOND, speed);
    }
    return result;
  }
}
