package io.cdcwriter.connect.internal.event;

import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.SourceTable;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A Debezium event, with its values as they came.
 *
 * @param key empty for a truncate, or if the table has no key
 * @param keyChange whether this is the delete or the create of a change of key
 * @param oldKey the header that holds the key which such a create replaces
 * @param emitted when the connector made the event, in nanoseconds since 1970. It tells which of
 *     two events came first where their positions cannot, and is never part of a version.
 * @param blocking whether its offset names a blocking snapshot; only the embedded engine has that
 * @param envelopeName the name of its schema, which ByLogicalTableRouter changes with the topic
 * @param statement the text of a DDL event, or else empty
 */
public record Event(
    Op op,
    SourceTable table,
    Map<String, @Nullable Object> source,
    RowType type,
    Map<String, @Nullable Object> key,
    @Nullable Map<String, @Nullable Object> before,
    Map<String, @Nullable Object> after,
    boolean keyChange,
    @Nullable Object oldKey,
    long emitted,
    boolean blocking,
    String envelopeName,
    String statement) {

  public static final String POSTGRES = "postgresql";
  public static final String MYSQL = "mysql";
  public static final String MARIADB = "mariadb";

  public enum Op {
    READ,
    CREATE,
    UPDATE,
    DELETE,
    TRUNCATE,
    /** A MySQL schema event that marks a snapshot's start or end. It changes no row. */
    SCHEMA,
    /** A statement that was run at the source. Its table names only the session's database. */
    DDL
  }

  public String connector() {
    return text("connector");
  }

  /** Whether the source writes a binlog, with whole rows and its DDL. */
  public boolean hasBinlog() {
    return hasBinlog(connector());
  }

  static boolean hasBinlog(@Nullable Object connector) {
    return MYSQL.equals(connector) || MARIADB.equals(connector);
  }

  public boolean isIncremental() {
    return text("snapshot").equals("incremental");
  }

  /** Whether this is of a start-up or a blocking snapshot. */
  public boolean isOfWholeSnapshot() {
    return op == Op.SCHEMA || (op == Op.READ && !isIncremental());
  }

  /** Whether a create follows that may need this deleted row's values. MySQL's never does. */
  public boolean vacates() {
    return op == Op.DELETE && keyChange && !hasBinlog();
  }

  /** Returns a text field of the source block, or the empty string. */
  public String text(String field) {
    return Objects.toString(source.get(field), "");
  }

  /** Returns a field of the source block that is part of the event's position. */
  public long position(String field) {
    try {
      return Scalars.integer(source.get(field));
    } catch (IllegalArgumentException e) {
      throw noPosition(field);
    }
  }

  public RefusedEventException noPosition(String field) {
    return new RefusedEventException(
        table + ": the event has no position, as source." + field + " is missing or malformed");
  }

  /** Leaves the values out, so it is safe to log. */
  @Override
  public String toString() {
    return op + " on " + table;
  }
}
