package io.cdcwriter.internal.bind;

import io.cdcwriter.TableOptions.OnMaterialized;
import io.cdcwriter.internal.bind.ColumnAction.Alter;
import io.cdcwriter.internal.bind.ColumnAction.Spread;
import io.cdcwriter.internal.bind.ColumnAction.Write;
import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A buffer's fields laid onto a table's columns, as they will be once the plan's ALTERs have run.
 */
public final class Binding {
  private final Plan plan;
  private final ChangeBuffer buffer;
  private final Map<String, Slot> byName = new LinkedHashMap<>();
  private final List<Slot> slots;
  private final @Nullable Slot version;
  private final @Nullable Slot deleted;
  private final Keys keys;

  public Binding(Plan plan, ChangeBuffer buffer) {
    this.plan = plan;
    this.buffer = buffer;
    Schema schema = plan.schema();
    Map<String, Column> columns = new LinkedHashMap<>(schema.columns());
    Map<String, Cells> after = new HashMap<>();
    plan.actions().forEach((field, action) -> place(field, action, columns, after));
    Map<String, Cells> before = new HashMap<>();
    for (FieldVector field : buffer.before().all()) {
      List<String> matches = Names.match(field.name(), columns.keySet());
      if (matches.size() == 1 && !plan.config().excludes(matches.get(0), columns.keySet())) {
        before.merge(matches.get(0), field, EitherSpelling::new);
      }
    }
    Function<Column, ValueRules> rules = plan.rules();
    for (Column column : columns.values()) {
      String name = column.name();
      if (column.isWritable()
          || after.containsKey(name)
          || isWrittenAnyway(column, columns.keySet())) {
        byName.put(
            name,
            new Slot(
                byName.size(), column, rules.apply(column), after.get(name), before.get(name)));
      }
    }
    slots = List.copyOf(byName.values());
    version = schema.versionColumn().map(column -> byName.get(column.name())).orElse(null);
    deleted = schema.deleteColumn().map(column -> byName.get(column.name())).orElse(null);
    keys = Keys.of(schema, plan.config(), byName);
  }

  private static void place(
      FieldVector field,
      ColumnAction action,
      Map<String, Column> columns,
      Map<String, Cells> cells) {
    if (action instanceof Write write) {
      cells.merge(write.column().name(), field, EitherSpelling::new);
    } else if (action instanceof Alter alter) {
      columns.put(alter.wanted().name(), alter.wanted());
      cells.merge(alter.wanted().name(), field, EitherSpelling::new);
    } else if (action instanceof Spread spread) {
      int prefix = field.name().length() + 1;
      Set<String> members =
          spread.columns().stream()
              .map(column -> column.name().substring(prefix))
              .collect(Collectors.toSet());
      for (Column column : spread.columns()) {
        Cells member = new NestedMember(field, column.name().substring(prefix), members);
        cells.merge(column.name(), member, EitherSpelling::new);
      }
    }
  }

  /** Such a column may hold the source's value, which a patch has to keep. A clock holds none. */
  private boolean isWrittenAnyway(Column column, Set<String> columns) {
    return column.kind() == Column.Kind.MATERIALIZED
        && plan.config().whenMaterialized(column.name(), columns) == OnMaterialized.WRITE_ANYWAY
        && !Expressions.callsUnstable(column.expression());
  }

  public Plan plan() {
    return plan;
  }

  public Schema schema() {
    return plan.schema();
  }

  public ChangeBuffer buffer() {
    return buffer;
  }

  public List<Slot> slots() {
    return slots;
  }

  public @Nullable Slot slot(String column) {
    return byName.get(column);
  }

  /** Returns the engine's version column, or null if there is none that can be written. */
  public @Nullable Slot version() {
    return version;
  }

  /** Returns the engine's delete column, or null if there is none that can be written. */
  public @Nullable Slot deleted() {
    return deleted;
  }

  public Keys keys() {
    return keys;
  }

  /** Whether a row's place depends on columns that the server hides along with a secret. */
  public boolean hasHiddenKey() {
    Definition table = schema().storage();
    if (!Expressions.hasSecret(table.createQuery())) {
      return false;
    }
    String keys = String.join(", ", table.sortingKey()) + ", " + table.partitionKey();
    return Expressions.hidesInputs(keys)
        || table.withInputs(table.columnsIn(keys)).stream()
            .filter(name -> Optional.ofNullable(slot(name)).map(Slot::after).isEmpty())
            .map(table.columns()::get)
            .anyMatch(column -> Expressions.hidesInputs(column.expression()));
  }
}
