package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds an event's shape among its table's, and has the mirror follow if it is new. */
final class Shapes {
  private static final Logger LOG = LoggerFactory.getLogger(Shapes.class);
  private static final String OUT_OF_ORDER =
      "its columns have changed, and Kafka has delivered rows from after that first";
  private static final String AWAITS_STATEMENT =
      "the table has other columns, and the schema change topic has not yet said why. The table"
          + " goes on by itself once the sink has read the statement, so do nothing unless that topic"
          + " no longer reaches it";

  private final SchemaLog log;
  private final Targets targets;
  private final StepRunner runner;
  private final Stops stops;

  Shapes(SchemaLog log, Targets targets, StepRunner runner, Stops stops) {
    this.log = log;
    this.targets = targets;
    this.runner = runner;
    this.stops = stops;
  }

  /** Returns the event's shape, at the version by which it is placed among the steps. */
  Shape place(Event event, EventContext context) {
    SourceTable table = event.table();
    Shape shape = Shape.of(event, context.version());
    Past past = Past.of(table, shape.version(), log);
    boolean snapshot = shape.origin() == Shape.Origin.SNAPSHOT;
    Predicate<Shape> matches =
        other -> other.isSameAs(shape, field -> snapshot && past.isGenerated(field));
    Optional<Shape> same = past.last().filter(matches);
    // The first streamed shape is noted in any case, as it shows which columns are not generated.
    if (!past.isAltered()
        && same.filter(last -> snapshot || last.origin() != Shape.Origin.SNAPSHOT).isPresent()) {
      return shape;
    }
    List<Shape> all = log.shapes(table);
    if (!context.oneTable() && all.stream().anyMatch(matches)) {
      return shape;
    }
    // A shape is noted where it is first seen, which may be after it began.
    List<Shape> later =
        all.stream().filter(other -> other.version().compareTo(shape.version()) > 0).toList();
    // PostgreSQL's connector gives a replay the key that the table has today.
    Optional<Shape> thenKeyed =
        past.last()
            .filter(last -> context.ordered() && !snapshot && !past.isAltered() && same.isEmpty())
            .filter(last -> last.isSameAs(shape.withKey(last.key()), field -> false))
            .filter(last -> !later.isEmpty() || isStored(table, shape.version()))
            .map(last -> shape.withKey(last.key()));
    if (thenKeyed.isPresent()) {
      return thenKeyed.get();
    }
    Optional<Shape> next = later.stream().findFirst().filter(other -> isNext(table, shape, other));
    Optional<Shape> seen = (snapshot ? later.stream() : next.stream()).filter(matches).findFirst();
    if (seen.isPresent() && same.isEmpty()) {
      return shape.at(seen.get().version());
    }
    if (past.last().isEmpty() && all.isEmpty()) {
      ofMirror(table, shape).ifPresent(columns -> log.add(table, columns));
    }
    follow(event, shape, context);
    if (!context.ordered()) {
      next.filter(matches.negate()).ifPresent(newer -> followLate(event, shape, newer, context));
    }
    log.add(table, shape);
    return shape;
  }

  private boolean isStored(SourceTable table, Version version) {
    return targets
        .highestVersion(table)
        .filter(highest -> highest.compareTo(version) >= 0)
        .isPresent();
  }

  private boolean isNext(SourceTable table, Shape shape, Shape later) {
    return log.steps(table).stream()
        .filter(step -> step.kind() != Step.Kind.STOP)
        .map(Step::version)
        .noneMatch(at -> shape.version().compareTo(at) < 0 && at.compareTo(later.version()) < 0);
  }

  /** Returns what the columns say of a mirror that was written before shapes were noted. */
  private Optional<Shape> ofMirror(SourceTable table, Shape first) {
    String mirror = targets.existing(table).orElse(null);
    if (mirror == null || log.steps(table).stream().anyMatch(Step::endsRows)) {
      return Optional.empty();
    }
    TableEditor editor = targets.editor(mirror, null);
    Version before =
        Version.of(first.version().toBigInteger().subtract(BigInteger.ONE).max(BigInteger.ZERO));
    return editor
        .describe()
        .filter(
            description -> description.createdByWriter() && !targets.hasChangesAfter(table, before))
        .map(
            description -> {
              Map<String, SourceType> fields = new LinkedHashMap<>();
              for (Field column : description.columns()) {
                SourceType now = first.fields().get(column.name());
                fields.put(column.name(), SourceType.ofColumn(column.type(), now));
              }
              return new Shape(before, 0, Shape.Origin.MIRROR, targets.key(mirror), fields);
            });
  }

