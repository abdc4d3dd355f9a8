package io.cdcwriter.connect.internal.evolution;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.SourceState;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.ddl.DdlChange;
import io.cdcwriter.connect.internal.ddl.DdlParser;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.RowType;
import io.cdcwriter.connect.internal.position.VersionBits;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has one database's mirrors follow the changes of their source's schema. Not thread-safe. */
public final class Evolution {
  private static final Logger LOG = LoggerFactory.getLogger(Evolution.class);
  private static final String NEW_SHAPE = "shape";
  private static final String STOP = "stop";
  private static final String OUT_OF_ORDER =
      "its columns have changed, and Kafka has delivered rows from after that first";

  /** A layout holds for events of one shape from one version until just before another. */
  private record Cached(
      RowType type,
      Set<String> key,
      boolean snapshot,
      Version from,
      @Nullable Version until,
      Layout layout) {

    boolean holdsFor(Event event, Version version) {
      return type.equals(event.type())
          && snapshot == (event.op() == Event.Op.READ)
          && key.equals(event.key().keySet())
          && from.compareTo(version) <= 0
          && (until == null || version.compareTo(until) < 0);
    }
  }

  /**
   * What is known of the stream that an event came in.
   *
   * @param ordered false for a Kafka partition, since others may be ahead or behind
   * @param oneTable false if the event's table is one of several that share a mirror
   * @param replacesRows whether the event is of a snapshot that takes the place of all older rows
   */
  public record Context(Version version, boolean ordered, boolean oneTable, boolean replacesRows) {}

  /** A few for each table, as a snapshot's rows or a lagging partition's alternate with others. */
  private static final int CACHED_LAYOUTS = 8;

  private final SchemaLog log;
  private final Targets targets;
  private final StepRunner runner;
  private final Map<SourceTable, List<Cached>> layouts = new HashMap<>();
  private final Map<SourceTable, Refusal> refusals = new HashMap<>();
  private int layoutsAsOf;
  private @Nullable Integer foreignAtStart;

  private record Refusal(Version version, TableStoppedException stop) {}

  public Evolution(SourceState state, Targets targets) {
    this.targets = targets;
    log = new SchemaLog(state);
    runner = new StepRunner(log, targets);
  }

  /**
   * Returns where the event goes, after changing the mirror if the event has a new shape.
   *
   * @throws TableStoppedException the mirror cannot follow, and is unchanged
   */
  public Layout layout(Event event, Context context) {
    SourceTable table = event.table();
    Version version = context.version;
    for (Cached cached : layouts.getOrDefault(table, List.of())) {
      if (cached.holdsFor(event, version)) {
        return cached.layout;
      }
    }
    return unlessStopped(table, context, () -> find(event, context));
  }

  /** Returns which mirror a truncate belongs to. */
  public Layout layoutOfTruncate(SourceTable table, Context context) {
    return unlessStopped(
        table,
        context,
        () -> {
          if (!context.oneTable) {
            requireSnapshot(
                table, context.version, "one of the tables that share its mirror was truncated");
          }
          return new Layout(table, Map.of(), context.version, log);
        });
  }

  private Layout unlessStopped(SourceTable table, Context context, Supplier<Layout> work) {
    Version version = context.version;
    Refusal refusal = refusals.get(table);
    if (refusal != null && refusal.version.compareTo(version) < 0 && !context.replacesRows) {
      throw refusal.stop;
    }
    try {
      log.forgetShapes(table);
      refresh();
      noteDroppedDatabase(table, version);
      if (context.replacesRows) {
        stops(table)
            .filter(stop -> stop.version().compareTo(version) <= 0)
            .forEach(log::markAgreed);
      }
      takeSteps();
      runner.requireTaken(table, version);
      for (Step stop : openStops(table)) {
        if (stop.version().compareTo(version) < 0
            && VersionBits.epoch(stop.version()) == VersionBits.epoch(version)) {
          throw Stops.of(targets, table, stop.detail(0), !stop.detail(2).isEmpty());
        }
      }
      refusals.remove(table);
      return work.get();
    } catch (TableStoppedException stop) {
      layouts.remove(table);
      refusals.put(table, new Refusal(version, stop));
      throw stop;
    }
  }

