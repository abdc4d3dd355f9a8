package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceState;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.Names;
import io.cdcwriter.connect.internal.event.RowType;
import io.cdcwriter.connect.internal.position.Orders;
import io.cdcwriter.connect.internal.position.SourceLog;
import io.cdcwriter.connect.internal.position.SourcePosition;
import io.cdcwriter.connect.internal.position.StateEntries;
import io.cdcwriter.connect.internal.position.StreamContext;
import io.cdcwriter.connect.internal.position.TableHistory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Routes the events of any number of ordered streams to one database's mirrors. Thread-safe. */
public final class Mirrors {
  private final CdcWriter cdc;
  private final MirrorSettings settings;
  private final Changes changes;
  private final SourceState state;
  private final StateEntries sourceEntries;
  private final Map<String, Mirror> mirrors = new HashMap<>();
  private final Map<String, SourceLog> logs = new HashMap<>();

  public Mirrors(CdcWriter cdc, SourceState state, MirrorSettings settings) {
    this.cdc = cdc;
    this.settings = settings;
    changes = new Changes(settings.placeholder());
    this.state = state;
    sourceEntries = new StateEntries(state, "debezium.sources");
  }

  /**
   * Writes the event. If this throws, the same event may be offered again as the next.
   *
   * @param offset its place in the stream, if that is known
   */
  public synchronized void write(
      @Nullable Event event,
      EventStream events,
      @Nullable Version offset,
      @Nullable Object origin) {
    if (event == null || event.op() == Event.Op.DDL) {
      return;
    }
    StreamContext stream = events.context();
    String name = event.op() == Event.Op.SCHEMA ? null : settings.tableNames().apply(event.table());
    boolean again = stream.isUnfinished(event);
    if (name != null && !again) {
      write(event, mirror(name), events, offset, origin);
    }
    if (settings.versions() == null && Sweeper.follows(event)) {
      // The writer has the change by now, so if this fails, a second offer must not repeat it.
      stream.setUnfinished(event);
      new Sweeper(log(event).snapshotLog(), this::mirror, settings.sweep())
          .follow(event, name, settings.epochs().of(event), stream, again);
    }
    stream.setUnfinished(null);
  }

  private void write(
      Event event,
      Mirror mirror,
      EventStream stream,
      @Nullable Version offset,
      @Nullable Object origin) {
    SourceLog log = log(event);
    SourcePosition place =
        new Orders(settings.epochs(), settings.versions())
            .place(event, stream.context(), offset, mirror.history(), log);
    if (!event.declared() && event.op() != Event.Op.TRUNCATE) {
      Optional<RowType> type = mirror.columns().typeOf(event);
      if (type.isEmpty()) {
        return;
      }
      event = event.withType(type.get());
    }
    log.follow(event, place);
    // A version function need only rise for each key.
    if (settings.versions() == null && stream.goesBack(event, place.version())) {
      rewind();
    }
    if (event.op() == Event.Op.TRUNCATE) {
      mirror.truncate(event, place);
    } else {
      Change change =
          stream.withPosition(
              changes.of(event, place.version(), stream.context()), event, place.version(), offset);
      mirror.write(event, place, origin == null ? change : change.withOrigin(origin));
    }
    stream.passed(event, place.version());
  }

  private SourceLog log(Event event) {
    return logs.computeIfAbsent(
        event.table().server(), server -> new SourceLog(server, sourceEntries));
  }

  private Mirror mirror(String name) {
    return mirrors.computeIfAbsent(
        name,
        table ->
            new Mirror(
                new TableHistory(table, state),
                (key, schema) -> open(table, key, schema),
                new MirrorColumns(cdc, Names.table(settings.database(), table))));
  }

  private TableWriter open(String table, List<String> key, @Nullable SourceSchema schema) {
    return cdc.table(
        Names.table(settings.database(), table),
        options -> {
          if (!key.isEmpty()) {
            options.key(key.toArray(String[]::new));
          }
          if (schema != null && key.isEmpty() && settings.appendKeyless()) {
            options.createAppendOnlyIfMissing(schema);
          } else if (schema != null) {
            options.createIfMissing(schema);
          }
          settings.tableOptions().accept(table, options);
        });
  }

  /**
   * Whether another process has changed a mirror for its source since this one last looked. What
   * this one has taken since its last commit must then be written again, by new writers.
   */
  public synchronized boolean isOutdated() {
    return false;
  }

  /** Says that events which the mirrors have taken may come again. */
  public synchronized void rewind() {
    mirrors.values().forEach(Mirror::rewind);
  }

  /** Resumes each stopped mirror. If some cannot go on, it throws for the first of them. */
  public synchronized void resume() {
    TableStoppedException first = null;
    for (Mirror mirror : mirrors.values()) {
      try {
        mirror.resume();
      } catch (TableStoppedException e) {
        first = first == null ? e : first;
      }
    }
    if (first != null) {
      throw first;
    }
  }

  /** Stores what is known of each log. The next event reads it again, with other tasks' notes. */
  public synchronized void saveLogs() {
    logs.values().forEach(SourceLog::save);
    logs.clear();
  }
}
