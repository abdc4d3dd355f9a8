package io.cdcwriter.connect;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableOptions;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.EventReader;
import io.cdcwriter.connect.internal.event.Placeholder;
import io.cdcwriter.connect.internal.mirror.EventStream;
import io.cdcwriter.connect.internal.mirror.MirrorSettings;
import io.cdcwriter.connect.internal.mirror.Mirrors;
import io.cdcwriter.connect.internal.position.Epochs;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Mirrors a Debezium stream into the tables of one ClickHouse database, which it creates and
 * extends. Give it the events in the order of the stream. Offsets, flushing and dead letters are
 * those of the {@link CdcWriter}. Thread-safe.
 *
 * <p>A write waits and throws as {@link TableWriter#write} does. It also throws {@link
 * RefusedEventException} for an event that cannot be read, and {@link CdcException} with a remedy
 * where the stream cannot safely go on, as after a MySQL failover. An event whose write threw may
 * be offered again, as the next one. After a {@link io.cdcwriter.TableStoppedException}, the events
 * of other tables may be written meanwhile.
 *
 * <p>A create, an update and a snapshot's row become upserts, whose unchanged large values (TOAST)
 * come from the stored row. A delete uses only its key. Tombstones, heartbeats, transaction
 * markers, notifications and logical messages are passed over.
 *
 * <p>It needs Kafka's {@code connect-api} on the class path, which the embedded engine brings.
 */
public final class DebeziumWriter implements AutoCloseable {
  private final EventReader reader = new EventReader();
  private final EventStream stream = new EventStream("");
  private final Mirrors mirrors;

  private DebeziumWriter(Builder builder) {
    mirrors =
        new Mirrors(
            builder.cdc,
            builder.cdc.sourceState(builder.database),
            new MirrorSettings(
                builder.database,
                builder.tableNames,
                builder.tableOptions,
                builder.versions,
                builder.epochs,
                builder.placeholder,
                builder.sweep,
                builder.appendKeyless));
  }

  /** Starts a writer into this database, whose name is given without quotes. */
  public static Builder builder(CdcWriter cdc, String database) {
    return new Builder(cdc, database);
  }

  /** Writes a record of the embedded engine. Records that change no row are passed over. */
  public void write(SourceRecord record) {
    mirrors.write(reader.read(record), stream, offsetWithinLsn(record), null);
  }

  /** The connector counts the events that share an LSN, and may resume among them. */
  private static @Nullable Version offsetWithinLsn(SourceRecord record) {
    Map<String, ?> offset = Objects.requireNonNullElse(record.sourceOffset(), Map.of());
    return offset.get("lsn_proc") instanceof Long lsn
            && offset.get("lsn_events_processed") instanceof Long events
            && events > 1
        ? new Version(lsn, events)
        : null;
  }

  /**
   * Writes an event that is given as JSON. Events that change no row are passed over. Unlike a
   * {@link SourceRecord}, JSON does not say that a snapshot is a blocking one.
   */
  public void write(JsonEvent event) {
    mirrors.write(reader.read(event), stream, null, null);
  }

  /**
   * Writes the event with a {@linkplain Change#withOrigin note} that its dead letter hands back.
   */
  public void write(JsonEvent event, Object origin) {
    mirrors.write(reader.read(event), stream, null, origin);
  }

  /**
   * {@linkplain TableWriter#resume() Resumes} the mirrors that have stopped, and no other table of
   * the {@link CdcWriter}. Then go on with the event whose write threw, if there was one.
   *
   * @throws io.cdcwriter.TableStoppedException a mirror cannot go on; the others were resumed
   */
  public void resume() {
    mirrors.resume();
  }

  /**
   * Lets a mirror go on that has stopped at a change of its source which no event describes, such
   * as a new key or a cast with {@code USING}. It takes effect when the mirror is {@linkplain
   * #resume() resumed}, by this writer or any other. The mirror then gets the source's new key and
   * columns and keeps all values that are still certain. The rest stay under another name, and come
   * back with a new snapshot of the table, if the stop's message asks for one.
   *
   * @param mirror its name, without database or quotes
   * @throws CdcException the mirror has not stopped at such a change
   */
  public void rebuild(String mirror) {
    mirrors.rebuild(mirror);
  }

  /**
   * Notes how far each source's log has come, by which the next run recognises a failover. It
   * neither flushes nor closes the {@link CdcWriter}, and must be called before that is closed.
   */
  @Override
  public void close() {
    mirrors.saveLogs();
  }

  /** The settings of a {@link DebeziumWriter}. */
  public static final class Builder {
    private final CdcWriter cdc;
    private final String database;
    private Function<SourceTable, @Nullable String> tableNames = SourceTable::table;
    private BiConsumer<String, TableOptions> tableOptions = (table, options) -> {};
    private @Nullable VersionFunction versions;
    private Epochs epochs = new Epochs(List.of());
    private Placeholder placeholder = new Placeholder(Placeholder.DEFAULT);
    private boolean sweep = true;
    private boolean appendKeyless;

    private Builder(CdcWriter cdc, String database) {
      this.cdc = Objects.requireNonNull(cdc, "cdc");
      this.database = Objects.requireNonNull(database, "database");
    }

    /**
     * Names each source table's mirror, without database or quotes; null leaves the table out. The
     * default is the source table's own name. If a table of another schema or database has taken
     * that name, the mirror gets its schema or database as a prefix.
     */
    public Builder tableNames(Function<SourceTable, @Nullable String> names) {
      tableNames = Objects.requireNonNull(names, "names");
      return this;
    }

    /** Sets the options of each table, given its name, as it is opened. */
    public Builder tableOptions(BiConsumer<String, TableOptions> options) {
      tableOptions = Objects.requireNonNull(options, "options");
      return this;
    }

    /**
     * Replaces the built-in order, and with it the sweep and the check for a failover. A mirror
     * that was written with a function must keep it.
     */
    public Builder versions(VersionFunction function) {
      versions = Objects.requireNonNull(function, "function");
      return this;
    }

    /**
     * Gives the times at which the connector began to read another log. Events that it emitted from
     * each time on rank above all before. The list must be kept for good.
     */
    public Builder epochs(List<Instant> starts) {
      epochs = new Epochs(starts);
      return this;
    }

    /** Gives the connector's {@code unavailable.value.placeholder}, if that was changed. */
    public Builder unavailableValue(String text) {
      if (text.isEmpty()) {
        throw new IllegalArgumentException("The placeholder cannot be empty");
      }
      placeholder = new Placeholder(text);
      return this;
    }

    /**
     * Whether rows that a repeated snapshot does not send again are deleted when it ends, as they
     * are by default. Turn it off if the connector's snapshot query leaves rows out.
     */
    public Builder sweep(boolean sweep) {
      this.sweep = sweep;
      return this;
    }

    /**
     * Whether a source table without a key gets an append-only mirror. By default it is refused.
     */
    public Builder appendKeyless(boolean append) {
      appendKeyless = append;
      return this;
    }

    public DebeziumWriter build() {
      return new DebeziumWriter(this);
    }
  }
}
