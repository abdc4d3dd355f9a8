package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(ClickHouseExtension.class)
class LoadTest {
  private TestDatabase db;

  @BeforeEach
  void useDatabase(TestDatabase db) {
    this.db = db;
  }

  private void create(String columns) {
    db.execute(
        "CREATE TABLE t (id UInt64, "
            + columns
            + ", version UInt64) ENGINE = ReplacingMergeTree(version) ORDER BY id");
  }

  private Run load(String input, String... options) {
    return load(input.getBytes(UTF_8), options);
  }

  private Run load(byte[] input, String... options) {
    Stream<String> command = Stream.of("load", "-", "--table", db.table("t"), "--version", "1");
    return Run.with(
        Run.env(), input, Stream.concat(command, Stream.of(options)).toArray(String[]::new));
  }

  private List<String> stored() {
    return db.rows("SELECT * EXCEPT version FROM t FINAL ORDER BY id");
  }

  /** The server prints each row as the source database did, so the two texts are compared. */
  @ParameterizedTest
  @ValueSource(strings = {"pg", "mysql"})
  void aDumpReadsBackEqual(String source, @TempDir Path directory) throws IOException {
    Path dump = directory.resolve("orders of " + source + ".jsonl");
    try (InputStream in =
        new GZIPInputStream(
            LoadTest.class.getResourceAsStream("/dumps/" + source + "-orders.jsonl.gz"))) {
      Files.copy(in, dump);
    }
    create(
        """
        customer String, status LowCardinality(String), qty Int32, total Nullable(Decimal(12, 2)),
        placed_at DateTime64(6, 'UTC'), coupon Nullable(String)
        """);

    Run run = Run.of("load", dump.toString(), "--table", db.table("t"), "--version", "1");

    String postgres =
        """
        format('{{"id":{},"customer":"{}","status":"{}","qty":{},"total":{},"placed_at":"{}+00:00","coupon":{}',
          id, customer, status, qty, toDecimalString(total, 2),
          replace(replace(toString(placed_at), ' ', 'T'), '.000000', ''),
          ifNull(toJSONString(coupon), 'null')) || '}'
        """;
    String mysql =
        """
        format('{{"id": {}, "qty": {}, "total": {}, "coupon": {}, "status": "{}", "customer": "{}", "placed_at": "{}"}}',
          id, qty, toDecimalString(total, 2), ifNull(toJSONString(coupon), 'null'), status, customer, placed_at)
        """;
    List<String> lines = Files.readAllLines(dump);
    assertThat(
            db.rows(
                "SELECT " + (source.equals("pg") ? postgres : mysql) + " FROM t FINAL ORDER BY id"))
        .isEqualTo(lines);
    assertThat(run.out()).contains("lines written " + lines.size() + ", refused 0");
    assertThat(run.exitCode()).isZero();
  }

  @Test
  void numbersKeepEveryDigit() {
    create("big UInt256, exact Decimal(38, 20), real Float64");

    load(
        """
        {"id": 18446744073709551615, "big": 123456789012345678901234567890123456789012345, \
        "exact": 1234567890.12345678901234567891, "real": NaN}
        {"id": 1, "big": 1e3, "exact": -0.0, "real": -0.0}
        {"id": 2, "big": 0, "exact": 1E-20, "real": -Infinity}
        """);

    assertThat(stored())
        .containsExactly(
            "1\t1000\t0\t-0",
            "2\t0\t0.00000000000000000001\t-inf",
            "18446744073709551615\t123456789012345678901234567890123456789012345"
                + "\t1234567890.12345678901234567891\tnan");
  }

  @Test
  void aFileSavedOnWindowsGivesTheSameRowsAndLineNumbers() {
    create("name String");

    Run run =
        load(
            "\uFEFF{\"ID\":1,\"Name\":\"Zoë\"}\r\n\r\n  \r\n{\"id\":-2}\r\n{\"id\":3,\"name\":\"\"}");

    assertThat(stored()).containsExactly("1\tZoë", "3\t");
    assertThat(run.err()).contains("line 4: ");
  }

