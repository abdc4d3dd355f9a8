package io.cdcwriter.writer;

import io.cdcwriter.testkit.TestDatabase;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Makes and reads the rows of a test's table {@code t}. */
public abstract class TableTestBase {
  public TestDatabase db;

  /** Creates {@code t} with {@code id}, these columns, {@code _v} and {@code _del}. */
  public void createVersioned(String columns) {
    createVersioned(columns, "ORDER BY id");
  }

  public void createVersioned(String columns, String keys) {
    db.execute(
        "CREATE TABLE t (id UInt64, %s, _v UInt64, _del UInt8) ENGINE = ReplacingMergeTree(_v, _del) %s"
            .formatted(columns, keys));
  }

  /** Returns the rows of {@code t FINAL}, with spaces between their values. */
  public List<String> finalRows(String columns) {
    return select("SELECT " + columns + " FROM t FINAL ORDER BY ALL");
  }

  public List<String> rows(String columns, String table) {
    return select("SELECT " + columns + " FROM " + table + " ORDER BY ALL");
  }

  public List<String> select(String sql) {
    return db.rows(sql).stream().map(row -> row.replace('\t', ' ')).toList();
  }

  public static Map<String, Object> row(Object... namesAndValues) {
    Map<String, Object> row = new LinkedHashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      row.put((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    return row;
  }
}
