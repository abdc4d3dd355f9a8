package io.cdcwriter.connect.internal.evolution;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceState;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.ddl.DdlChange;
import io.cdcwriter.connect.internal.ddl.DdlParser;
import io.cdcwriter.connect.internal.event.Event;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has one database's mirrors follow the changes of their source's schema. Not thread-safe. */
public final class Evolution {
  private static final Logger LOG = LoggerFactory.getLogger(Evolution.class);

  private record Refusal(Version version, TableStoppedException stop) {}

  private final SchemaLog log;
  private final Targets targets;
  private final Stops stops;
  private final StepRunner runner;
  private final Shapes shapes;
  private final LayoutCache layouts;

  /** No later event of such a table is taken until it is resumed, or it would leave a gap. */
  private final Map<SourceTable, Refusal> refusals = new HashMap<>();

  public Evolution(SourceState state, Targets targets) {
    this.targets = targets;
    log = new SchemaLog(state);
    stops = new Stops(log, targets);
    runner = new StepRunner(log, targets, stops);
    shapes = new Shapes(log, targets, runner, stops);
    layouts = new LayoutCache(log);
  }

  /**
   * Returns where the event goes, after changing the mirror if the event has a new shape.
   *
   * @param check throws for an event that is to be refused, and so must change no mirror
   * @throws TableStoppedException the mirror cannot follow
   */
  public Layout layout(Event event, EventContext context, Runnable check) {
    Layout cached = layouts.get(event, context.version());
    if (cached != null) {
      return cached;
    }
    return unlessStopped(
        event.table(),
        context,
        () -> {
          Layout layout;
          if (event.declared()) {
            check.run();
            Shape shape = shapes.place(event, context);
            layout = new Layout(event, shape, Past.of(event.table(), shape.version(), log), log);
          } else {
            layout = Layout.ofColumns(event.table(), List.of(), context.version(), log);
          }
          layouts.put(event, context.version(), layout);
          return layout;
        });
  }

  /** Returns which mirror a truncate belongs to. */
  public Layout layoutOfTruncate(SourceTable table, EventContext context) {
    Version version = context.version();
    return unlessStopped(
        table,
        context,
        () -> {
          if (!context.oneTable()) {
            stops.atRows(table, version, "one of the tables that share its mirror was truncated");
            runner.runFor(table, version);
          }
          return Layout.ofColumns(table, List.of(), version, log);
        });
  }

  private Layout unlessStopped(SourceTable table, EventContext context, Supplier<Layout> work) {
    Version version = context.version();
    Refusal refusal = refusals.get(table);
    if (refusal != null && refusal.version.compareTo(version) < 0 && !context.replacesRows()) {
      throw refusal.stop;
    }
    try {
      log.forgetShapes(table);
      log.refresh();
      noteDroppedDatabase(table, version);
      if (context.replacesRows()) {
        stops.of(table).stream()
            .filter(stop -> stop.version().compareTo(version) <= 0)
            .forEach(log::markAgreed);
      }
      runner.runFor(table, version);
      stops.requireNoneBefore(table, version);
      runner.rekeyIfEmpty(table, version);
      Layout layout = work.get();
      if (refusal != null && refusal.version.compareTo(version) <= 0) {
        refusals.remove(table);
      }
      return layout;
    } catch (TableStoppedException stop) {
      refusals.put(table, new Refusal(version, stop));
      layouts.forget(table);
      throw stop;
    }
  }

  /** The statement could not name a table whose first event lagged behind it. */
  private void noteDroppedDatabase(SourceTable table, Version version) {
    SourceTable database = new SourceTable(table.server(), table.database(), "", "");
    for (Step drop : List.copyOf(log.steps(database))) {
      if (version.compareTo(drop.version()) < 0
          && log.steps(table).stream().noneMatch(step -> step.version().equals(drop.version()))) {
        log.add(drop.version(), table.toString(), steps -> steps.add(Step.Kind.DROP, table));
      }
    }
  }

  /**
   * Follows a statement of MySQL or MariaDB.
   *
   * @param truncate takes each table that the statement has truncated
   * @throws TableStoppedException a mirror of an ordered stream cannot follow
   */
  public void follow(Event event, EventContext context, Consumer<SourceTable> truncate) {
    List<DdlChange> changes = parse(event);
    if (changes.isEmpty()) {
      return;
    }
    Version version = context.version();
    log.refresh();
    // Debezium sends one statement as several events, and the text may hold values.
    String cause = UUID.nameUUIDFromBytes(event.statement().getBytes(UTF_8)).toString();
    log.add(
        version,
        cause,
        steps -> changes.forEach(new Statements(event, context, log, targets, steps)::plan));
    runner.run();
    for (DdlChange change : changes) {
      if (change instanceof DdlChange.Truncate emptied) {
        truncate.accept(Statements.table(event, emptied.table(), targets));
      }
    }
    try {
      log.pending().stream()
          .filter(
              step -> step.version().equals(version) && targets.existing(step.table()).isPresent())
          .forEach(step -> runner.requireTaken(step.table(), version));
    } catch (TableStoppedException stop) {
      if (context.ordered()) {
        throw stop;
      }
      // The statement is stored, and other tables need those that follow it in this partition.
      LOG.error("{}", stop.getMessage());
    }
  }

  private static List<DdlChange> parse(Event event) {
    try {
      return DdlParser.parse(event.connector(), event.table().database(), event.statement());
    } catch (IllegalArgumentException e) {
      throw new RefusedEventException(
          "%s: a statement on a table cannot be read, so its mirror may not follow it: %s"
              .formatted(event.table(), e.getMessage()));
    }
  }

  /** Returns the name that a mirror had before it was retired, or else its own. */
  public static String withoutSuffix(String mirror) {
    return Step.isRetired(mirror) ? mirror.substring(0, mirror.lastIndexOf("_old_")) : mirror;
  }

  /** Notes that this server's schema events arrive, so that a row can wait for its statement. */
  public void subscribed(String server) {
    log.markSubscribed(server);
  }

  /** Agrees to whatever the mirror has stopped at, or throws if there is nothing. */
  public void agree(String mirror) {
    log.refresh();
    List<Step> all = log.tables().stream().flatMap(table -> stops.of(table).stream()).toList();
    List<Step> own = all.stream().filter(stop -> targets.isNameOf(stop.table(), mirror)).toList();
    if (own.isEmpty()) {
      throw new CdcException(
          ("In the database %s, no mirror named %s waits for a rebuild. If you have already agreed"
                  + " to one, resume its writer. The mirrors that wait are %s")
              .formatted(
                  targets.database(),
                  mirror,
                  all.stream()
                      .flatMap(stop -> targets.existing(stop.table()).stream())
                      .distinct()
                      .sorted()
                      .toList()));
    }
    own.forEach(log::markAgreed);
  }

  /** Has the next event of each stopped table find out whether it can go on. */
  public void resume() {
    refusals.clear();
    if (!log.pending().isEmpty()) {
      log.refresh();
      runner.retry();
    }
  }

  /** Whether another writer has changed a mirror since this one began. */
  public boolean isOutdated() {
    return log.hasForeignSteps();
  }
}
