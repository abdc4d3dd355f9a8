package io.cdcwriter.connect;

import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A source table whose life a seed decides. Each row has a number in the column {@code n}, which no
 * migration touches. Rows follow each migration, since PostgreSQL's stream shows it only then.
 */
final class LiveTable {
  private static final int NUMBERS = 40;
  private static final List<String> NAMES = List.of("a", "b", "c", "d", "e", "f", "g", "h", "i");

  private static final class Column {
    String name;
    LiveType type;
    boolean required;
    String fill;

    /** Older rows hold values that no event shows, so the mirror may have NULL for them. */
    boolean unseen;

    /** No row has changed since it was added. */
    boolean fresh;

    String definition() {
      return name
          + " "
          + type.name()
          + (required ? " NOT NULL" : "")
          + (fill == null ? "" : " DEFAULT " + fill);
    }
  }

  final int seed;
  final List<String> statements = new ArrayList<>();
  private final Statement sql;
  private final boolean postgres;
  private final Map<String, LiveType> types;
  private final Random random;
  private final List<Column> columns = new ArrayList<>();
  private final TreeSet<Integer> rows = new TreeSet<>();
  private String name;
  private Column key;
  private boolean numberInKey;
  private boolean keepTypes;
  private int partitions;
  private int serial;
  private List<String> unseenBefore;

  LiveTable(int seed, Statement sql, boolean postgres) {
    this.seed = seed;
    this.sql = sql;
    this.postgres = postgres;
    types = postgres ? LiveType.POSTGRES : LiveType.MARIADB;
    // Random's first numbers are alike for seeds that are close.
    random = new Random(new SplittableRandom(seed).nextLong());
    name = "t" + seed;
  }

  String name() {
    return name;
  }

  /** Whether a mirror may stop at the last step. If so, {@link #before} has the earlier rows. */
  boolean mayStop() {
    return unseenBefore != null;
  }

  String before() {
    return name + "_before_hidden";
  }

  List<String> unseenColumns(boolean before) {
    return before ? unseenBefore : columns.stream().filter(c -> c.unseen).map(c -> c.name).toList();
  }

  /**
   * Migrates the table and changes some rows.
   *
   * @param behind whether the connector will yet read rows from before this step. Debezium then
   *     gives them the types that PostgreSQL has by that time, and fails if those have changed.
   */
  void step(boolean behind) throws SQLException {
    keepTypes = behind && postgres;
    unseenBefore = null;
    if (key == null) {
      create();
    } else if (random.nextInt(12) == 0) {
      changeBeyondFollowing();
    } else {
      // MariaDB's stream shows each statement, so several may come with no row between.
      for (int i = postgres ? 0 : random.nextInt(3); i >= 0; i--) {
        change();
      }
    }
    insert(rows.isEmpty() ? 4 : 1);
    columns.forEach(column -> column.fresh = false);
    for (int i = random.nextInt(3); i > 0; i--) {
      changeRow();
    }
  }

  private void create() throws SQLException {
    columns.clear();
    key = newColumn("id", type -> !type.key().isEmpty());
    key.required = true;
    for (String each : NAMES.subList(0, 3)) {
      Column column = newColumn(each, type -> true);
      column.required = random.nextInt(3) == 0;
      columns.add(column);
    }
    partitions = !postgres && random.nextInt(4) == 0 ? 2 : 0;
    numberInKey = partitions > 0 || random.nextInt(5) == 0;
    define("CREATE");
  }

  private void define(String verb) throws SQLException {
    rows.clear();
    run(
        "%s TABLE %s (%s, n int NOT NULL, %s, PRIMARY KEY (%s))%s",
        verb,
        name,
        key.definition(),
        columns.stream().map(Column::definition).collect(joining(", ")),
        keyNames(),
        partitions == 0
            ? ""
            : " PARTITION BY RANGE (n)"
                + " (PARTITION low VALUES LESS THAN (20), PARTITION high VALUES LESS THAN (99))");
  }

