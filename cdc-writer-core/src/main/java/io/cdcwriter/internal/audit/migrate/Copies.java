package io.cdcwriter.internal.audit.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Statement;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** What all ways of replacing a table by its copy share. */
public record Copies(AuditedTable audited) {
  /** For the inserts that fill a copy. */
  public static final Map<String, String> SETTINGS =
      Map.of("insert_allow_materialized_columns", "1", "max_partitions_per_insert_block", "0");

  /** Returns eight hex digits. */
  public static String hash(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString().substring(0, 8);
  }

  /** Returns sixteen hex digits for the rows of a FROM clause, in any order. */
  public String digest(ConsistentReads reads, String from, List<Column> columns) {
    Statement query =
        audited
            .statement(
                "SELECT sipHash64(count(), sum(%s)) FROM %s".formatted(RowHash.of(columns), from))
            .with(Map.of("empty_result_for_aggregation_by_empty_set", "0"));
    Row digest = audited.retry().call(() -> reads.select(query)).get(0);
    return HexFormat.of().toHexDigits(digest.number(0));
  }

  /** Returns a free name under which to keep the table once it is replaced. */
  public TableName datedName() {
    TableName name = audited.schema().name();
    String day = audited.select("SELECT toYYYYMMDD(now(), 'UTC')").get(0).text(0);
    List<TableName> taken = tables();
    TableName dated = new TableName(name.database(), name.table() + "_before_" + day);
    for (int n = 2; taken.contains(dated); n++) {
      dated = new TableName(name.database(), name.table() + "_before_" + day + "_" + n);
    }
    return dated;
  }

  List<TableName> tables() {
    return audited
        .retry()
        .call(() -> audited.services().catalog().tablesOf(audited.schema().name().database()))
        .orElse(List.of());
  }
}