  @Test
  void badLinesAreNamedWithoutTheirValuesAndTheOthersAreStored() {
    create("qty UInt8, name String");

    Run run =
        load(
            """
            {"id": 1, "qty": 1, "name": "a"}
            {"id": 2, "qty": 300, "name": "secret"}
            {"id": 3, "qty": 3, "name": secret}
            {"id": 4, "q\\ny": 4, "q\\ny": 5}
            {"id": 5},
            ["secret"]
            {"id": 7, "name": "sécret"}
            {"id": 8, "qty": 8, "name": "h"}
            {"id": 9, "qty": 9, "name": "secr\
            """
                .getBytes(ISO_8859_1));

    assertThat(stored()).containsExactly("1\t1\ta", "8\t8\th");
    assertThat(run.err())
        .containsPattern("line 2: .*qty")
        .contains("line 3: it is not valid JSON", "line 4: the key \"q?y\" appears twice")
        .contains("line 5: more follows", "line 6: it starts an array")
        .contains("line 7: it is not UTF-8", "line 9: it is not valid JSON")
        .doesNotContain("secr", "300");
    assertThat(run.out()).contains("lines written 2, refused 7");
    assertThat(run.exitCode()).isEqualTo(1);
  }

  @Test
  void aLineLongerThanAnyBufferIsStoredWhole() {
    create("name String");
    String name = "é".repeat(100_000);

    load("{\"id\": 1, \"name\": \"" + name + "\"} \n{\"id\": 2, \"name\": \"b\"}");

    assertThat(stored()).containsExactly("1\t" + name, "2\tb");
  }

  @Test
  void aFileOfAnotherKindIsGivenUpEarly() {
    create("name String");

    Run csv = load("1,Ada\n".repeat(10_000));
    Run utf16 = load("{\"id\":1}\n".repeat(10_000).getBytes(UTF_16));

    assertThat(csv.err())
        .contains("line 1: it is not a JSON object", "Stopped at line 20")
        .doesNotContain("line 21");
    assertThat(utf16.err()).contains("line 1: it is not UTF-8");
    assertThat(List.of(csv.exitCode(), utf16.exitCode())).containsOnly(2);
    assertThat(stored()).isEmpty();
  }

  @Test
  void aFieldWithoutAColumnStopsTheLoadUnlessItIsExcluded() {
    create("name String");
    String line = "{\"id\": 1, \"name\": \"Ada\", \"nick\": \"A\"}";

    Run stopped = load(line);
    assertThat(stopped.err()).contains("ADD COLUMN", "nick", "No line is known to be stored");
    assertThat(stopped.exitCode()).isEqualTo(2);
    assertThat(stored()).isEmpty();

    assertThat(load(line, "--exclude", "nick").exitCode()).isZero();
    assertThat(stored()).containsExactly("1\tAda");
  }

  @Test
  void optionsSayHowToReadWhatWouldBeAGuess() {
    create("day Date, at DateTime64(6, 'UTC'), doc String");
    String line = "{\"id\":1,\"day\":\"03/04/2026\",\"at\":5,\"doc\":{\"a\":NaN,\"b\":\"NaN\"}}";

    assertThat(load(line).exitCode()).isEqualTo(1);
    Run run = load(line, "--time-pattern=day=dd/MM/uuuu", "--epoch-unit=at=seconds", "--json=doc");

    assertThat(stored())
        .containsExactly("1\t2026-04-03\t1970-01-01 00:00:05.000000\t{\"b\":\"NaN\"}");
    assertThat(run.out()).contains("left out of JSON 1");
  }

  @Test
  void theVersionMayBeAFieldOfEachLine() {
    create("name String");

    Run.withInput(
        """
        {"id": 1, "name": "newer", "version": 9}
        {"id": 1, "name": "older", "version": 8}
        """,
        "load",
        "-",
        "--table",
        db.table("t"));

    assertThat(stored()).containsExactly("1\tnewer");
  }

  @Test
  void aMissingFileTableOrServerIsNamed() {
    String[] command = {"load", "-", "--table", db.table("t")};

    assertThat(Run.of("load", "no-such.jsonl", "--table", "a.b").err()).contains("no-such.jsonl");
    assertThat(Run.of(command).err()).contains(db.table("t"));
    assertThat(Run.with(Map.of(), new byte[0], command).err()).contains("Set CLICKHOUSE_URL");
    assertThat(
            Run.with(
                    Map.of("CLICKHOUSE_URL", db.url().replace("//", "//u:secret@")),
                    new byte[0],
                    command)
                .err())
        .contains("Check CLICKHOUSE_URL")
        .doesNotContain("secret");
  }
}