  /** Makes a change that a mirror must follow. */
  private void change() throws SQLException {
    Column column = pick(columns);
    switch (random.nextInt(postgres ? 12 : 21)) {
      case 0, 1, 2 -> widen(column);
      case 3 -> widen(key);
      case 4, 5, 6 -> add("");
      case 7, 8 -> drop(column);
      case 9 -> {
        rows.clear();
        run("TRUNCATE TABLE %s", name);
      }
      case 10 -> {
        column.required = false;
        redefine(column, "DROP NOT NULL");
      }
      case 11 -> {
        column.fill = pick(column.type.values());
        column.unseen |= column.fresh;
        alter("ALTER %s SET DEFAULT %s", column.name, column.fill);
      }
      case 12 -> rename(column);
      case 13 -> swapNames(column, pick(columns));
      case 14 -> {
        columns.remove(column);
        add("DROP " + column.name + ", ");
      }
      case 15 -> {
        run("DROP TABLE %s", name);
        create();
      }
      // Debezium misses a change of columns that is made in this way.
      case 19 -> define("CREATE OR REPLACE");
      case 16 -> {
        String old = name;
        name = "t" + seed + "_" + ++serial;
        run(random.nextBoolean() ? "RENAME TABLE %s TO %s" : "ALTER TABLE %s RENAME %s", old, name);
      }
      case 17 -> swapTable("_new");
      // Debezium takes the definition even so, which must therefore be the true one.
      case 18 -> alter("ADD IF NOT EXISTS %s, DROP IF EXISTS absent", column.definition());
      default -> {
        if (partitions > 0) {
          int number = ++partitions;
          alter("ADD PARTITION (PARTITION p%s VALUES LESS THAN (%s))", number, 100 * number);
        } else {
          alter("ADD INDEX (n)");
        }
      }
    }
  }

  /** Makes a change after which the events may not tell what the old rows hold. */
  private void changeBeyondFollowing() throws SQLException {
    unseenBefore = unseenColumns(false);
    sql.execute("DROP TABLE IF EXISTS " + before());
    String kind = postgres ? "UNLOGGED TABLE " : "TABLE ";
    sql.execute("CREATE " + kind + before() + " AS SELECT * FROM " + name);
    int choice = random.nextInt(8);
    if (partitions > 0 && choice < 4) {
      emptyPartition();
    } else if (choice == 0) {
      numberInKey = !numberInKey;
      alter(
          "DROP %s, ADD PRIMARY KEY (%s)",
          postgres ? "CONSTRAINT " + name + "_pkey" : "PRIMARY KEY", keyNames());
    } else if (choice == 1) {
      rename(key);
    } else if (choice == 2 && postgres) {
      rename(pick(columns));
    } else if (choice == 2) {
      swapTable("_hidden");
    } else {
      convert(pick(columns));
    }
  }

  private void widen(Column column) throws SQLException {
    List<String> wider =
        column.type.wider().stream()
            .filter(type -> column != key || !types.get(type).key().isEmpty())
            .toList();
    if (!wider.isEmpty() && !keepTypes) {
      column.type = types.get(pick(wider));
      redefine(column, "TYPE " + column.type.name());
    }
  }

  private void convert(Column column) throws SQLException {
    if (column.type.others().isEmpty() || keepTypes) {
      unseenBefore = null;
      return;
    }
    LiveType type = column.type;
    String fill = column.fill;
    column.type = types.get(pick(type.others()));
    column.fill = null;
    try {
      redefine(
          column,
          "DROP DEFAULT, ALTER %1$s TYPE %2$s USING %3$s::%2$s"
              .formatted(
                  column.name,
                  column.type.name(),
                  type.name().matches("text|varchar.*\\)")
                      ? "('0' || substring(" + column.name + " || '0' FROM '\\d'))"
                      : column.name));
    } catch (SQLException e) {
      // Some value does not fit, so the source has refused the change.
      if (!e.getSQLState().matches("22...|01000")) {
        throw e;
      }
      statements.remove(statements.size() - 1);
      column.type = type;
      column.fill = fill;
      unseenBefore = null;
    }
  }

  private void redefine(Column column, String onPostgres) throws SQLException {
    column.unseen |= column.fresh;
    alter(
        "%s",
        postgres ? "ALTER " + column.name + " " + onPostgres : "MODIFY " + column.definition());
  }

  /** Takes the first free name, which is often that of a dropped column. */
  private void add(String firstClause) throws SQLException {
    String free =
        Stream.concat(keepTypes ? Stream.of() : NAMES.stream(), Stream.of("c" + ++serial))
            .filter(each -> columns.stream().noneMatch(column -> column.name.equals(each)))
            .findFirst()
            .orElseThrow();
    Column column = newColumn(free, type -> true);
    column.fresh = true;
    switch (random.nextInt(5)) {
      case 0, 1 -> {
        column.fill = column.type.values().get(0);
        column.required = random.nextBoolean();
        // Debezium declares none for these types, and declares a zero for any that it cannot read.
        column.unseen =
            postgres
                && (column.type.name().matches(".*\\[]|numeric")
                    || column.fill.matches("0|''|false"));
      }
      case 2 -> {
        column.type = types.get("bigint");
        column.fill = postgres ? "pg_backend_pid()" : "(n + 1)";
        column.required = random.nextBoolean();
        column.unseen = true;
      }
      // MariaDB fills in the type's zero, which for a date is no date.
      case 3 -> column.required = !postgres && !column.type.name().startsWith("date");
      default -> {}
    }
    columns.add(column);
    alter("%sADD %s", firstClause, column.definition());
  }

