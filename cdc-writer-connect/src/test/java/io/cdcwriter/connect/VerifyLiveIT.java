package io.cdcwriter.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Verify and repair over JDBC, against what real Debezium has stored for each type. */
@ExtendWith(ClickHouseExtension.class)
class VerifyLiveIT {
  private static final int ROWS = 8;
  private static final Repair APPLY = Repair.preview().apply();

  /** Each column's definition, and its values as SQL. The last row has none. */
  private final Map<String, List<String>> columns = new LinkedHashMap<>();

  @TempDir Path directory;

  @Test
  void postgres(TestDatabase db) throws Exception {
    LiveDatabase source = LiveDatabase.postgres();
    source.execute(
        """
        CREATE EXTENSION hstore; CREATE EXTENSION citext; CREATE EXTENSION ltree;
        CREATE TYPE mood AS ENUM ('sad', 'so so'); CREATE TYPE pair AS (n int, s text);
        CREATE SCHEMA other; CREATE TYPE other.size AS ENUM ('large');
        CREATE DOMAIN d_numeric AS numeric; CREATE DOMAIN d_bits AS bit(8);
        CREATE DOMAIN d_array AS int[];
        CREATE TABLE spans (id numeric PRIMARY KEY, span interval);
        INSERT INTO spans SELECT g / 4.0, interval '1 mon' * (g % 7 - 3) + interval '1.001003 s' * g * (g - 99)
          FROM generate_series(1, 300) g;
        CREATE TABLE history (n numeric, at timestamp, tags text[]);
        INSERT INTO history VALUES (1.50, now(), NULL), (1.50, now(), NULL), (1.5, now(), '{}');
        CREATE TABLE lost (id int PRIMARY KEY, n numeric(9, 2), a int[], e mood[]);
        INSERT INTO lost VALUES (1, 'NaN', '{}', '{}'), (2, 0, '{{1,2},{3,4}}', '{sad,NULL}')
        """);
    readTypes("postgres", db, true);
    try (CdcWriter cdc = mirror(source, db)) {
      checkEveryType(source, cdc, db);
      assertThat(verify(source, cdc, db, "spans").differences()).isEmpty();
      assertThat(verify(source, cdc, db, "history").differences()).isEmpty();
      source.execute("INSERT INTO history SELECT * FROM history WHERE tags IS NULL");
      assertThat(verify(source, cdc, db, "history").missing()).isEqualTo(2);
      assertThat(verify(source, cdc, db, "lost").differingByColumn())
          .containsOnlyKeys("n", "a", "e");
      assertThat(verify(source, cdc, db, "t").notCompared()).anyMatch(c -> c.endsWith("tsquery"));
      checkTheSourcesOwnText(source, cdc, db);
    }
  }

  /** A pipeline of the user's own may have stored it, in whatever zone its session had. */
  private static void checkTheSourcesOwnText(LiveDatabase source, CdcWriter cdc, TestDatabase db)
      throws Exception {
    db.execute(
        """
        CREATE TABLE own (id String, h String, z String, i String, iso String, b String, p String, r String)
        ENGINE = ReplacingMergeTree ORDER BY id""",
        """
        INSERT INTO own VALUES ('1.50', '"k"=>"v"', '09:30:00+02', '1 day -00:00:01.5', 'P0Y0M1DT0H0M-1.5S',
          '0101', '(1,2)', '["2026-03-01 13:00:00+01",)')""");
    String query =
        """
        SELECT 1.50 id, 'k=>v'::hstore h, '09:30+02'::timetz z, i, i iso, B'0101' b, point(1, %s) p,
          '[2026-03-01 12:00+00,)'::tstzrange r FROM (SELECT interval '1 day -1.5 s' i) one""";
    TableAudit audit = cdc.audit(db.table("own"));
    for (String style : List.of("postgres", "postgres_verbose", "iso_8601")) {
      source.execute("ALTER DATABASE " + source.name() + " SET intervalstyle = " + style);
      assertThat(audit.verify(SourceRows.query(source::connect, query.formatted(2))).differences())
          .isEmpty();
    }
    audit.repair(SourceRows.query(source::connect, query.formatted(3)), APPLY);
    assertThat(db.rows("SELECT id, p FROM own FINAL")).containsExactly("1.50\t(1,3)");
  }

  @Test
  void mariadb(TestDatabase db) throws Exception {
    LiveDatabase source = LiveDatabase.mariadb();
    source.execute(
        "SET sql_mode = ''",
        "CREATE TABLE lost (id INT PRIMARY KEY, f FLOAT, n BIGINT UNSIGNED, d DATE)",
        "INSERT INTO lost VALUES (1, 1.2345678, 0, NULL), (2, 0, 18446744073709551615, '2026-00-15')");
    readTypes("mysql", db, false);
    // In the tests' Turkish locale, Debezium's snapshot misreads these types' lower-case names.
    String[] streamed = {
      "CREATE TABLE late (id INT PRIMARY KEY, p POINT, t TINYINT UNSIGNED, i INT(5) ZEROFILL, u UUID)",
      "INSERT INTO late VALUES (1, POINT(1.5, -2), 255, 4294967295, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11')",
      "INSERT INTO late VALUES (2, ST_GeomFromText('POINT(1 2)', 4326), 0, 7, NULL)"
    };
    try (CdcWriter cdc = inUtc(() -> mirror(source, db, streamed))) {
      assertThat(verify(source, cdc, db, "late").differences()).isEmpty();
      checkEveryType(source, cdc, db);
      assertThat(verify(source, cdc, db, "lost").differingByColumn())
          .containsOnlyKeys("f", "n", "d");
      cdc.audit(db.table("lost"))
          .repair(SourceRows.query(source::connect, "SELECT * FROM lost -- all\n;"), APPLY);
      assertThat(db.rows("SELECT f FROM lost FINAL WHERE id = 1")).containsExactly("1.2345678");
    }
  }