  private Layout find(Event event, Context context) {
    SourceTable table = event.table();
    Version version = context.version;
    Shape shape = place(Shape.of(event, version), event, context);
    Layout layout = new Layout(event, shape, Past.of(table, shape.version(), log), log);
    List<Version> bounds =
        Stream.concat(
                log.steps(table).stream().map(Step::version),
                log.shapes(table).stream().map(Shape::version))
            .toList();
    List<Cached> cached = layouts.computeIfAbsent(table, unused -> new ArrayList<>());
    cached.add(
        0,
        new Cached(
            event.type(),
            Set.copyOf(event.key().keySet()),
            event.op() == Event.Op.READ,
            bounds.stream()
                .filter(bound -> bound.compareTo(version) <= 0)
                .max(Version::compareTo)
                .orElse(Version.of(0)),
            bounds.stream()
                .filter(bound -> bound.compareTo(version) > 0)
                .min(Version::compareTo)
                .orElse(null),
            layout));
    cached.subList(Math.min(cached.size(), CACHED_LAYOUTS), cached.size()).clear();
    return layout;
  }

  /** Returns the shape at the version from which it is known, and notes it if it is new. */
  private Shape place(Shape shape, Event event, Context context) {
    SourceTable table = event.table();
    Past past = Past.of(table, shape.version(), log);
    boolean snapshot = shape.origin() == Shape.Origin.SNAPSHOT;
    Predicate<Shape> matches =
        other -> other.isSameAs(shape, field -> snapshot && past.isGenerated(field));
    Optional<Shape> last = past.last();
    // The first streamed shape shows which columns are not generated.
    boolean tellsMore =
        !snapshot && last.filter(known -> known.origin() == Shape.Origin.SNAPSHOT).isPresent();
    if (!past.isAltered() && last.filter(matches).isPresent() && !tellsMore) {
      return shape;
    }
    List<Shape> all = log.shapes(table);
    if (!context.oneTable && all.stream().anyMatch(matches)) {
      return shape;
    }
    // A shape is noted where it is first seen, which may be after it began.
    List<Shape> later =
        all.stream().filter(other -> other.version().compareTo(shape.version()) > 0).toList();
    Optional<Shape> next =
        later.stream()
            .findFirst()
            .filter(other -> !hasStatementBetween(table, shape.version(), other.version()));
    Optional<Shape> known = (snapshot ? later.stream() : next.stream()).filter(matches).findFirst();
    if (known.isPresent() && last.filter(matches).isEmpty()) {
      return shape.at(known.get().version());
    }
    if (last.isEmpty() && all.isEmpty()) {
      mirrorShape(table, shape).ifPresent(columns -> log.add(table, columns));
    }
    follow(shape, event, context);
    log.add(table, shape);
    layouts.remove(table);
    if (next.isPresent() && !context.ordered && !matches.test(next.get())) {
      followLate(table, shape, next.get(), event);
    }
    return shape;
  }

  private boolean hasStatementBetween(SourceTable table, Version from, Version to) {
    return log.steps(table).stream()
        .anyMatch(step -> from.compareTo(step.version()) < 0 && step.version().compareTo(to) < 0);
  }

  /** Returns what the columns say of a mirror that was written before shapes were noted. */
  private Optional<Shape> mirrorShape(SourceTable table, Shape first) {
    Optional<String> mirror =
        targets
            .existing(table)
            .filter(unused -> log.steps(table).stream().noneMatch(Step::endsRows));
    Optional<TableEditor> editor = mirror.map(name -> targets.editor(name, null));
    Version before = justBefore(first.version());
    return editor
        .flatMap(TableEditor::describe)
        .filter(columns -> columns.createdByWriter() && !editor.get().hasChangesAfter(before))
        .map(
            description -> {
              Map<String, SourceType> fields = new LinkedHashMap<>();
              for (Field column : description.columns()) {
                fields.put(
                    column.name(),
                    SourceType.ofColumn(column.type(), first.fields().get(column.name())));
              }
              return new Shape(before, 0, Shape.Origin.MIRROR, targets.key(mirror.get()), fields);
            });
  }