  private void drop(Column column) throws SQLException {
    if (columns.size() > 1) {
      columns.remove(column);
      alter("DROP %s", column.name);
    }
  }

  private void rename(Column column) throws SQLException {
    // PostgreSQL's stream shows a drop and an addition, and a default would pass for the old
    // values.
    if (postgres && column.fill != null) {
      return;
    }
    String old = column.name;
    column.name = "r" + ++serial;
    column.unseen |= postgres && column != key;
    if (postgres || random.nextBoolean()) {
      alter("RENAME COLUMN %s TO %s", old, column.name);
    } else {
      column.unseen |= column.fresh;
      alter("CHANGE %s %s", old.toUpperCase(Locale.ROOT), column.definition());
    }
  }

  private void swapNames(Column one, Column other) throws SQLException {
    if (one != other) {
      String first = one.name;
      one.name = other.name;
      other.name = first;
      // Debezium itself loses a column if one statement does all of this.
      alter("RENAME COLUMN %s TO spare, RENAME COLUMN %s TO %s", first, one.name, first);
      alter("RENAME COLUMN spare TO %s", one.name);
    }
  }

  /** Swaps in a copy that lacks a row, as an online migration does. */
  private void swapTable(String suffix) throws SQLException {
    // An empty copy would look like one that is not captured.
    if (rows.size() < 2) {
      return;
    }
    int left = rows.pollFirst();
    run("CREATE TABLE %1$s%2$s LIKE %1$s", name, suffix);
    run("INSERT INTO %1$s%2$s SELECT * FROM %1$s WHERE n <> %3$s", name, suffix, left);
    run("RENAME TABLE %1$s TO %1$s_old, %1$s%2$s TO %1$s", name, suffix);
    run("DROP TABLE %s_old", name);
  }

  private void emptyPartition() throws SQLException {
    rows.headSet(20).clear();
    switch (random.nextInt(3)) {
      case 0 -> alter("TRUNCATE PARTITION low");
      case 1 -> {
        alter("DROP PARTITION low");
        alter(
            "REORGANIZE PARTITION high INTO"
                + " (PARTITION low VALUES LESS THAN (20), PARTITION high VALUES LESS THAN (99))");
      }
      default -> {
        run("CREATE TABLE %1$s_hidden LIKE %1$s", name);
        run("ALTER TABLE %s_hidden REMOVE PARTITIONING", name);
        alter("EXCHANGE PARTITION low WITH TABLE %s_hidden", name);
        run("DROP TABLE %s_hidden", name);
      }
    }
  }

  private void insert(int count) throws SQLException {
    List<String> tuples = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int n = newNumber();
      String values = columns.stream().map(this::value).collect(joining(", "));
      tuples.add("(" + key.type.key().formatted(n) + ", " + n + ", " + values + ")");
    }
    String names = columns.stream().map(column -> column.name).collect(joining(", "));
    run("INSERT INTO %s (%s, n, %s) VALUES %s", name, key.name, names, String.join(", ", tuples));
  }

  private void changeRow() throws SQLException {
    int n = pick(rows);
    Column column = pick(columns);
    int choice = random.nextInt(4);
    if (choice == 0 && rows.size() > 1) {
      rows.remove(n);
      run("DELETE FROM %s WHERE n = %s", name, n);
    } else if (choice == 1) {
      int to = newNumber();
      rows.remove(n);
      run(
          "UPDATE %s SET %s = %s, n = %s WHERE n = %s",
          name, key.name, key.type.key().formatted(to), to, n);
    } else {
      run("UPDATE %s SET %s = %s WHERE n = %s", name, column.name, value(column), n);
    }
  }

  private int newNumber() {
    int n = pick(IntStream.range(0, NUMBERS).filter(each -> !rows.contains(each)).boxed().toList());
    rows.add(n);
    return n;
  }

  private String value(Column column) {
    return !column.required && random.nextInt(5) == 0 ? "NULL" : pick(column.type.values());
  }

  private Column newColumn(String columnName, Predicate<LiveType> fits) {
    Column column = new Column();
    column.name = columnName;
    column.type =
        pick(
            types.values().stream()
                .filter(fits)
                .sorted(Comparator.comparing(LiveType::name))
                .toList());
    return column;
  }

  private String keyNames() {
    return key.name + (numberInKey ? ", n" : "");
  }

  private <T> T pick(Collection<T> items) {
    return List.copyOf(items).get(random.nextInt(items.size()));
  }

  private void alter(String clauses, Object... arguments) throws SQLException {
    run("ALTER TABLE " + name + " " + clauses, arguments);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Some templates are put together as the test runs.
  private void run(String template, Object... arguments) throws SQLException {
    String statement = template.formatted(arguments);
    statements.add(statement);
    sql.execute(statement);
  }
}
