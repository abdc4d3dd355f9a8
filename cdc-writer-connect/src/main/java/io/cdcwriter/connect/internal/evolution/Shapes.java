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
import java.util.stream.Stream;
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
    Predicate<Shape> matches =
        other -> other.isSameAs(shape, field -> shape.isOfSnapshot() && past.isGenerated(field));
    Optional<Shape> same = past.last().filter(matches);
    // The first streamed shape is noted in any case, as it shows which columns are not generated.
    boolean unchanged =
        !past.isAltered()
            && same.filter(last -> shape.isOfSnapshot() || !last.isOfSnapshot()).isPresent();
    if (unchanged || (!context.oneTable() && log.shapes(table).stream().anyMatch(matches))) {
      return shape;
    }
    Optional<Shape> known =
        same.isPresent()
            ? Optional.empty()
            : withKeyOfThen(table, shape, past, context)
                .or(() -> notedLater(table, shape, matches));
    if (known.isEmpty()) {
      note(event, shape, past, matches, context);
    }
    return known.orElse(shape);
  }

  /** PostgreSQL's connector gives a replay the key that the table has today. */
  private Optional<Shape> withKeyOfThen(
      SourceTable table, Shape shape, Past past, EventContext context) {
    return past.last()
        .filter(last -> context.ordered() && !shape.isOfSnapshot() && !past.isAltered())
        .filter(last -> last.isSameAs(shape.withKey(last.key()), field -> false))
        .filter(last -> isReplay(table, shape))
        .map(last -> shape.withKey(last.key()));
  }

  private boolean isReplay(SourceTable table, Shape shape) {
    return later(table, shape).findAny().isPresent()
        || targets
            .existing(table)
            .filter(mirror -> targets.compareHighest(mirror, shape.version()) >= 0)
            .isPresent();
  }

  /** A shape is noted where it is first seen, which may be after it began. */
  private Optional<Shape> notedLater(SourceTable table, Shape shape, Predicate<Shape> matches) {
    return (shape.isOfSnapshot() ? later(table, shape) : next(table, shape).stream())
        .filter(matches)
        .findFirst()
        .map(seen -> shape.at(seen.version()));
  }

  private void note(
      Event event, Shape shape, Past past, Predicate<Shape> matches, EventContext context) {
    SourceTable table = event.table();
    Optional<Shape> newer = next(table, shape).filter(matches.negate());
    if (past.last().isEmpty() && log.shapes(table).isEmpty()) {
      ofMirror(table, shape).ifPresent(columns -> log.add(table, columns));
    }
    follow(event, shape, context);
    if (!context.ordered() && newer.isPresent()) {
      followLate(event, shape, newer.get(), context);
    }
    log.add(table, shape);
  }

  private Stream<Shape> later(SourceTable table, Shape shape) {
    return log.shapes(table).stream()
        .filter(other -> other.version().compareTo(shape.version()) > 0);
  }

  /** Returns the shape after this one, unless a step lies between them. */
  private Optional<Shape> next(SourceTable table, Shape shape) {
    return later(table, shape).findFirst().filter(other -> isNext(table, shape, other));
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
    Version before =
        Version.of(first.version().toBigInteger().subtract(BigInteger.ONE).max(BigInteger.ZERO));
    return targets
        .editor(mirror)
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
            new Spellings(targets, table, past),
            before,
            shape,
            event.isPostgres(),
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
      today
          .mirror(targets)
          .map(targets::editor)
          .filter(may)
          .ifPresent(editor -> editor.changeTypes(today.schema().fields()));
    }
  }

  private boolean isEmpty(SourceTable table, Version version) {
    return Layout.ofColumns(table, List.of(), version, log)
        .mirror(targets)
        .filter(mirror -> targets.editor(mirror).isEmpty())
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
        new ShapeChange(
            new Spellings(targets, table, past),
            shape,
            newer,
            event.isPostgres(),
            context.oneTable(),
            false);
    if (change.doubt().isPresent() || change.movesValues()) {
      stops.atRows(table, newer.version(), OUT_OF_ORDER);
      runner.runFor(table, newer.version());
    }
  }
}
