package io.cdcwriter.connect;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceState;
import io.cdcwriter.TableOptions;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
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
 * RefusedEventException} for an event that cannot be read, and {@link io.cdcwriter.CdcException}
 * with a remedy where the stream cannot safely go on, as after a MySQL failover.
 */
public final class DebeziumWriter implements AutoCloseable {
  private final CdcWriter cdc;
  private final String database;
  private final Function<SourceTable, @Nullable String> tableNames;
  private final BiConsumer<String, TableOptions> tableOptions;
  private final @Nullable VersionFunction versions;
  private final Epochs epochs;
  private final boolean sweep;
  private final boolean appendKeyless;
  private final Changes changes;
  private final SourceState state;
  private final Ledger sourceFacts;

  private final EventReader reader = new EventReader();
  private final Lane stream = new Lane(false);
  private final Map<String, Mirror> mirrors = new HashMap<>();
  private final Map<String, SourceLog> logs = new HashMap<>();

  private DebeziumWriter(Builder builder) {
    cdc = builder.cdc;
    database = builder.database;
    tableNames = builder.tableNames;
    tableOptions = builder.tableOptions;
    versions = builder.versions;
    epochs = builder.epochs;
    sweep = builder.sweep;
    appendKeyless = builder.appendKeyless;
    changes = new Changes(builder.placeholder);
    state = cdc.sourceState(database);
    sourceFacts = new Ledger(state, "debezium.sources");
  }

  /** Starts a writer into this database, whose name is given without quotes. */
  public static Builder builder(CdcWriter cdc, String database) {
    return new Builder(cdc, database);
  }

  /** Writes a record of the embedded engine. Records that change no row are passed over. */
  public void write(SourceRecord record) {
    write(reader.read(record), stream, null);
  }

  /** Writes an event that is given as JSON. Events that change no row are passed over. */
  public void write(JsonEvent event) {
    write(reader.read(event), stream, null);
  }

  /**
   * Writes the event with a {@linkplain Change#withOrigin note} that its dead letter hands back.
   */
  public void write(JsonEvent event, Object origin) {
    write(reader.read(event), stream, origin);
  }

  synchronized void write(@Nullable Event event, Lane lane, @Nullable Object origin) {
    if (event == null) {
      return;
    }
    String name = event.op() == Event.Op.SCHEMA ? null : tableNames.apply(event.table());
    if (name != null) {
      write(event, mirror(name), lane, origin);
    }
    if (versions == null && Sweeper.follows(event)) {
      new Sweeper(log(event).snapshotLog(), this::mirror, sweep)
          .follow(event, name, epochs.of(event), lane);
    }
  }

  private void write(Event event, Mirror mirror, Lane lane, @Nullable Object origin) {
    SourceLog log = log(event);
    Place place = place(event, lane, mirror, log);
    log.follow(event, place);
    if (event.op() == Event.Op.TRUNCATE) {
      mirror.truncate(event, place);
    } else {
      Change change = changes.of(event, place.version(), lane);
      mirror.write(event, place, origin == null ? change : change.withOrigin(origin));
    }
    lane.passed(event, place.version());
  }

  private SourceLog log(Event event) {
    return logs.computeIfAbsent(
        event.table().server(), server -> new SourceLog(server, sourceFacts));
  }

  private Place place(Event event, Lane lane, Mirror mirror, SourceLog log) {
    int epoch = epochs.of(event);
    if (versions != null) {
      Version position = versions.version(Collections.unmodifiableMap(event.source()));
      if (position == null) {
        throw new RefusedEventException(event.table() + ": the version function found no position");
      }
      Version version = Layout.custom(epoch, position);
      return new Place(version, version, false, List.of());
    }
    return switch (event.connector()) {
      case Event.POSTGRES -> PostgresOrder.place(event, epoch, lane, mirror.history());
      case Event.MYSQL -> MysqlOrder.place(event, epoch, lane, log);
      default ->
          throw new RefusedEventException(
              "%s: the order of the connector \"%s\" is not known. Give a VersionFunction"
                  .formatted(event.table(), event.connector()));
    };
  }

  private Mirror mirror(String name) {
    return mirrors.computeIfAbsent(
        name,
        table ->
            new Mirror(new TableHistory(table, state), (key, schema) -> open(table, key, schema)));
  }

  private TableWriter open(String table, List<String> key, @Nullable SourceSchema schema) {
    return cdc.table(
        Names.table(database, table),
        options -> {
          if (!key.isEmpty()) {
            options.key(key.toArray(String[]::new));
          }
          if (schema != null && key.isEmpty() && appendKeyless) {
            options.createAppendOnlyIfMissing(schema);
          } else if (schema != null) {
            options.createIfMissing(schema);
          }
          tableOptions.accept(table, options);
        });
  }

  /**
   * Notes how far each source's log has come, by which the next run recognises a failover. It
   * neither flushes nor closes the {@link CdcWriter}, and must be called before that is closed.
   */
  @Override
  public void close() {
    saveLogs();
  }

  /** Stores what is known of each log. The next event reads it again, with other tasks' notes. */
  synchronized void saveLogs() {
    logs.values().forEach(SourceLog::save);
    logs.clear();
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
     * default is the source table's own name. Two source tables cannot share a name.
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

    /** Replaces the built-in order, and with it the sweep and the check for a failover. */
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
