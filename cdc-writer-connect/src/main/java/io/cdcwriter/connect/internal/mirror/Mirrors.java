package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceState;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.evolution.EventContext;
import io.cdcwriter.connect.internal.evolution.Evolution;
import io.cdcwriter.connect.internal.evolution.Layout;
import io.cdcwriter.connect.internal.position.Orders;
import io.cdcwriter.connect.internal.position.SourceLog;
import io.cdcwriter.connect.internal.position.SourcePosition;
import io.cdcwriter.connect.internal.position.StateEntries;
import io.cdcwriter.connect.internal.position.StreamContext;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Routes the events of any number of ordered streams to one database's mirrors. Thread-safe. */
public final class Mirrors {
  private final MirrorSettings settings;
  private final Orders orders;
  private final Changes changes;
  private final MirrorNames names;
  private final Routes routes;
  private final Evolution evolution;
  private final StateEntries sourceEntries;
  private final Map<String, SourceLog> logs = new HashMap<>();

  public Mirrors(CdcWriter cdc, SourceState state, MirrorSettings settings) {
    this.settings = settings;
    orders = new Orders(settings.epochs(), settings.versions());
    changes = new Changes(settings.placeholder());
    names = new MirrorNames(cdc, state, settings);
    routes = new Routes(names, settings);
    evolution = new Evolution(state, names);
    sourceEntries = new StateEntries(state, "debezium.sources");
  }

  /**
   * Writes the event. If this throws, the same event may be offered again as the next.
   *
   * @param offset its place in the stream, if that is known
   */
  public synchronized void write(
      @Nullable Event sent, EventStream events, @Nullable Version offset, @Nullable Object origin) {
    if (sent == null) {
      return;
    }
    names.forgetUnclaimed();
    StreamContext stream = events.context();
    boolean ofSchema = sent.op() == Event.Op.SCHEMA || sent.op() == Event.Op.DDL;
    if (ofSchema && stream.isPartition()) {
      evolution.subscribed(sent.table().server());
    }
    if (sent.op() == Event.Op.DDL) {
      follow(sent, stream);
      return;
    }
    Event event = ofSchema ? sent : routes.apply(sent);
    String name = ofSchema ? null : names.name(event.table()).orElse(null);
    boolean again = stream.isUnfinished(event);
    if (name != null && !again) {
      write(event, event.table().equals(sent.table()), names.mirror(name), events, offset, origin);
    }
    if (settings.versions() == null && Sweeper.follows(event)) {
      // The writer has the change by now, so if this fails, a second offer must not repeat it.
      stream.setUnfinished(event);
      new Sweeper(log(event).snapshotLog(), names::mirror, settings.sweep())
          .follow(event, name, settings.epochs().of(event), stream, again);
    }
    stream.setUnfinished(null);
  }

  private void write(
      Event event,
      boolean oneTable,
      Mirror own,
      EventStream stream,
      @Nullable Version offset,
      @Nullable Object origin) {
    SourceLog log = log(event);
    SourcePosition place = orders.place(event, stream.context(), offset, own.history(), log);
    Version version = place.version();
    log.follow(event, place);
    // A version function need only rise for each key.
    if (settings.versions() == null && stream.goesBack(event, version)) {
      rewind();
    }
    EventContext context =
        new EventContext(
            version,
            !stream.context().isPartition(),
            oneTable,
            place.startupSnapshot() && settings.sweep());
    if (event.op() == Event.Op.TRUNCATE) {
      truncate(event, event.table(), context, place);
    } else {
      Layout layout = evolution.layout(event, context, () -> changes.row(event));
      Mirror mirror = mirror(layout).orElse(null);
      // Without a schema, the mirror's columns say what the event's values mean.
      Event typed =
          mirror == null || event.declared() ? layout.keyed(event) : mirror.columns().type(event);
      if (mirror != null && typed != null) {
        Change sent = changes.of(typed, version, stream.context());
        Change change = event.declared() ? layout.apply(sent) : sent;
        change = stream.withPosition(change, typed, version, offset);
        mirror.write(typed, layout, place, origin == null ? change : change.withOrigin(origin));
      }
    }
    stream.passed(event, version);
  }

  private void follow(Event statement, StreamContext stream) {
    SourceLog log = log(statement);
    // The events of one statement share a position, which would look like a compressed binlog.
    StreamContext alone = new StreamContext(stream.partition());
    SourcePosition place = orders.place(statement, alone, null, names.mirror("").history(), log);
    log.follow(statement, place);
    EventContext context = new EventContext(place.version(), !stream.isPartition(), true, false);
    evolution.follow(statement, context, table -> truncate(statement, table, context, place));
  }

  private void truncate(
      Event event, SourceTable table, EventContext context, SourcePosition place) {
    if (names.name(table).isPresent()) {
      Layout layout = evolution.layoutOfTruncate(table, context);
      mirror(layout).ifPresent(mirror -> mirror.truncate(event, layout.table(), place));
    }
  }

  private Optional<Mirror> mirror(Layout layout) {
    return names
        .name(layout.table())
        .map(name -> names.mirror(layout.suffix().isEmpty() ? name : name + layout.suffix()));
  }

  private SourceLog log(Event event) {
    return logs.computeIfAbsent(
        event.table().server(), server -> new SourceLog(server, sourceEntries));
  }

  /** Agrees to what the mirror has stopped at. */
  public synchronized void rebuild(String mirror) {
    evolution.agree(mirror);
  }

  /**
   * Whether another process has changed a mirror for its source since this one last looked. What
   * this one has taken since its last commit must then be written again, by new writers.
   */
  public synchronized boolean isOutdated() {
    return evolution.isOutdated();
  }

  /** Says that events which the mirrors have taken may come again. */
  public synchronized void rewind() {
    names.all().forEach(Mirror::rewind);
  }

  /** Resumes each stopped mirror. If some cannot go on, it throws for the first of them. */
  public synchronized void resume() {
    TableStoppedException first = null;
    for (Mirror mirror : names.all()) {
      try {
        mirror.resume();
      } catch (TableStoppedException e) {
        first = first == null ? e : first;
      }
    }
    names.forgetUnclaimed();
    evolution.resume();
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
