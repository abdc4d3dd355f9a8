package io.cdcwriter.bench;

import com.clickhouse.jdbc.Driver;
import io.cdcwriter.testkit.TestDatabase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** Batches of a prepared statement, through jdbc-v2. */
final class JdbcFeeder implements Feeder {
  private final Connection connection;
  private final String sql;
  private final List<List<@Nullable Object[]>> batches;

  JdbcFeeder(Dataset data, Tables tables) throws SQLException {
    TestDatabase db = tables.db();
    Properties properties = new Properties();
    properties.setProperty("user", db.user());
    properties.setProperty("password", db.password());
    batches = data.batches(data.arrays());
    String parameters = ", ?".repeat(data.source().columns().size()).substring(2);
    sql = "INSERT INTO " + tables.first() + " VALUES (" + parameters + ")";
    connection = new Driver().connect("jdbc:clickhouse:" + tables.login().url(), properties);
  }

  @Override
  public void write() throws SQLException {
    for (List<@Nullable Object[]> batch : batches) {
      try (PreparedStatement insert = connection.prepareStatement(sql)) {
        for (@Nullable Object[] row : batch) {
          for (int i = 0; i < row.length; i++) {
            insert.setObject(i + 1, row[i]);
          }
          insert.addBatch();
        }
        insert.executeBatch();
      }
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
