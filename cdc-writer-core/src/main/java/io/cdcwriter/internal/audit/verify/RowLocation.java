package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.Versions;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where a stored row lies among those that compete with it.
 *
 * @param version null if the engine has none
 * @param sorting a hash of its sorting key, as {@link DryRun#hashes} gives it
 * @param partition the same of its partition key; 0 if there is none
 * @param id the value of {@link #idSql}
 */
public record RowLocation(@Nullable Object version, long sorting, long partition, String id) {
  private static final int FIELDS = 4;

  /** Returns the expressions that {@link #endOf} reads. */
  static String sql(Schema schema) {
    Definition table = schema.storage();
    return String.join(
        ", ",
        schema
            .versionColumn()
            .map(column -> Sql.name(column.name()))
            .orElse("NULL::Nullable(UInt8)"),
        hash(String.join(", ", table.sortingKey())),
        hash(table.partitionKey()),
        table.partitionKey().isEmpty() ? "''" : idSql(schema));
  }

  private static String hash(String expressions) {
    return expressions.isEmpty() ? "0" : "sipHash64(toString(tuple(" + expressions + ")))";
  }

  /** Returns an expression that picks out the rows of one position and version. */
  public static String idSql(Schema schema) {
    List<Column> columns =
        Columns.union(position(schema), schema.versionColumn().stream().toList());
    return "hex(sipHash128(" + RowHash.bytes(columns) + "))";
  }

  /** Returns the columns that the sorting and partition keys read. */
  public static List<Column> position(Schema schema) {
    Definition table = schema.storage();
    Set<String> names = new HashSet<>(table.sortingColumns());
    names.addAll(table.columnsIn(table.partitionKey()));
    return schema.columns().values().stream().filter(c -> names.contains(c.name())).toList();
  }

  public static RowLocation endOf(List<@Nullable Object> row) {
    Row end = new Row(row.subList(row.size() - FIELDS, row.size()));
    return new RowLocation(end.values().get(0), end.number(1), end.number(2), end.text(3));
  }

  /** Orders versions, of which a missing one is the lowest. */
  public static int compare(@Nullable Object first, @Nullable Object second) {
    return first == null || second == null
        ? Boolean.compare(first != null, second != null)
        : Versions.rank(first).compareTo(Versions.rank(second));
  }

  public static @Nullable Object higher(@Nullable Object first, @Nullable Object second) {
    return compare(first, second) >= 0 ? first : second;
  }
}
