package io.cdcwriter.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.clickhouse.DeadLetterFile;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an earlier release has stored is read whole, and writing goes on from it. */
@ExtendWith(ClickHouseExtension.class)
class StoredDataTest {
  private static final Pattern TABLE_UUID = Pattern.compile(" UUID '([-0-9a-f]{36})' ");

  private TestDatabase db;

  @BeforeEach
  void connect(TestDatabase database) {
    db = database;
  }

  private String fixture(String file) throws IOException {
    try (InputStream in = getClass().getResourceAsStream("/stored-by-c1bb781/" + file)) {
      return new String(in.readAllBytes(), UTF_8).replace("{db}", db.name());
    }
  }

  private void load(String name) throws IOException {
    String dump = fixture(name + ".sql");
    // A server takes each uuid once, so each load gets its own, in the state's keys too.
    for (Matcher uuids = TABLE_UUID.matcher(dump); uuids.find(); ) {
      dump = dump.replace(uuids.group(1), UUID.randomUUID().toString());
    }
    db.execute(
        dump.replace(" VALUES\n", " SETTINGS optimize_on_insert = 0 VALUES\n").split(";\r?\n"));
  }

  private ClickHouseCdc.Builder builder() {
    return ClickHouseCdc.builder().url(db.url()).credentials(db.user(), db.password());
  }

  private List<String> rows(String sql) {
    return db.rows(sql + " ORDER BY ALL").stream().map(row -> row.replace('\t', ' ')).toList();
  }

  @Test
  void tablesGoOnAndTruncatedRowsStayHidden() throws IOException {
    load("tables");
    try (CdcWriter cdc = builder().build()) {
      TableWriter items = cdc.table(db.table("items"));
      items.write(Change.upsert(10, Map.of("id", 1, "name", "truncated")));
      items.write(Change.upsert(50, Map.of("id", 7, "name", "before the truncate")));
      items.write(Change.upsert(102, Map.of("id", 3, "name", "deleted")));
      items.write(Change.patch(107, Map.of("id", 2, "name", "pencil")));
      items.write(Change.patch(108, Map.of("id", 6, "name", "late")));
      items.write(Change.upsert(109, Map.of("id", 8, "name", "new")));
      cdc.table(db.table("events")).write(Change.upsert(3, Map.of("id", 1, "name", "click")));
    }

    assertThat(rows("SELECT id, name, price, tags, at, colour FROM items FINAL"))
        .containsExactly(
            "2 pencil 2.75 ['a','b'] 2026-03-01 09:30:00.123456 red",
            "5 moved 4 [] \\N red",
            "6 far 6 [] \\N blue",
            "8 new 0 [] \\N red");
    assertThat(rows("SELECT * FROM events")).containsExactly("1 click", "1 click", "1 click");
  }

  @ParameterizedTest
  @CsvSource({
    "pg-orders, orders, 29",
    "pg-ddl-keepnull, items, 16",
    "pg-resnapshot, t, 9",
    "mysql-orders, orders, 36",
    "mysql-resnapshot, t, 15"
  })
  void aMirrorGoesOnAndTakesAReplay(String name, String table, int stored) throws IOException {
    load(name);
    Capture capture = new Capture(name, table);
    List<JsonEvent> events = capture.events();
    Pipeline pipeline = new Pipeline(db);
    assertThat(capture.differences(db)).isNotEmpty();

    for (int from : new int[] {stored, 0}) {
      pipeline.run(events.subList(from, events.size()));
      assertThat(capture.differences(db)).isEmpty();
    }
    assertThat(pipeline.letters).isEmpty();
  }

  @Test
  void lettersInATableAreReadWholeAndReplay() throws IOException {
    load("letters");
    List<DeadLetter> letters = new ArrayList<>();

    builder().readDeadLetterTable(db.table("letters"), letters::add);

    assertWhole(letters);
    assertReplays(letters);
  }

  @Test
  void lettersInAFileAreReadWholeAndReplay(@TempDir Path directory) throws IOException {
    load("letters");
    Path path = Files.writeString(directory.resolve("letters.jsonl"), fixture("letters.jsonl"));
    DeadLetterFile file = new DeadLetterFile(path);
    List<DeadLetter> letters = new ArrayList<>();

    file.read(letters::add);

    assertWhole(letters);
    assertReplays(letters);
  }

  @Test
  void aTableOfLettersTakesMore() throws IOException {
    load("letters");
    ClickHouseCdc.Builder builder = builder().deadLetterTable(db.table("letters"));
    try (CdcWriter cdc = builder.build()) {
      cdc.table(db.table("stock")).write(Change.upsert(200, Map.of("id", 1, "n", -1)));
    }

    List<Version> versions = new ArrayList<>();
    builder.readDeadLetterTable(
        db.table("letters"), letter -> versions.add(letter.change().version()));
    assertThat(versions).hasSize(EveryKindOfValue.list().size() + 6).contains(Version.of(200));
  }

  private void assertWhole(List<DeadLetter> letters) throws IOException {
    List<Object> values = EveryKindOfValue.list();
    assertThat(letters)
        .allSatisfy(letter -> assertThat(letter.table()).isEqualTo(db.table("stock")))
        .allSatisfy(letter -> assertThat(letter.reason()).contains("outside the range"));
    List<Change> changes = letters.stream().map(DeadLetter::change).toList();
    for (int i = 0; i < values.size(); i++) {
      assertThat(changes.get(i).version()).isEqualTo(Version.of(10 + i));
      assertThat((Object) changes.get(i).row().get("v")).as("value %s", i).isEqualTo(values.get(i));
    }

    Change declared = changes.get(values.size());
    assertThat(declared.origin()).isEqualTo("orders-0@41");
    assertThat(declared.schema())
        .isEqualTo(
            new SourceSchema(
                List.of(new Field("id", "UInt8"), new Field("n", "UInt8", 7)), List.of("id")));
    assertThat(declared.row().get("v")).hasToString("[{x=1, y=a}, an unstored java.util.Optional]");
    assertThat(changes.subList(values.size() + 1, changes.size()))
        .map(change -> change.operation() + " " + change.before() + " " + change.row())
        .containsExactly(
            "PATCH null {id=101, n=300}",
            "UPDATE {id=102, n=2} {id=103, n=400}",
            "DELETE null {id=500}",
            "VACATE null {id=501}");
  }

  private void assertReplays(List<DeadLetter> letters) throws IOException {
    db.execute(
        "CREATE TABLE wide (id UInt16, n UInt16, _v UInt64, _del UInt8)"
            + " ENGINE = ReplacingMergeTree(_v, _del) ORDER BY id",
        "INSERT INTO wide SELECT * FROM stock");
    try (CdcWriter cdc = builder().build()) {
      TableWriter wide = cdc.table(db.table("wide"), options -> options.exclude("v"));
      letters.forEach(letter -> wide.write(letter.change()));
    }

    List<String> expected = new ArrayList<>();
    for (int id = 0; id < EveryKindOfValue.list().size(); id++) {
      expected.add(id + " " + (1000 + id));
    }
    expected.addAll(List.of("100 999", "101 300", "103 400"));
    assertThat(rows("SELECT id, n FROM wide FINAL")).isEqualTo(expected);
  }
}
