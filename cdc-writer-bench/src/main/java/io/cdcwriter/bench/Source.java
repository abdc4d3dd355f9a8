package io.cdcwriter.bench;

import static java.util.stream.Collectors.joining;

import io.cdcwriter.bench.Column.Kind;
import java.util.ArrayList;
import java.util.List;

/**
 * The changes to be written, each as its whole row, in SQL. The server makes them, so the expected
 * checksum and the pre-encoded bytes owe nothing to any contender.
 *
 * @param columns the last is the version, which is a change's number plus one
 * @param batch how many rows a peer sends in one insert
 */
record Source(List<Column> columns, Changes changes, int rows, int batch) {
  static final List<String> PATCHED = List.of("pk", "status", "price");

  /** Keys are ascending, as from a sequence, or else random. */
  static Source of(int width, Changes changes, boolean ascending, int rows, int batch) {
    List<Column> columns = new ArrayList<>();
    // Not "id", whose getter client-v2 cannot find in a Turkish locale.
    String key = ascending ? "origin" : "bitShiftRight(intHash64(origin), 1)";
    columns.add(new Column("pk", "UInt64", Kind.LONG, key));
    columns.add(new Column("account", "Int32", Kind.INT, hash(1) + " % 1000000"));
    String latest = changes == Changes.REPEATED ? "origin" : "number";
    String status = "['new', 'paid', 'shipped', 'returned'][1 + " + hash(latest, 2) + " % 4]";
    columns.add(new Column("status", "LowCardinality(String)", Kind.TEXT, status));
    columns.add(new Column("name", "String", Kind.TEXT, "concat('customer-', " + text(3) + ")"));
    columns.add(optionalText("note", 4));
    String price = "toDecimal64(" + hash(latest, 5) + " % 10000000, 2) / 100";
    columns.add(new Column("price", "Decimal(18, 2)", Kind.DECIMAL, price));
    columns.add(new Column("score", "Float64", Kind.DOUBLE, hash(6) + " % 1000000 / 8"));
    String placed = "fromUnixTimestamp64Milli(toInt64(1767225600000 + origin * 37), 'UTC')";
    columns.add(new Column("placed", "DateTime64(3, 'UTC')", Kind.INSTANT, placed));
    for (int extra = 10; extra < width; extra++) {
      columns.add(optionalText("text" + extra, extra));
    }
    columns.add(new Column("deleted", "UInt8", Kind.INT, "0"));
    columns.add(new Column("version", "UInt64", Kind.LONG, "number + 1"));
    return new Source(columns, changes, rows, batch);
  }

  private static Column optionalText(String name, int seed) {
    String value = "if(" + hash(seed) + " % 10 < 3, NULL, " + text(seed) + ")";
    return new Column(name, "Nullable(String)", Kind.TEXT, value);
  }

  private static String text(int seed) {
    return "hex(bitShiftRight(" + hash(seed) + ", 16))";
  }

  private static String hash(int seed) {
    return hash("origin", seed);
  }

  private static String hash(String number, int seed) {
    return "intHash64(" + number + " * 128 + " + seed + ")";
  }

  String definitions() {
    return columns.stream().map(c -> c.name() + " " + c.type()).collect(joining(", "));
  }

  /** Returns the number of a sample's first change. Those below it made the stored rows. */
  long first() {
    return changes.preloaded ? 10L * rows : 0;
  }

  /** Returns the query for a sample's rows from {@code start} up to {@code end}. */
  String select(int start, int end) {
    return rowsOf(numbered(start, end));
  }

  /** Returns the query for the same rows as they were made. */
  String selectOldImages(int start, int end) {
    return rowsOf(
        "SELECT origin, origin AS number FROM (SELECT origin FROM (" + numbered(start, end) + "))");
  }

  /** Returns the query for so many rows that are stored before a sample. */
  String selectStored(int count) {
    return select(-count, 0);
  }

  private String numbered(int start, int end) {
    return """
        WITH toInt64(%s) AS first, toInt64(%s) AS total, intDiv(total + 3, 4) AS quarter,
          toInt64(number) - first AS position, toInt64(intHash32(number)) AS dice
        SELECT number, if(position < 0, number, toUInt64(%s)) AS origin FROM numbers(%s, %s)
        """
        .formatted(first(), rows, changes.origin, first() + start, end - start);
  }

  private String rowsOf(String numbered) {
    return columns.stream()
        .map(c -> "CAST(" + c.expression() + " AS " + c.type() + ") AS " + c.name())
        .collect(joining(", ", "SELECT ", " FROM (" + numbered + ")"));
  }

  /** Returns the query for the count and the checksum of a table's rows, in any order. */
  String checksum(String from) {
    return columns.stream()
        .map(Column::hashable)
        .collect(joining(", ", "SELECT count(), sum(cityHash64(", ")) FROM " + from));
  }

  /** Returns the query for the checksum of each key's last row, after so many passes. */
  String expectedChecksum(int stored, int passes) {
    String last =
        """
        SELECT origin, max(number) AS number FROM (%1$s) GROUP BY origin UNION ALL
        SELECT origin, number FROM (%2$s) WHERE origin NOT IN (SELECT origin FROM (%1$s))
        """
            .formatted(numbered(0, rows), numbered(-stored, 0));
    return checksum(
        "(SELECT * REPLACE (version + %s AS version) FROM (%s))"
            .formatted((long) (passes - 1) * rows, rowsOf(last)));
  }

  /** Returns the query for what an append-only table holds after so many passes. */
  String checksumOfCopies(int passes) {
    return checksum("(%s) ARRAY JOIN range(%s) AS pass".formatted(select(0, rows), passes));
  }
}
