package io.cdcwriter.internal.bind;

import io.cdcwriter.Change.Operation;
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
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.schema.Schema;
import java.util.HashMap;
import java.util.HashSet;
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
  private final Set<Slot> unrepeatable = new HashSet<>();
  private final Keys keys;
  private final FieldColumns fields;

  public Binding(Plan plan, ChangeBuffer buffer) {
    this.plan = plan;
    this.buffer = buffer;
    Schema schema = plan.schema();
    fields = plan.columns();
    Map<String, Column> columns = fields.columns();
    Map<String, Cells> after = new HashMap<>();
    plan.actions().forEach((field, action) -> place(field, action, after));
    Map<String, Cells> before = new HashMap<>();
    SourceFields source = new SourceFields(schema, plan.declared(), buffer, buffer.before());
    for (FieldVector field : buffer.before().all()) {
      List<Column> matches =
          fields.match(field.name()).stream()
              .map(columns::get)
              .filter(column -> !source.isAnothers(fields, column, field))
              .toList();
      if (matches.size() == 1
          && !plan.config().excludes(field.name(), fields.nameOf(matches.get(0)), fields.names())) {
        before.merge(matches.get(0).name(), field, EitherSpelling::new);
      }
    }
    Function<Column, ValueRules> rules = plan.rules();
    addFlags(after, rules);
    addFlags(before, rules);
    if (!schema.isKeyed() && buffer.versioned() > 0) {
      fields.changeVersion().ifPresent(own -> after.put(own.name(), new ChangeVersions(buffer)));
    }
    for (Column column : columns.values()) {
      String name = column.name();
      boolean written = column.isWritable() || after.containsKey(name) || isWrittenAnyway(column);
      if (written || mustBeCopied(column)) {
        Slot slot =
            new Slot(byName.size(), column, rules.apply(column), after.get(name), before.get(name));
        byName.put(name, slot);
        if (!written) {
          unrepeatable.add(slot);
        }
      }
    }
    slots = List.copyOf(byName.values());
    version = schema.versionColumn().map(column -> byName.get(column.name())).orElse(null);
    deleted = schema.deleteColumn().map(column -> byName.get(column.name())).orElse(null);
    keys = Keys.of(schema, plan.config(), byName, unrepeatable, hasHiddenKey());
  }

  private void addFlags(Map<String, Cells> cells, Function<Column, ValueRules> rules) {
    for (Column column : fields.columns().values()) {
      Cells values = cells.get(column.name());
      Optional<Column> flag = fields.flagOf(column.name());
      if (values != null && flag.isPresent()) {
        cells.put(flag.get().name(), new NullFlag(values, column.type(), rules.apply(column)));
      }
    }
  }

  private void place(FieldVector field, ColumnAction action, Map<String, Cells> cells) {
    if (action instanceof Write write) {
      cells.merge(write.column().name(), field, EitherSpelling::new);
    } else if (action instanceof Alter alter) {
      cells.merge(alter.wanted().name(), field, EitherSpelling::new);
    } else if (action instanceof Spread spread) {
      int prefix = spread.structure().length() + 1;
      Set<String> members =
          spread.columns().stream()
              .map(column -> fields.nameOf(column).substring(prefix))
              .collect(Collectors.toSet());
      for (Column column : spread.columns()) {
        Cells member = new NestedMember(field, fields.nameOf(column).substring(prefix), members);
        cells.merge(column.name(), member, EitherSpelling::new);
      }
    }
  }

  /** Such a column may hold the source's value, which a patch has to keep. A clock holds none. */
  private boolean isWrittenAnyway(Column column) {
    return column.kind() == Column.Kind.MATERIALIZED
        && plan.config().whenMaterialized(fields.nameOf(column), fields.names())
            == OnMaterialized.WRITE_ANYWAY
        && !Expressions.callsUnstable(column.expression());
  }

  /**
   * A patch has to keep a MATERIALIZED value that would not come out the same again, and a
   * tombstone needs it to reach its row's partition.
   */
  private boolean mustBeCopied(Column column) {
    Schema schema = schema();
    Definition table = schema.storage();
    if (column.kind() != Column.Kind.MATERIALIZED || !schema.isKeyed()) {
      return false;
    }
    Optional<String> name = Optional.of(column.name());
    return (buffer.operations().contains(Operation.PATCH)
            || buffer.operations().contains(Operation.VACATE)
            || table.withInputs(table.columnsIn(table.partitionKey())).contains(column.name()))
        && column.type().supported()
        && !table.engine().versionColumn().equals(name)
        && !table.engine().deleteColumn().equals(name)
        && !table.withInputs(table.sortingColumns()).contains(column.name())
        && Unrepeatable.test(table, column);
  }

  /** Whether it is a MATERIALIZED column that is only ever written with its stored value. */
  public boolean isOnlyCopied(Slot slot) {
    return unrepeatable.contains(slot);
  }

  public Plan plan() {
    return plan;
  }

  public Schema schema() {
    return plan.schema();
  }

  public FieldColumns fields() {
    return fields;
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