  private void follow(Event event, Shape shape, EventContext context) {
    SourceTable table = event.table();
    Version version = shape.version();
    Past past = Past.of(table, version, log);
    Shape before = past.last().orElse(null);
    if (before == null) {
      return;
    }
    ShapeChange change =
        new ShapeChange(
            past,
            before,
            shape,
            isPostgres(event),
            context.oneTable(),
            targets.beginsEpoch(table, version));
    boolean oldRowsMatter =
        !context.replacesRows()
            && !past.isEmptied()
            && !log.isEmptiedAfter(table, version)
            && !stops.isAgreedAfter(table, before);
    if (oldRowsMatter) {
      if (awaitsStatement(event, past, before, shape, context)) {
        throw stops.atShape(table, before, version, AWAITS_STATEMENT, true);
      }
      Optional<String> doubt = change.doubt();
      if (doubt.isPresent() && !(context.ordered() && isEmpty(table, version))) {
        throw stops.atShape(table, before, version, doubt.get(), !change.isOnlyNewKey());
      }
      if (!context.ordered() && change.movesValues() && targets.hasChangesAfter(table, version)) {
        stops.atRows(table, version, OUT_OF_ORDER);
      }
    }
    log.add(version, table.toString(), steps -> change.plan(table, steps));
    runner.runFor(table, version);
    retype(table, version, change.retyped(), editor -> true);
    try {
      // A view may fail on NULL, and no value of the source is at stake.
      retype(
          table,
          version,
          change.dropped(),
          editor -> editor.describe().filter(mirror -> !mirror.hasViews()).isPresent());
    } catch (TableStoppedException e) {
      LOG.info("The dropped columns of {} will hold their defaults: {}", table, e.getMessage());
    }
  }

  private void retype(
      SourceTable table,
      Version version,
      Map<String, SourceType> types,
      Predicate<TableEditor> may) {
    if (!types.isEmpty()) {
      Layout today = new Layout(table, types, version, log);
      targets
          .existing(today.table())
          .map(mirror -> targets.editor(mirror + today.suffix(), null))
          .filter(may)
          .ifPresent(editor -> editor.changeTypes(today.schema().fields()));
    }
  }

  private boolean isEmpty(SourceTable table, Version version) {
    Layout today = Layout.ofColumns(table, List.of(), version, log);
    return targets
        .existing(today.table())
        .filter(mirror -> targets.editor(mirror + today.suffix(), null).isEmpty())
        .isPresent();
  }

  /** Under Kafka, a row may overtake the statement that says what its new shape means. */
  private boolean awaitsStatement(
      Event event, Past past, Shape before, Shape shape, EventContext context) {
    return !context.ordered()
        && context.oneTable()
        && event.op() != Event.Op.READ
        && log.isSubscribed(event.table().server())
        && before.origin() != Shape.Origin.MIRROR
        && !past.isAltered()
        && !before.isSameAs(shape, field -> false);
  }

  /** Checks a shape that comes after a newer one, which the mirror has taken without a check. */
  private void followLate(Event event, Shape shape, Shape newer, EventContext context) {
    SourceTable table = event.table();
    Past past = Past.of(table, shape.version(), log);
    ShapeChange change =
        new ShapeChange(past, shape, newer, isPostgres(event), context.oneTable(), false);
    if (change.doubt().isPresent() || change.movesValues()) {
      stops.atRows(table, newer.version(), OUT_OF_ORDER);
      runner.runFor(table, newer.version());
    }
  }

  private static boolean isPostgres(Event event) {
    return event.connector().equals(Event.POSTGRES);
  }
}
