package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.audit.SourceRows;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The PostgreSQL, MySQL or MariaDB database that tables are compared with. It is only read. */
final class SourceDatabase {
  private static final Pattern URL =
      Pattern.compile("(?:jdbc:)?(postgres|postgresql|mysql|mariadb):([^?]*)(?:\\?(.*))?");
  private static final Pattern PASSWORD_PARAMETER = Pattern.compile("(?i)(\\w*password\\w*)=(.*)");

  private final boolean postgres;
  private final String url;
  private final Properties properties = new Properties();
  private final String name;

  /**
   * Connects once, so that a wrong address or login is told once and not for each table.
   *
   * @param argument the URL, or null for that of SOURCE_URL
   */
  SourceDatabase(Shell shell, @Nullable String argument) {
    Map<String, String> env = shell.env();
    Matcher given = URL.matcher(argument != null ? argument : env.getOrDefault("SOURCE_URL", ""));
    if (!given.matches()) {
      throw new IllegalArgumentException(
          "Give a FILE, or set SOURCE_URL to the source database, such as"
              + " jdbc:postgresql://localhost/shop or jdbc:mysql://localhost/shop.");
    }
    postgres = given.group(1).startsWith("postgres");
    copy(env, "SOURCE_USER", "user");
    copy(env, "SOURCE_PASSWORD", "password");
    properties.setProperty("tcpKeepAlive", "true");
    properties.setProperty("allowLocalInfile", "false");
    // MariaDB's driver also serves MySQL, whose own driver's licence keeps it out of the jar.
    url =
        (postgres ? "jdbc:postgresql:" : "jdbc:mariadb:")
            + given.group(2)
            + withoutPasswords(given.group(3));
    if (given.group(2).contains("@") || Passwords.isInUrl(url)) {
      throw new IllegalArgumentException(
          "Take the login out of the source's URL, and set SOURCE_USER and SOURCE_PASSWORD.");
    }
    try {
      if (!postgres && !url.matches("(?is).*[?&](use)?ssl(mode)?=.*")) {
        preferTls();
      }
      name = readName();
    } catch (SQLException e) {
      throw new IllegalStateException(
          "Check SOURCE_URL, SOURCE_USER and SOURCE_PASSWORD: " + e.getMessage(), e);
    }
  }

  private void copy(Map<String, String> env, String variable, String property) {
    String value = env.getOrDefault(variable, "");
    if (!value.isEmpty()) {
      properties.setProperty(property, value);
    }
  }

  /** The drivers quote the URL in errors and logs, so they get its passwords apart from it. */
  private String withoutPasswords(@Nullable String parameters) {
    StringJoiner kept = new StringJoiner("&", "?", "").setEmptyValue("");
    for (String parameter : parameters == null ? new String[0] : parameters.split("&", -1)) {
      Matcher password = PASSWORD_PARAMETER.matcher(parameter);
      if (!password.matches()) {
        kept.add(parameter);
      } else {
        properties.setProperty(
            password.group(1), postgres ? decode(password.group(2)) : password.group(2));
      }
    }
    return kept.toString();
  }

  private static String decode(String password) {
    try {
      return URLDecoder.decode(password, UTF_8);
    } catch (IllegalArgumentException quotesThePassword) {
      throw new IllegalArgumentException("Write a % in the password of SOURCE_URL as %25.");
    }
  }

  /**
   * Encrypts if the server can, as the drivers of PostgreSQL and MySQL do by default. MariaDB's
   * would not, and MySQL then refuses its default kind of login.
   */
  private void preferTls() throws SQLException {
    properties.setProperty("sslMode", "trust");
    try {
      connect().close();
    } catch (SQLException e) {
      if (!String.valueOf(e.getMessage()).contains("ssl not enabled in the server")) {
        throw e;
      }
      properties.remove("sslMode");
    }
  }

  private String readName() throws SQLException {
    String database = value(postgres ? "SELECT current_database()" : "SELECT DATABASE()");
    if (database == null) {
      throw new IllegalArgumentException("End the source's URL with the name of its database.");
    }
    return database;
  }

  String name() {
    return name;
  }

  boolean isPostgres() {
    return postgres;
  }

  SourceRows rows(String sql) {
    return SourceRows.query(this::connect, sql);
  }

  Connection connect() throws SQLException {
    Connection connection = DriverManager.getConnection(url, properties);
    try (Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      // Rows that a policy hides would look deleted. With this setting the query fails instead.
      statement.execute(
          postgres
              ? "SET TRANSACTION READ ONLY; SET LOCAL row_security = off"
              : "START TRANSACTION READ ONLY");
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  /** Returns the first value of a query, or null if it has no row. */
  @Nullable String value(String sql) throws SQLException {
    try (Connection connection = connect();
        Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      return result.next() ? result.getString(1) : null;
    }
  }

  /** Returns the names of a query's columns. */
  List<String> labels(String sql) throws SQLException {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      statement.setMaxRows(1);
      try (ResultSet result = statement.executeQuery(sql)) {
        List<String> labels = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          labels.add(result.getMetaData().getColumnLabel(column));
        }
        return labels;
      }
    }
  }

  boolean isReplica() throws SQLException {
    String flag = value(postgres ? "SELECT pg_is_in_recovery()" : "SELECT @@global.read_only");
    return !Set.of("f", "0", "OFF").contains(String.valueOf(flag));
  }

  String quote(String identifier) {
    String quote = postgres ? "\"" : "`";
    return quote + identifier.replace(quote, quote + quote) + quote;
  }
}
