package io.cdcwriter.connect.internal.event;

import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.SourceTable;
import java.util.Arrays;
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
 *     two events came first where their positions cannot, and is no part of a PostgreSQL or MySQL
 *     version.
 * @param blocking whether its offset names a blocking snapshot; only the embedded engine has that
 * @param statement the text of a DDL event, or else empty
 * @param declared whether it declares its row's schema. If not, its type has only what its key
 *     declares, and {@link Schemaless} gives the one to read it by.
 * @param flattened whether its source block holds only what ExtractNewRecordState was told to add
 */
public record Event(
    Op op,
    SourceTable table,
    String connector,
    Map<String, @Nullable Object> source,
    RowType type,
    Map<String, @Nullable Object> key,
    @Nullable Map<String, @Nullable Object> before,
    Map<String, @Nullable Object> after,
    boolean keyChange,
    @Nullable Object oldKey,
    long emitted,
    boolean blocking,
    String statement,
    boolean declared,
    boolean flattened) {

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

  /** Returns it as an event of another table, or with another key. */
  public Event with(SourceTable table, Map<String, @Nullable Object> key) {
    return with(table, key, type);
  }

  public Event with(SourceTable table, Map<String, @Nullable Object> key, RowType type) {
    return new Event(
        op, table, connector, source, type, key, before, after, keyChange, oldKey, emitted,
        blocking, statement, declared, flattened);
  }

  /** Whether this is a delete that came as a tombstone, with its position in headers. */
  public boolean isTombstone() {
    return flattened && op == Op.DELETE && before == null;
  }

  /** Whether it has the fields that tell the kinds of snapshot apart. */
  public boolean describesSnapshots() {
    return !flattened
        || (source.containsKey("snapshot")
            && source.containsKey(hasBinlog() ? "server_id" : "txId"));
  }

  /** Returns the name of its schema, which ByLogicalTableRouter changes with the topic. */
  public String envelopeName() {
    return type.envelopeName();
  }

  /** Whether both do the same kind of thing to one key of one table. */
  public boolean isLike(Event other) {
    return op == other.op
        && table.equals(other.table)
        && Arrays.deepEquals(key.values().toArray(), other.key.values().toArray());
  }

  public boolean isPostgres() {
    return connector.equals(POSTGRES);
  }

  /** Whether the source writes a binlog, with whole rows and its DDL. */
  public boolean hasBinlog() {
    return hasBinlog(connector);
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
    String remedy;
    if (flattened) {
      remedy = "It is flattened, so add %s to add.fields. %s".formatted(field, Flattened.SETTINGS);
    } else if (field.equals("sequence")) {
      remedy = "Debezium sends it from 1.5 on, so upgrade the connector and take a new snapshot";
    } else {
      remedy =
          "Pass on the source block as the connector makes it, or give a"
              + " VersionFunction to DebeziumWriter's versions (debezium.version.class in Kafka Connect)";
    }
    String lsn =
        field.equals("sequence") && source.get("lsn") != null
            ? ", and by the LSN alone an insert can lose to the delete that it waited for"
            : "";
    return new RefusedEventException(
        "%s: the event has no position, as source.%s is missing or malformed%s. %s%s"
            .formatted(table, field, lsn, remedy, schemaHint()));
  }

  /** Returns a sentence for a refusal to end with, so that one run shows all that must change. */
  public String schemaHint() {
    return declared || isTombstone()
        ? ""
        : ". The event also has no schema: set schemas.enable=true, or create its mirror yourself";
  }

  /** Leaves the values out, so it is safe to log. */
  @Override
  public String toString() {
    return op + " on " + table;
  }
}
