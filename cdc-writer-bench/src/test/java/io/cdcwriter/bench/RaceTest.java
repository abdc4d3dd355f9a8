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
    Source source = scenario.source(1500, 1000, false);
    try (Client client = Logins.client(Logins.of(db.server())).build()) {
      return new Race(scenario, new Dataset(source, client), db).run(0, 1, new Progress(shell));
    }
  }

  /** The race itself compares what each contender stored with the source. */
  @ParameterizedTest
  @ValueSource(strings = {"maps-10", "updates", "mixed-recent", "debezium-json"})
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
              return ClientFeeder.rowBinary(data, tables);
            });

    assertThatThrownBy(() -> race(scenario("maps-10").with(List.of(careless)), db))
        .hasMessageContaining("careless stored other rows");
  }

  @Test
  void aRatioComparesSamplesOfTheSameRound() {
    Result ours = result("map", 900, 200, 400);

    ours.compareWith(result("rowbinary", 300, 100, 50));

    assertThat(ours.median(Metric.SPEED_RATIO)).isEqualTo(3);
  }

  private static Result result(String contender, double... speeds) {
    Result result = new Result(contender);
    for (double speed : speeds) {
      result.add(Metric.ROWS_PER_SECOND, speed);
    }
    return result;
  }
}
