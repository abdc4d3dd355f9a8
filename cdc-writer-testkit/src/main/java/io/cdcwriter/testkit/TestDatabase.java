package io.cdcwriter.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * A database for one test, which closing drops. It is the default database of all SQL sent here. An
 * error from the server is an {@link IllegalStateException} with the server's text. Thread-safe.
 */
public final class TestDatabase implements AutoCloseable {
  private final ClickHouseServer server;
  private final String name;
  private final Runnable drop;

  TestDatabase(ClickHouseServer server, String name, Runnable drop) {
    this.server = server;
    this.name = name;
    this.drop = drop;
  }

  static String newName() {
    return "test_" + Long.toHexString(UUID.randomUUID().getLeastSignificantBits());
  }

  /** Returns this database as another replica sees it. Closing either drops it on all replicas. */
  public TestDatabase on(ClickHouseServer replica) {
    return new TestDatabase(replica, name, drop);
  }

  /** Returns the database's name, which needs no quotes. */
  public String name() {
    return name;
  }

  /** Returns {@code database.table}, with the table's name as it is given. */
  public String table(String table) {
    return name + "." + table;
  }

  public ClickHouseServer server() {
    return server;
  }

  public String url() {
    return server.url();
  }

  public String user() {
    return server.user();
  }

  public String password() {
    return server.password();
  }

  /** Runs the statements in order, and stops at the first that fails. */
  public void execute(String... sql) {
    for (String statement : sql) {
      query(statement);
    }
  }

  /** Returns the result's lines as the server prints them: tab-separated and escaped. */
  public List<String> rows(String sql) {
    // Not String.lines(), which would also split at a carriage return in a raw format.
    List<String> lines = List.of(query(sql).split("\n", -1));
    return lines.get(lines.size() - 1).isEmpty() ? lines.subList(0, lines.size() - 1) : lines;
  }

  /**
   * Returns the result's only line.
   *
   * @throws IllegalStateException there are no rows, or several
   */
  public String value(String sql) {
    List<String> rows = rows(sql);
    if (rows.size() != 1) {
      throw new IllegalStateException("Expected one row but got " + rows.size() + " from: " + sql);
    }
    return rows.get(0);
  }

  /** Sends one plain insert, such as {@code INSERT INTO t FORMAT JSONEachRow}, with its data. */
  public void insert(String insertSql, Map<String, String> settings, byte[] body) {
    Map<String, String> parameters = new HashMap<>(settings);
    parameters.put("database", name);
    parameters.put("query", insertSql);
    server.client.post(parameters, body);
  }

  private String query(String sql) {
    return server.client.post(Map.of("database", name), sql.getBytes(UTF_8));
  }

  @Override
  public void close() {
    drop.run();
  }

  @Override
  public String toString() {
    return name;
  }
}
