package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.SourceState;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.evolution.Evolution;
import io.cdcwriter.connect.internal.position.TableHistory;
import io.cdcwriter.internal.schema.BackupName;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A ClickHouse table, with what a Debezium writer has noted about it.
 *
 * @param source the table that it mirrors; null if no Debezium writer has written it
 * @param key the source's key; empty if there is none, or if it is not known
 */
record MirrorTable(TableName name, @Nullable SourceTable source, List<String> key) {
  private static final String TABLES =
      """
      SELECT hex(name) FROM system.tables
      WHERE database = %s AND engine NOT LIKE '%%View' AND engine != 'Dictionary'
        AND NOT startsWith(name, '_cdc_writer_') AND NOT startsWith(name, '.inner')
      ORDER BY name""";

  static MirrorTable read(CdcWriter cdc, TableName name) {
    SourceState state = cdc.sourceState(name.database());
    TableHistory history = new TableHistory(name.database(), name.table(), state);
    return new MirrorTable(name, history.owner().orElse(null), history.key().orElse(List.of()));
  }

  /** Returns a database's tables, but for the writer's own. */
  static List<MirrorTable> readAll(ClickHouse server, CdcWriter cdc, String database) {
    if (server.rows("EXISTS DATABASE " + Sql.name(database)).equals(List.of("0"))) {
      throw new IllegalArgumentException("The database " + Sql.name(database) + " does not exist");
    }
    return server.rows(TABLES.formatted(Sql.text(database))).stream()
        .map(hex -> new String(HexFormat.of().parseHex(hex), UTF_8))
        .map(table -> read(cdc, new TableName(database, table)))
        .toList();
  }

  /** Whether it only keeps what a rebuild or a migration has replaced. */
  boolean isOldCopy() {
    String table = name.table();
    boolean named =
        !Evolution.withoutSuffix(table).equals(table) || BackupName.original(name).isPresent();
    return named && (source == null || !table.endsWith(source.table()));
  }
}
