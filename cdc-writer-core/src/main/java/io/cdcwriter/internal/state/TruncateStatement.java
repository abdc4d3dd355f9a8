package io.cdcwriter.internal.state;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Has the server write a tombstone for each live row below a version. That needs no DELETE grant.
 */
record TruncateStatement(Server server, Duration timeout) {
  private static final Map<String, String> SETTINGS =
      Map.of(
          "insert_allow_materialized_columns", "1",
          "max_partitions_per_insert_block", "0",
          "do_not_merge_across_partitions_select_final", "1");

  /** Returns the column that tells which rows are older than a truncate. */
  static Optional<Column> version(Schema schema) {
    return schema.storage().engine().family() == Engine.Family.APPEND_ONLY
        ? schema.fields().changeVersion()
        : schema.versionColumn();
  }

  static boolean isPossible(Schema schema) {
    return version(schema)
            .filter(column -> column.isWritable() && column.type().isInteger())
            .isPresent()
        && (!schema.isKeyed() || schema.deleteColumn().filter(Column::isWritable).isPresent());
  }

  static boolean fits(Schema schema, Version version) {
    ColumnType type = version(schema).orElseThrow().type();
    return version.toBigInteger().bitLength() <= type.bits() - (type.isSigned() ? 1 : 0);
  }

  static BigInteger tombstoneVersion(Version truncate) {
    return truncate.toBigInteger().subtract(BigInteger.ONE).max(BigInteger.ZERO);
  }

  static String literal(Schema schema, BigInteger version) {
    return Sql.cast(Sql.text(version.toString()), version(schema).orElseThrow().type().text());
  }

  /**
   * Gives an empty table a tombstone, by whose loss a {@code TRUNCATE TABLE} shows. It is true of
   * any key, so the default one does. A view could turn it into a row, so there none is written.
   *
   * @return whether the table took it
   */
  boolean markEmptyTable(Schema schema, Version below) {
    if (!schema.views().isEmpty() || !schema.isKeyed()) {
      return false;
    }
    Map<String, String> values = new LinkedHashMap<>();
    for (String name : schema.columnsThatTombstonesNeed()) {
      Column column = schema.columns().get(name);
      // A TTL would remove a row of 1970 at once.
      if (column != null && column.isWritable() && column.type().isTime()) {
        values.put(name, "now()");
      }
    }
    values.put(
        schema.versionColumn().orElseThrow().name(), literal(schema, tombstoneVersion(below)));
    values.put(schema.deleteColumn().orElseThrow().name(), "1");
    try {
      send(
          schema,
          below,
          "INSERT INTO %s (%s) SELECT %s"
              .formatted(
                  schema.name().sql(),
                  Sql.names(values.keySet()),
                  String.join(", ", values.values())));
      return true;
    } catch (ServerFault fault) {
      fault.throwIfMayPass();
      // A constraint or an expression rejects the defaults.
      return false;
    }
  }

  /** It finds only rows that are still live, so each attempt goes on where the last one ended. */
  void run(Schema schema, Version below) {
    if (!schema.isKeyed()) {
      appendOnly(schema).deleteBelow(below);
      return;
    }
    String version = Sql.name(schema.versionColumn().orElseThrow().name());
    String deleted = Sql.name(schema.deleteColumn().orElseThrow().name());
    String carried = Sql.names(schema.columnsThatTombstonesNeed());
    String table = schema.name().sql();
    String cut = literal(schema, below.toBigInteger());
    String before = literal(schema, tombstoneVersion(below));
    String insert =
        "INSERT INTO %s (%s, %s, %s) SELECT %s, "
            .formatted(table, carried, version, deleted, carried);
    if (!schema.views().isEmpty() && !schema.duplicatesMatter()) {
      // The table and each view commit by themselves, so a view may lack an earlier attempt's rows.
      // A row that was written at the truncate's own version must stay above its tombstone.
      List<String> position = new ArrayList<>(schema.storage().sortingKey());
      if (!schema.storage().partitionKey().isEmpty()) {
        position.add(schema.storage().partitionKey());
      }
      String newest =
          "SELECT %s, %s, %s FROM %s WHERE %s IN (%s, %s) ORDER BY %s DESC LIMIT 1 BY %s"
              .formatted(
                  carried,
                  version,
                  deleted,
                  table,
                  version,
                  before,
                  cut,
                  String.join(" DESC, ", schema.precedence()),
                  String.join(", ", position));
      send(schema, below, insert + "%s, 1 FROM (%s) WHERE %s".formatted(version, newest, deleted));
    }
    // A tombstone must not tie with its row, or an abandoned insert that lands late would win.
    Definition storage = schema.storage();
    String name = schema.versionColumn().orElseThrow().name();
    boolean sorts = storage.sortingColumns().contains(name);
    String above = sorts ? before : "if(%s = %s, %s, %s)".formatted(version, before, cut, before);
    String live = ", 1 FROM %s FINAL WHERE %s < %s".formatted(table, version, cut);
    boolean places = sorts || storage.columnsIn(storage.partitionKey()).contains(name);
    if (!places || !schema.duplicatesMatter()) {
      send(schema, below, insert + above + live);
    }
    if (places) {
      // Only a tombstone of its own version lands on such a row, and a view must not count two.
      send(schema, below, insert + version + live);
    }
  }

  AppendOnlyRows appendOnly(Schema schema) {
    return new AppendOnlyRows(server, timeout, schema);
  }

  private void send(Schema schema, Version below, String sql) {
    try {
      new ConsistentReads(server, schema)
          .execute(Statement.of("truncate", sql).withTimeout(timeout).with(SETTINGS));
    } catch (ServerFault fault) {
      boolean repeatable = !schema.duplicatesMatter();
      if (schema.views().isEmpty() || !fault.mayHaveLanded() || (repeatable && fault.mayPass())) {
        throw fault;
      }
      Stop stop =
          Stop.inDoubt(
              "the tombstones of the truncate at version " + below,
              "the table and its views may have got different ones before " + fault.getMessage(),
              fault);
      throw repeatable ? stop : stop.forGood();
    }
  }
}