  private void follow(Shape shape, Event event, Context context) {
    SourceTable table = event.table();
    Past past = Past.of(table, shape.version(), log);
    Shape before = past.last().orElse(null);
    if (before == null) {
      return;
    }
    ShapeChange change =
        new ShapeChange(
            past,
            before,
            shape,
            event.connector().equals(Event.POSTGRES),
            context.oneTable,
            targets.beginsEpoch(table, shape.version()));
    boolean agreed =
        context.replacesRows
            || past.isEmptied()
            || stopsAfter(table, before).anyMatch(log::isAgreed);
    Optional<String> doubt = change.doubt();
    boolean awaitsStatement =
        !context.ordered
            && context.oneTable
            && event.op() != Event.Op.READ
            && log.isSubscribed(table.server())
            && before.origin() != Shape.Origin.MIRROR
            && !past.isAltered()
            && !before.isSameAs(shape, field -> false);
    if (awaitsStatement) {
      doubt =
          Optional.of(
              "the table has other columns, and the schema change topic has not yet said why. That"
                  + " passes once the sink has read the statement");
    }
    if (doubt.isPresent() && !agreed) {
      String cause = doubt.get();
      String needsSnapshot = change.isOnlyNewKey() ? "" : "snapshot";
      log.add(
          shape.version(),
          STOP + " " + table + " " + cause,
          steps ->
              steps.add(Step.Kind.STOP, table, cause, before.version().toString(), needsSnapshot));
      throw Stops.of(targets, table, cause, !needsSnapshot.isEmpty());
    }
    if (!context.ordered
        && change.movesValues()
        && !agreed
        && hasRowsFrom(table, shape.version())) {
      requireSnapshot(table, shape.version(), OUT_OF_ORDER);
    }
    log.add(shape.version(), NEW_SHAPE + " " + table, steps -> change.plan(table, steps));
    takeSteps();
    runner.requireTaken(table, shape.version());
    if (!change.retyped().isEmpty()) {
      Layout today = new Layout(table, change.retyped(), shape.version(), log);
      targets
          .existing(today.table())
          .ifPresent(
              mirror ->
                  targets
                      .editor(mirror + today.suffix(), null)
                      .changeTypes(today.schema().fields()));
    }
  }

  /** Checks an old shape that has come after a newer one, and so has no rows in the mirror. */
  private void followLate(SourceTable table, Shape shape, Shape next, Event event) {
    ShapeChange change =
        new ShapeChange(
            Past.of(table, shape.version(), log),
            shape,
            next,
            event.connector().equals(Event.POSTGRES),
            true,
            false);
    if (change.doubt().isPresent() || change.movesValues()) {
      requireSnapshot(table, next.version(), OUT_OF_ORDER);
    }
  }

  private void requireSnapshot(SourceTable table, Version version, String cause) {
    log.add(version, STOP + " " + table, steps -> steps.add(Step.Kind.DROP, table, cause));
    takeSteps();
    runner.requireTaken(table, version);
  }

  private boolean hasRowsFrom(SourceTable table, Version version) {
    return targets
        .existing(table)
        .map(mirror -> targets.editor(mirror, null).hasChangesAfter(version))
        .orElse(false);
  }

  private static Version justBefore(Version version) {
    return Version.of(version.toBigInteger().subtract(BigInteger.ONE).max(BigInteger.ZERO));
  }

