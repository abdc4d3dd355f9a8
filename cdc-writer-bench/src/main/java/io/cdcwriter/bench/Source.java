package io.cdcwriter.bench;

import static java.util.stream.Collectors.joining;

import io.cdcwriter.bench.Column.Kind;
import java.util.ArrayList;
import java.util.List;

/**
 * The rows to be written, as SQL. The server makes them, so the expected checksum and the
 * pre-encoded bytes owe nothing to any contender.
 *
 * @param columns the last is the version, which is a row's position, counted from 1
 * @param batch how many rows a peer sends in one insert
 */
record Source(List<Column> columns, Keys keys, int rows, int batch) {
  enum Keys {
    DISTINCT("bitShiftRight(intHash64(number), 1)"),
    /** 1,000 keys take turns until each has changed ten times, and then the next 1,000 do. */
    HOT("bitShiftRight(intHash64(intDiv(number, 10000) * 1000 + number % 1000), 1)"),
    ASCENDING("number");

    private final String expression;

    Keys(String expression) {
      this.expression = expression;
    }
  }

  /** A source of 100 columns has a fifth of the rows, in all and in each batch. */
  static Source of(int width, Keys keys, int rows, int batch) {
    List<Column> columns = new ArrayList<>();
    // Not "id", whose getter client-v2 cannot find in a Turkish locale.
    columns.add(new Column("pk", "UInt64", Kind.LONG, keys.expression));
    columns.add(new Column("account", "Int32", Kind.INT, hash(1) + " % 1000000"));
    String status = "['new', 'paid', 'shipped', 'returned'][1 + " + hash(2) + " % 4]";
    columns.add(new Column("status", "LowCardinality(String)", Kind.TEXT, status));
    columns.add(new Column("name", "String", Kind.TEXT, "concat('customer-', " + text(3) + ")"));
    columns.add(optionalText("note", 4));
    String price = "toDecimal64(" + hash(5) + " % 10000000, 2) / 100";
    columns.add(new Column("price", "Decimal(18, 2)", Kind.DECIMAL, price));
    columns.add(new Column("score", "Float64", Kind.DOUBLE, hash(6) + " % 1000000 / 8"));
    String placed = "fromUnixTimestamp64Milli(toInt64(1767225600000 + number * 37), 'UTC')";
    columns.add(new Column("placed", "DateTime64(3, 'UTC')", Kind.INSTANT, placed));
    for (int extra = 10; extra < width; extra++) {
      columns.add(optionalText("text" + extra, extra));
    }
    columns.add(new Column("deleted", "UInt8", Kind.INT, "0"));
    columns.add(new Column("version", "UInt64", Kind.LONG, "number + 1"));
    int divisor = width > 10 ? 5 : 1;
    return new Source(columns, keys, Math.max(1, rows / divisor), Math.max(1, batch / divisor));
  }

  private static Column optionalText(String name, int seed) {
    String value = "if(" + hash(seed) + " % 10 < 3, NULL, " + text(seed) + ")";
    return new Column(name, "Nullable(String)", Kind.TEXT, value);
  }

  private static String text(int seed) {
    return "hex(bitShiftRight(" + hash(seed) + ", 16))";
  }

  private static String hash(int seed) {
    return "intHash64(number * 128 + " + seed + ")";
  }

  String definitions() {
    return columns.stream().map(c -> c.name() + " " + c.type()).collect(joining(", "));
  }

  /** Returns the query for the rows from {@code start} up to {@code end}. */
  String select(int start, int end) {
    return columns.stream()
        .map(c -> "CAST(" + c.expression() + " AS " + c.type() + ") AS " + c.name())
        .collect(joining(", ", "SELECT ", " FROM numbers(" + start + ", " + (end - start) + ")"));
  }

  /** Returns the query for the count and the checksum of a table's rows, in any order. */
  String checksum(String from) {
    return columns.stream()
        .map(Column::hashable)
        .collect(joining(", ", "SELECT count(), sum(cityHash64(", ")) FROM " + from));
  }

  /** Returns the query for the checksum of each key's last row, after so many passes. */
  String expectedChecksum(int passes) {
    return checksum(
        "(SELECT * REPLACE (version + %s AS version) FROM (%s ORDER BY version DESC LIMIT 1 BY pk))"
            .formatted((long) (passes - 1) * rows, select(0, rows)));
  }

  /** Returns the query for what an append-only table holds after so many passes. */
  String checksumOfCopies(int passes) {
    return checksum("(%s) ARRAY JOIN range(%s) AS pass".formatted(select(0, rows), passes));
  }
}
