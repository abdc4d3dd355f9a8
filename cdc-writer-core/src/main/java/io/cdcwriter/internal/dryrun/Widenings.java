package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.bind.ColumnAction;
import io.cdcwriter.internal.bind.Plan;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Keeps the writer from widening a column where that would harm what depends on it. The column is
 * then written as it is, and each row that does not fit is bad. Thread-safe.
 */
public final class Widenings {
  /** CANNOT_CONVERT_TYPE for a projection's aggregate, ALTER_OF_COLUMN_IS_FORBIDDEN for its key. */
  private static final Set<Integer> BREAKS_PROJECTION = Set.of(70, 524);

  private final DryRun dryRun;
  private final Schema schema;
  private final Map<Column, Optional<String>> harms = new ConcurrentHashMap<>();

  Widenings(DryRun dryRun, Schema schema) {
    this.dryRun = dryRun;
    this.schema = schema;
  }

  /** Returns the plan without its harmful widenings, and refuses the rows that need one. */
  public Plan harmless(Plan plan, ChangeRange range) {
    if (plan.isReady()) {
      return plan;
    }
    Map<FieldVector, ColumnAction> actions = new LinkedHashMap<>(plan.actions());
    plan.actions()
        .forEach(
            (field, action) -> {
              if (action instanceof ColumnAction.Widen widen) {
                harms
                    .computeIfAbsent(widen.wanted(), wide -> harm(widen.column(), wide))
                    .ifPresent(
                        harm -> {
                          actions.put(field, new ColumnAction.Write(widen.column()));
                          refuseUnfit(plan, range, field, widen, harm);
                        });
              }
            });
    return new Plan(plan.schema(), plan.config(), actions, plan.declared());
  }

  /**
   * Returns whether a projection explains a refused ALTER, and then rules its widening out. Only
   * the server knows which ones a projection survives.
   */
  public boolean noteRefusal(List<ColumnAction.Alter> alters, ServerFault fault) {
    Definition table = schema.storage();
    Set<String> projected = table.columnsIn(String.join(", ", table.projections()));
    List<Column> blocked =
        alters.stream()
            .filter(alter -> alter instanceof ColumnAction.Widen)
            .map(ColumnAction.Alter::wanted)
            .filter(
                wide -> BREAKS_PROJECTION.contains(fault.code()) && projected.contains(wide.name()))
            .toList();
    blocked.forEach(
        wide -> harms.put(wide, Optional.of("is not possible while a projection reads it")));
    return !blocked.isEmpty();
  }

  private Optional<String> harm(Column narrow, Column wide) {
    return FutileWidening.refusal(schema, narrow, wide.type()).or(() -> harmInAnyWay(narrow, wide));
  }

  /** Whether the server would refuse the ALTER. */
  public boolean needsRebuild(Column narrow, Column wide) {
    return FutileWidening.refusal(schema, narrow, wide.type()).isPresent();
  }

  /**
   * Returns what speaks against the new type, even in a rebuilt table, as the end of a sentence.
   */
  public Optional<String> harmInAnyWay(Column narrow, Column wide) {
    if (schema.isKeyed()
        && schema.root().withShards().anyMatch(table -> isHashedInKey(table.definition(), wide))) {
      return Optional.of("would change the hash by which stored rows are placed");
    }
    Optional<String> futile = FutileWidening.reason(schema, narrow, wide.type());
    if (futile.isPresent()) {
      return futile;
    }
    if (schema.views().isEmpty() || dryRun.knownObstacle().isPresent()) {
      return Optional.empty();
    }
    return dryRun
        .obstacleWith(wide)
        .map(fault -> "would fail every insert in a view (" + fault.getMessage() + ")");
  }

  /** A hash reads a value's bytes, and those change with its type. */
  private static boolean isHashedInKey(Definition table, Column column) {
    List<String> keys = new ArrayList<>(table.sortingKey());
    keys.add(table.partitionKey());
    keys.add(table.engine().shardingKey());
    table.inputsOf(String.join(", ", keys)).stream()
        .map(table.columns()::get)
        .forEach(computed -> keys.add(computed.expression()));
    return keys.stream()
        .flatMap(key -> Fragment.of(key).calls().stream())
        .filter(call -> Expressions.isHash(call.function()))
        .flatMap(call -> call.arguments().stream())
        .anyMatch(argument -> table.inputsOf(argument.toString()).contains(column.name()));
  }

  private void refuseUnfit(
      Plan plan, ChangeRange range, FieldVector field, ColumnAction.Widen widen, String harm) {
    Column column = widen.column();
    ColumnEncoder trial =
        ColumnEncoder.create(column.type(), plan.rules().apply(column), range.size());
    range.refuseAll(
        change -> field.has(change) && !field.fits(change, trial),
        "column %s is too narrow as %s, and widening it to %s %s%s"
            .formatted(
                Sql.name(column.name()),
                column.type(),
                widen.type(),
                harm,
                column.type().rounds(widen.type())
                    ? "; to drop digits, name it in the table option round"
                    : ""));
  }
}