  private Stream<Step> stopsAfter(SourceTable table, Shape shape) {
    return log.steps(table).stream()
        .filter(step -> step.kind() == Step.Kind.STOP)
        .filter(step -> step.detail(1).equals(shape.version().toString()));
  }

  /** Returns the stops at a new shape that no shape, statement or person has ended. */
  private List<Step> openStops(SourceTable table) {
    List<Step> open = new ArrayList<>();
    for (Step step : log.steps(table)) {
      if (step.kind() == Step.Kind.STOP) {
        Past past = Past.of(table, step.version(), log);
        boolean ended =
            past.last().isEmpty()
                || stopsAfter(table, past.last().get()).noneMatch(step::equals)
                || stopsAfter(table, past.last().get()).anyMatch(log::isAgreed)
                || log.steps(table).stream()
                    .anyMatch(later -> later.endsRows() && Step.ORDER.compare(later, step) > 0);
        if (!ended) {
          open.add(step);
        }
      }
    }
    return open;
  }

  /** The statement could not name a table whose first event lagged behind it. */
  private void noteDroppedDatabase(SourceTable table, Version version) {
    for (Step drop :
        List.copyOf(log.steps(new SourceTable(table.server(), table.database(), "", "")))) {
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
  public void follow(Event event, Context context, Consumer<SourceTable> truncate) {
    Version version = context.version;
    boolean ordered = context.ordered;
    List<DdlChange> changes = parse(event);
    if (changes.isEmpty()) {
      return;
    }
    refresh();
    // Debezium sends one statement as several events, and the text may hold values.
    String cause = UUID.nameUUIDFromBytes(event.statement().getBytes(UTF_8)).toString();
    log.add(
        version,
        cause,
        steps ->
            changes.forEach(new Statements(event, version, ordered, log, targets, steps)::plan));
    takeSteps();
    for (DdlChange change : changes) {
      if (change instanceof DdlChange.Truncate cut) {
        truncate.accept(Statements.table(event, cut.table(), targets));
      }
    }
    for (Step step : log.pending()) {
      if (step.version().equals(version) && targets.existing(step.table()).isPresent()) {
        try {
          runner.requireTaken(step.table(), version);
        } catch (TableStoppedException stop) {
          if (ordered) {
            throw stop;
          }
          // The statement is stored, and other tables need those that follow it.
          LOG.error("{}", stop.getMessage());
          return;
        }
      }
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

  /** Notes that this server's schema events arrive, so that a row can wait for its statement. */
  public void subscribed(String server) {
    log.markSubscribed(server);
  }

  /** Agrees to whatever the mirror has stopped at, and returns whether there was any. */
  public boolean agree(String mirror) {
    refresh();
    List<Step> stops =
        log.tables().stream()
            .flatMap(this::stops)
            .filter(stop -> targets.isNameOf(stop.table(), mirror))
            .toList();
    stops.forEach(log::markAgreed);
    return !stops.isEmpty();
  }

  private Stream<Step> stops(SourceTable table) {
    return Stream.concat(
        openStops(table).stream(),
        log.pending().stream().filter(step -> step.needsConsent() && step.table().equals(table)));
  }

  /** Has the next event of each stopped table find out whether it can go on. */
  public void resume() {
    refusals.clear();
    if (!log.pending().isEmpty()) {
      refresh();
      takeSteps();
    }
  }

  /** Whether another writer has changed a mirror since this one began. */
  public boolean isOutdated() {
    if (foreignAtStart == null) {
      return false;
    }
    refresh();
    return log.foreignSteps() > foreignAtStart;
  }

  private void takeSteps() {
    runner.run();
    dropOutdatedLayouts();
  }

  private void refresh() {
    log.refresh();
    dropOutdatedLayouts();
    if (foreignAtStart == null) {
      foreignAtStart = log.foreignSteps();
    }
  }

  private void dropOutdatedLayouts() {
    if (log.size() != layoutsAsOf) {
      layouts.clear();
      layoutsAsOf = log.size();
    }
  }
}
