package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Lineage;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gives the tombstone of a row that the table lacks the times that a TTL reads, its own or that of
 * a view's target. With zero in their place it would expire at once, and the deleted row would show
 * if it arrived late.
 */
final class TombstoneTimes {
  /** Leaves a TTL decades to add before a DateTime wraps. */
  private static final Instant DISTANT = Instant.parse("2070-01-01T00:00:00Z");

  private static final String SOON = "now() + INTERVAL 1 DAY";

  /** What a number may count since 1970. */
  private static final List<TimeUnit> UNITS =
      List.of(TimeUnit.SECONDS, TimeUnit.MILLISECONDS, TimeUnit.MICROSECONDS, TimeUnit.NANOSECONDS);

  private final Binding binding;
  private final Rules own;

  /** All that the times of its own rules are computed from. */
  private final List<Slot> inputs;

  /** Is tried first, but a delete is never refused for a target's sake. */
  private Rules withTargets;

  /**
   * Some rules of TTLs.
   *
   * @param times the columns that hold their times
   * @param met tells whether any of them removes a row soon
   */
  private record Rules(List<Slot> times, Computed met) {}

  /** The present is tried first, so that the TTL still removes the tombstone in the end. */
  private final List<Instant> times =
      List.of(Instant.now().truncatedTo(ChronoUnit.SECONDS), DISTANT);

  TombstoneTimes(RowEncoder encoder, Server server) {
    binding = encoder.binding();
    Definition table = binding.schema().storage();
    List<List<String>> ofTable = possible(table, Expiry.rules(table, SOON).stream());
    List<List<String>> ofTargets =
        possible(
            table,
            Lineage.ofTargets(binding.schema().root(), column -> false).stream()
                .flatMap(TombstoneTimes::tracedRules)
                .filter(rule -> !table.columnsIn(rule.get(0)).isEmpty()));
    inputs = ofTable.stream().flatMap(this::inputsOf).toList();
    own = new Rules(timesIn(ofTable), new Computed(encoder, server, anyOf(ofTable), List.of()));
    withTargets = own;
    if (!ofTargets.isEmpty()) {
      List<List<String>> all = Stream.concat(ofTable.stream(), ofTargets.stream()).toList();
      // Beside plain columns a view's aggregate fails. Alone it would give one answer for all rows.
      String sql =
          "%s, ignore(%s)"
              .formatted(anyOf(all), Sql.names(table.inputsOf(ofTargets.get(0).get(0))));
      withTargets = new Rules(timesIn(all), new Computed(encoder, server, sql, List.of()));
    }
  }

  /** Beside a time, a number is a span. A column that is computed is left to follow its inputs. */
  private List<Slot> timesIn(List<List<String>> rules) {
    Definition table = binding.schema().storage();
    Set<Slot> times = new LinkedHashSet<>();
    for (List<String> rule : rules) {
      List<Slot> roots =
          inputsOf(rule)
              .filter(slot -> table.columnsIn(slot.column().expression()).isEmpty())
              .toList();
      List<Slot> typed = roots.stream().filter(slot -> slot.column().type().isTime()).toList();
      times.addAll(typed.isEmpty() ? roots : typed);
    }
    return List.copyOf(times);
  }

  private Stream<Slot> inputsOf(List<String> rule) {
    return binding.schema().storage().inputsOf(rule.get(0)).stream()
        .flatMap(name -> Stream.ofNullable(binding.slot(name)));
  }

  private static List<List<String>> possible(Definition table, Stream<List<String>> rules) {
    return rules.filter(rule -> Computed.isPossible(table, String.join(", ", rule))).toList();
  }

  /** Returns the rules of a view's target, over the columns of the table that is written. */
  private static Stream<List<String>> tracedRules(Lineage.Fed fed) {
    Definition target = fed.target().definition();
    Function<String, Optional<String>> given =
        name ->
            Optional.ofNullable(target.columns().get(name))
                .map(column -> Sql.cast(fed.lineage().trace(Sql.name(name)), column.type().text()));
    return Expiry.rules(target, SOON).stream()
        .map(rule -> rule.stream().map(part -> Expressions.substitute(part, given)).toList())
        .filter(rule -> !rule.toString().contains("arrayJoin("));
  }

  private static String anyOf(List<List<String>> rules) {
    return rules.stream()
        .map(rule -> " OR ((" + String.join(") AND (", rule) + "))")
        .collect(Collectors.joining("", "toUInt8(ifNull(0", ", 0))"));
  }

  /**
   * Fills in what the tombstone lacks, once the answers are {@linkplain #fetch fetched}. Returns
   * false if it has no time of its own, and none keeps it.
   */
  boolean fill(int change, DerivedRow tombstone) {
    return fill(change, tombstone, withTargets)
        || fill(change, tombstone, own)
        || inputs.stream().anyMatch(tombstone::has);
  }

  /** Returns false if it lacks times and none keeps it. It is then left as it is. */
  private boolean fill(int change, DerivedRow tombstone, Rules rules) {
    List<Slot> open =
        rules.times.stream().filter(slot -> !tombstone.has(slot) && isFree(slot)).toList();
    if (open.isEmpty()) {
      return true;
    }
    for (TimeUnit unit : UNITS) {
      for (Instant time : times) {
        DerivedRow trial = new DerivedRow(binding.slots().size(), tombstone.kind(), this);
        trial.copy(tombstone, binding.slots());
        for (Slot slot : open) {
          valueFor(slot.column().type(), time, unit).ifPresent(value -> trial.set(slot, value));
        }
        if (rules.met.of(change, trial).filter(answer -> answer.number(0) != 0).isEmpty()) {
          tombstone.copy(trial, open);
          return true;
        }
      }
    }
    return false;
  }

  private boolean isFree(Slot slot) {
    return slot != binding.version() && slot != binding.deleted() && slot.column().isWritable();
  }

  private static Optional<Object> valueFor(ColumnType type, Instant time, TimeUnit unit) {
    LocalDate day = LocalDate.ofInstant(time, ZoneOffset.UTC);
    if (type.isTime()) {
      return Optional.of(type.base() instanceof StorageType.Date ? day : time);
    }
    if (type.isInteger()) {
      int bits = Math.min(63, type.bits() - (type.isSigned() ? 1 : 0));
      long count = unit.convert(time.getEpochSecond(), TimeUnit.SECONDS);
      return Optional.of(Math.min(count, -1L >>> (64 - bits)));
    }
    if (type.isFloat()) {
      return Optional.of((float) unit.convert(time.getEpochSecond(), TimeUnit.SECONDS));
    }
    return type.isText() ? Optional.of(day + " 00:00:00") : Optional.empty();
  }

  boolean fetch() {
    boolean lacking = own.met.fetch();
    try {
      return withTargets.met.fetch() || lacking;
    } catch (ServerFault | RowEncoder.TooLarge e) {
      if (e instanceof ServerFault fault && fault.mayPass()) {
        throw e;
      }
      // A target's TTL that cannot be computed gets its times unchecked.
      withTargets = new Rules(withTargets.times, own.met);
      return true;
    }
  }
}
