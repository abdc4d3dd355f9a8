package io.cdcwriter.connect.internal.position;

import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.Json;
import io.cdcwriter.connect.internal.event.Scalars;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One durable note. It is stored in users' databases as a JSON object of these components, so
 * members and kinds may be added but never changed. Readers ignore unknown kinds.
 *
 * <p>The state table holds the kinds under these keys:
 *
 * <pre>
 * debezium.table.MIRROR  table, snapshot, opening, cut
 * debezium.sources       snapshot, reached, first, last, startup, blocking, finished, opening,
 *                        compressed, floors (see KafkaOrder)
 * debezium.shapes.TABLE  shape (see Shape)
 * debezium.steps         steps, done, agreed, subscribed (see SchemaLog)
 * </pre>
 *
 * @param subject a target table or a source server
 * @param emitted the {@linkplain Event#emitted() time} of the event that caused the note
 */
public record StateEntry(
    String kind, String subject, Version version, long emitted, List<String> details) {
  /** A target table mirrors a source table. Details: server, database, schema, table, key... */
  static final String TABLE = "table";

  /** A snapshot whose rows look like a start-up's was taken at this position. */
  static final String SNAPSHOT = "snapshot";

  /** A server's snapshot at this position has begun. Details: its first target table, or "". */
  public static final String FIRST = "first";

  /** A server's snapshot has ended. Details: PostgreSQL's transaction id, or "". */
  public static final String LAST = "last";

  /** MySQL sent the schema events that only a start-up snapshot sends. */
  public static final String STARTUP = "startup";

  /** A row was certainly of a blocking MySQL snapshot. Details: its time at the source. */
  public static final String BLOCKING = "blocking";

  /** A MySQL snapshot has sent a table that has older rows. Details: the target table. */
  public static final String FINISHED = "finished";

  /**
   * A PostgreSQL transaction that names no previous commit was given this position in a table. For
   * a server it has no position. Details, for a server: the transaction id.
   */
  public static final String OPENING = "opening";

  /**
   * A table was truncated at this version before any row had named its key. Details: its source, or
   * none.
   */
  static final String TRUNCATE = "cut";

  /** A server's log has come this far. Details, for MySQL: the server id and the GTID. */
  public static final String REACHED = "reached";

  /** A server's binlog is compressed from here on. */
  static final String COMPRESSED = "compressed";

  public StateEntry(String kind, String subject, Version version, Event cause) {
    this(kind, subject, version, cause.emitted(), List.of());
  }

  public String toJson() {
    return Json.write(
        Map.of(
            "kind", kind,
            "subject", subject,
            "version", version.toString(),
            "emitted", emitted,
            "details", details));
  }

  public static StateEntry parse(String json) {
    Map<String, @Nullable Object> members = Json.object(json);

    return new StateEntry(
        Scalars.as(String.class, members.get("kind")),
        Scalars.as(String.class, members.get("subject")),
        Version.of(new BigInteger(Scalars.as(String.class, members.get("version")))),
        Scalars.integer(members.get("emitted")),
        Scalars.texts(members.get("details")));
  }
}