  /** Debezium's snapshot of MariaDB shifts a TIMESTAMP by the JVM's zone. */
  private static <T> T inUtc(Callable<T> work) throws Exception {
    TimeZone zone = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
    try {
      return work.call();
    } finally {
      TimeZone.setDefault(zone);
    }
  }

  /**
   * Reads lines of a type and its values. After a ! Debezium sends arrays of it as NULL, and after
   * a ? the values need a server with a wide range of dates.
   */
  private void readTypes(String file, TestDatabase db, boolean arrays) throws IOException {
    try (InputStream in = getClass().getResourceAsStream("/verify/" + file + ".txt")) {
      for (String line : new String(in.readAllBytes(), UTF_8).lines().toList()) {
        if (line.startsWith("?") && !db.server().isAtLeast("26.9")) {
          continue;
        }
        List<String> parts = List.of(line.replaceFirst("^[!?]", "").split(" \\| "));
        String type = parts.get(0);
        List<String> values = parts.subList(1, parts.size());
        String name = columns.size() + "_" + type.replaceAll("[^A-Za-z0-9]", "");
        columns.put("c" + name + " " + type, values);
        if (arrays && !line.startsWith("!")) {
          List<String> lists = new ArrayList<>(List.of("'{}'"));
          // Debezium loses an array of these if it holds a NULL.
          String more = type.matches("tsvector|mood|other.size") ? "" : ", NULL::" + type;
          values.forEach(value -> lists.add("ARRAY[(%s)::%s%s]".formatted(value, type, more)));
          columns.put(
              "a" + name + " " + type + "[]", lists.subList(0, Math.min(ROWS - 1, lists.size())));
        }
      }
    }
  }

  /** Has the rows arrive once by a snapshot, and once more by the stream. */
  private CdcWriter mirror(LiveDatabase source, TestDatabase db, String... streamed)
      throws Exception {
    execute(
        source, "CREATE TABLE t (id int PRIMARY KEY, " + String.join(", ", columns.keySet()) + ")");
    insert(source, 0);
    Pipeline pipeline = new Pipeline(db, builder -> builder.appendKeyless(true));
    CdcWriter cdc = pipeline.connect();
    try (DebeziumWriter debezium = pipeline.start(cdc);
        LiveEngine engine = new LiveEngine(source, source.debezium(directory), debezium::write)) {
      engine.catchUp();
      insert(source, ROWS);
      source.execute(streamed);
      engine.catchUp();
      cdc.flush();
    }
    assertThat(pipeline.reasons()).isEmpty();
    return cdc;
  }

  private void insert(LiveDatabase source, int firstId) throws Exception {
    StringJoiner rows = new StringJoiner(", ", "INSERT INTO t VALUES ", "");
    for (int row = 0; row < ROWS; row++) {
      StringJoiner cells = new StringJoiner(", ", "(" + (firstId + row) + ", ", ")");
      for (List<String> values : columns.values()) {
        cells.add(row < values.size() ? values.get(row) : "DEFAULT");
      }
      rows.add(cells.toString());
    }
    execute(source, rows.toString());
  }

  /** Lets MySQL take zero dates. */
  private static void execute(LiveDatabase source, String sql) throws Exception {
    source.execute(source.url().contains("postgres") ? "SELECT 1" : "SET sql_mode = ''", sql);
  }

  private static void checkEveryType(LiveDatabase source, CdcWriter cdc, TestDatabase db) {
    TableAudit audit = cdc.audit(db.table("t"));
    SourceRows rows = SourceRows.query(source::connect, "SELECT * FROM t");
    Map<String, String> streamed = cells(db);
    assertThat(audit.verify(rows).differences()).isEmpty();
    assertThat(audit.repair(rows, APPLY).written()).isZero();

    // Each row gets the values of the next.
    db.execute(
        """
        INSERT INTO t SELECT * REPLACE (toInt32(%s) AS id, (SELECT max(_version) FROM t) AS _version)
        FROM t FINAL"""
            .formatted("(id + %s) %% %s".formatted(2 * ROWS - 1, 2 * ROWS)));
    Set<String> found = new TreeSet<>();
    for (Comparison.Difference row : audit.verify(rows).differences()) {
      row.columns().forEach(column -> found.add(row.key().get("id") + " " + column));
    }
    Set<String> wrong = new TreeSet<>();
    cells(db)
        .forEach(
            (cell, value) -> {
              if (!value.equals(streamed.get(cell))) {
                wrong.add(cell.replace("_is_not_null", ""));
              }
            });
    assertThat(found).isNotEmpty().containsExactlyElementsOf(wrong);

    audit.repair(rows, APPLY);
    assertThat(cells(db)).containsAllEntriesOf(streamed);
  }

  private static Map<String, String> cells(TestDatabase db) {
    Map<String, String> cells = new LinkedHashMap<>();
    for (String row : db.rows("SELECT * EXCEPT _version FROM t FINAL FORMAT TSKV")) {
      String id = row.substring("id=".length(), row.indexOf('\t'));
      for (String cell : row.split("\t", -1)) {
        cells.put(id + " " + cell.substring(0, cell.indexOf('=')), cell);
      }
    }
    return cells;
  }

  private static Comparison verify(
      LiveDatabase source, CdcWriter cdc, TestDatabase db, String table) {
    return cdc.audit(db.table(table))
        .verify(SourceRows.query(source::connect, "SELECT * FROM " + table));
  }
}
