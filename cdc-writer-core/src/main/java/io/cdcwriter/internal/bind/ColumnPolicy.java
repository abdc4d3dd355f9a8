package io.cdcwriter.internal.bind;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableOptions.OnMissing;
import io.cdcwriter.internal.bind.ColumnAction.Add;
import io.cdcwriter.internal.bind.ColumnAction.Exclude;
import io.cdcwriter.internal.bind.ColumnAction.Halt;
import io.cdcwriter.internal.bind.ColumnAction.Ignore;
import io.cdcwriter.internal.bind.ColumnAction.MakeWritable;
import io.cdcwriter.internal.bind.ColumnAction.Refuse;
import io.cdcwriter.internal.bind.ColumnAction.SkipNull;
import io.cdcwriter.internal.bind.ColumnAction.Spread;
import io.cdcwriter.internal.bind.ColumnAction.Widen;
import io.cdcwriter.internal.bind.ColumnAction.Write;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides what happens to a field, by the kind of its column. A pure function.
 *
 * @param fixed the key and engine columns, whose types the server will not change
 * @param known the names of the table's columns and of the source's fields
 */
record ColumnPolicy(
    TableName table,
    FieldColumns fields,
    Set<String> fixed,
    Set<String> known,
    TableConfig config,
    ServerTypes types) {

  /**
   * What is known of a field.
   *
   * @param valueClass the class of a value that is not null, if there is one
   * @param declared what the source's schemas say of it, oldest first
   * @param outgrows whether a column that is narrower than declared has to be widened
   * @param isAnothers whether a column is not this field's, although its name may match
   */
  record Sent(
      String name,
      @Nullable Class<?> valueClass,
      List<Field> declared,
      Predicate<Column> outgrows,
      Predicate<Column> isAnothers) {}

  ColumnAction decide(Sent field) {
    List<Column> matches =
        candidates(field).stream()
            .map(fields.columns()::get)
            .filter(field.isAnothers().negate())
            .filter(column -> !yieldsToStructure(field, column))
            .toList();
    if (matches.size() == 1
        ? config.excludes(field.name(), fields.nameOf(matches.get(0)), fields.names())
        : config.excludes(field.name(), known)) {
      return new Exclude(true);
    }
    if (matches.size() > 1) {
      return ambiguous(field, matches.stream().map(Column::name).toList());
    }
    return matches.isEmpty() ? withoutColumn(field) : withColumn(field, matches.get(0));
  }

  /**
   * Lombok and Kotlin give the field {@code isActive} the getter of the property {@code active}, so
   * its column may have either name. It never becomes a key or a delete flag by the second.
   */
  private List<String> candidates(Sent field) {
    List<String> matches = fields.match(field.name());
    boolean isJavaFlag =
        matches.isEmpty()
            && field.name().matches("is\\p{Lu}.*")
            && !field.declared().isEmpty()
            && field.declared().stream()
                .allMatch(shape -> shape.inferred() && shape.type().contains("Bool"));
    return isJavaFlag
        ? fields.match(field.name().substring(2)).stream().filter(c -> !fixed.contains(c)).toList()
        : matches;
  }

  private boolean yieldsToStructure(Sent field, Column column) {
    return Names.areRespelled(field.name(), fields.nameOf(column))
        && structures(field).keySet().stream().anyMatch(field.name()::equalsIgnoreCase);
  }

  private static Refuse ambiguous(Sent field, List<String> columns) {
    return new Refuse(
        "field %s could mean any of the columns %s"
            .formatted(Sql.name(field.name()), Sql.names(columns)));
  }

  private ColumnAction withColumn(Sent field, Column column) {
    return switch (column.kind()) {
      case ORDINARY, DEFAULT, EPHEMERAL -> write(field, column);
      case ALIAS -> new Ignore(column);
      case MATERIALIZED -> materialized(field, column);
      case UNKNOWN -> halt(column, "is of a kind that is not understood");
    };
  }

  private ColumnAction materialized(Sent field, Column column) {
    return switch (config.whenMaterialized(fields.nameOf(column), fields.names())) {
      case MAKE_WRITABLE ->
          column.type().supported() ? new MakeWritable(column) : write(field, column);
      case WRITE_ANYWAY -> write(field, column);
      case EXCLUDE -> new Exclude(true);
      case STOP -> halt(column, "is MATERIALIZED, so the source's value would be lost");
    };
  }

  private ColumnAction write(Sent field, Column column) {
    if (!column.type().supported()) {
      return halt(column, "has the type " + column.type().describe() + ", which cannot be written");
    }
    ColumnType wide = column.type();
    Column flag = null;
    for (Field declared : field.declared()) {
      if (!declared.inferred()) {
        wide = wide.widenedFor(declaredFor(column, declared)).orElse(wide);
        if (declaredType(declared).acceptsNull()
            && wide.isComposite()
            && !fields.takesNull(column.name())) {
          // No stored row is NULL.
          flag = fields.newFlag(column.name()).withDefault("true");
        }
      }
    }
    boolean sameType = wide.equals(column.type());
    if ((sameType && flag == null)
        || fixed.contains(column.name())
        || !field.outgrows().test(column)) {
      return new Write(column);
    }
    if (!sameType && !types.widensExactly(column.type())) {
      return halt(
          column,
          "needs the type %s, to which ClickHouse %s may convert it wrongly"
              .formatted(wide, types.version()));
    }
    if (config.mayWiden(fields.nameOf(column), fields.names())) {
      return new Widen(column, wide, flag);
    }
    return new Halt(
        "the source has outgrown column %s, and widening is switched off. Run: ALTER TABLE %s MODIFY COLUMN %s %s%s"
            .formatted(
                Sql.name(column.name()),
                table.sql(),
                Sql.name(column.name()),
                wide.text(),
                flag == null ? "" : ", ADD COLUMN " + flag.definition()));
  }

  private ColumnAction withoutColumn(Sent field) {
    Map<String, List<Column>> structures = structures(field);
    List<String> nested = Names.match(field.name(), structures.keySet());
    if (nested.size() > 1) {
      return ambiguous(field, nested);
    }
    if (nested.size() == 1) {
      return config.excludes(field.name(), nested.get(0), fields.names())
          ? new Exclude(true)
          : new Spread(nested.get(0), Objects.requireNonNull(structures.get(nested.get(0))));
    }
    OnMissing choice = config.whenMissing(field.name(), known);
    if (choice == OnMissing.EXCLUDE) {
      return new Exclude(false);
    }
    boolean declared = !field.declared().isEmpty();
    Class<?> valueClass = field.valueClass();
    if (valueClass == null && (!declared || choice == OnMissing.STOP)) {
      return new SkipNull();
    }
    Optional<String> lookalike = respelled(field);
    if (lookalike.isPresent()) {
      return new Halt(
          "the source sends the field %s, and the column is spelt %s. Rename one of them, or exclude the field."
              .formatted(Sql.name(field.name()), Sql.name(lookalike.get())));
    }
    Optional<Field> shape =
        declared
            ? Optional.of(field.declared().get(field.declared().size() - 1))
            : Optional.ofNullable(valueClass)
                .flatMap(type -> Field.forJavaType(field.name(), type));
    boolean mayAdd = declared ? choice != OnMissing.STOP : choice == OnMissing.ADD;
    boolean full = !declared && fields.columns().size() >= config.columnLimit();
    Optional<Add> add = shape.map(each -> add(each));
    if (mayAdd && !full && add.isPresent()) {
      ColumnType type = add.get().wanted().type();
      return type.supported()
          ? add.get()
          : new Halt(
              "the source declares the field %s as %s, which cannot be written. Declare another type, or exclude the field."
                  .formatted(Sql.name(field.name()), type.describe()));
    }
    MissingColumn missing =
        new MissingColumn(
            field.name(),
            add.map(each -> each.columns().stream().map(Column::definition).toList())
                .orElse(List.of(Sql.name(field.name()) + " <type>")),
            !declared && add.isPresent(),
            mayAdd && full
                ? ", and the limit of " + config.columnLimit() + " columns is reached"
                : "");
    return new Halt(MissingColumn.report(table, List.of(missing)), missing);
  }

  /** Older rows have no value in a new column, so without a default it has to take NULL. */
  private Add add(Field field) {
    ColumnType declared = declaredType(field);
    Object older = field.constantDefault();
    boolean hasDefault =
        older != null && !older.equals(Field.NULL) && holds(types.column(declared), older);
    if (!hasDefault) {
      declared = declared.orNull();
    }
    Column column = fields.newColumn(field.name(), types.column(declared));
    Column flag =
        declared.acceptsNull() && column.type().isComposite()
            ? fields.with(column).newFlag(column.name())
            : null;
    return new Add(
        column,
        flag != null && hasDefault ? flag.withDefault("true") : flag,
        hasDefault || Field.NULL.equals(older) ? older : null);
  }

  private boolean holds(ColumnType type, Object value) {
    try {
      ValueRules rules = ValueRules.strict(ZoneOffset.UTC, types.version());
      ColumnEncoder.create(type, rules, 1).append(value);
      return true;
    } catch (BadValueException | IllegalArgumentException unfitOrUnsupported) {
      return false;
    }
  }

  /** Returns the declared type without the NULL that a flag beside this column would mark. */
  static ColumnType declaredFor(Column column, Field field) {
    ColumnType type = declaredType(field);
    return column.type().bare().isComposite() ? type.withoutVariant() : type;
  }

  static ColumnType declaredType(Field field) {
    try {
      return ColumnType.parse(field.type());
    } catch (IllegalArgumentException e) {
      throw new CdcException(
          "the type that is declared for the field " + Sql.name(field.name()) + " is malformed", e);
    }
  }

  /** {@code paidat} does not match {@code paid_at}, but a second column might split its values. */
  private Optional<String> respelled(Sent field) {
    String letters = field.name().replace("_", "");
    return fields.columns().values().stream()
        .filter(column -> field.declared().stream().allMatch(Field::inferred))
        .filter(column -> fields.nameOf(column).replace("_", "").equalsIgnoreCase(letters))
        .filter(field.isAnothers().negate())
        .map(Column::name)
        .findFirst();
  }

  /** Returns the columns of each Nested structure whose name the field's matches. */
  private Map<String, List<Column>> structures(Sent field) {
    Map<String, List<Column>> structures = new LinkedHashMap<>();
    for (Column column : fields.columns().values()) {
      if (column.isWritable() && column.type().text().startsWith("Array(")) {
        NestedMember.structure(fields.nameOf(column), field.name())
            .filter(name -> !field.isAnothers().test(column))
            .ifPresent(
                name -> structures.computeIfAbsent(name, n -> new ArrayList<>()).add(column));
      }
    }
    return structures;
  }

  private static Halt halt(Column column, String problem) {
    return new Halt(
        "the source sends column %s, which %s. Change the column, or exclude the field."
            .formatted(Sql.name(column.name()), problem));
  }
}
