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
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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
  private final List<Slot> inputs;
  private Computed expires;

  /** Asks only about the table's own TTL, should that of a view's target fail to compute. */
  private @Nullable Computed fallback;

  /** The present is tried first, so that the TTL still removes the tombstone in the end. */
  private final List<Instant> times =
      List.of(Instant.now().truncatedTo(ChronoUnit.SECONDS), DISTANT);

  TombstoneTimes(RowEncoder encoder, Server server) {
    binding = encoder.binding();
    Definition table = binding.schema().storage();
    List<List<String>> own = possible(table, Expiry.rules(table, SOON).stream());
    List<List<String>> targets =
        possible(
            table,
            Lineage.ofTargets(binding.schema().root(), column -> false).stream()
                .flatMap(TombstoneTimes::tracedRules)
                .filter(rule -> !table.columnsIn(rule.get(0)).isEmpty()));
    List<List<String>> rules = Stream.concat(own.stream(), targets.stream()).toList();
    Set<String> read =
        table.inputsOf(rules.stream().map(rule -> rule.get(0)).collect(Collectors.joining(", ")));
    inputs = binding.slots().stream().filter(slot -> read.contains(slot.name())).toList();
    // Beside plain columns a view's aggregate fails. Alone it would give one answer for all rows.
    String beside = targets.isEmpty() ? "" : ", ignore(" + Sql.names(read) + ")";
    expires = new Computed(encoder, server, anyOf(rules) + beside, List.of());
    fallback = targets.isEmpty() ? null : new Computed(encoder, server, anyOf(own), List.of());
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
    List<Slot> open = inputs.stream().filter(slot -> !tombstone.has(slot) && isFree(slot)).toList();
    if (open.isEmpty()) {
      return true;
    }
    boolean hasTimeType = inputs.stream().anyMatch(slot -> slot.column().type().isTime());
    for (TimeUnit unit : UNITS) {
      for (Instant time : times) {
        DerivedRow trial = new DerivedRow(binding.slots().size(), tombstone.kind(), this);
        trial.copy(tombstone, binding.slots());
        for (Slot slot : open) {
          if (!hasTimeType || slot.column().type().isTime()) {
            valueFor(slot.column().type(), time, unit).ifPresent(value -> trial.set(slot, value));
          }
        }
        if (expires.of(change, trial).filter(answer -> answer.number(0) != 0).isEmpty()) {
          tombstone.copy(trial, open);
          return true;
        }
      }
    }
    return inputs.stream().anyMatch(tombstone::has);
  }

  /** A column that is computed from others is left to follow them. */
  private boolean isFree(Slot slot) {
    return slot != binding.version()
        && slot != binding.deleted()
        && slot.column().isWritable()
        && binding.schema().storage().columnsIn(slot.column().expression()).isEmpty();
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
    try {
      return expires.fetch();
    } catch (ServerFault | RowEncoder.TooLarge e) {
      if (fallback == null || (e instanceof ServerFault fault && fault.mayPass())) {
        throw e;
      }
      expires = fallback;
      fallback = null;
      return true;
    }
  }
}
