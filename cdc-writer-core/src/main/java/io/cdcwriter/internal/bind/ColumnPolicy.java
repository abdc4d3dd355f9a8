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
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides what happens to a field, by the kind of its column. A pure function.
 *
 * @param fixed the key and engine columns, whose types the server will not change
 */
record ColumnPolicy(
    TableName table,
    Map<String, Column> columns,
    Set<String> fixed,
    TableConfig config,
    ServerTypes types) {

  /**
   * What is known of a field.
   *
   * @param valueClass the class of a value that is not null, if there is one
   * @param declared what the source's schemas say of it, oldest first
   * @param outgrows whether a column that is narrower than declared has to be widened
   */
  record Sent(
      String name,
      @Nullable Class<?> valueClass,
      List<Field> declared,
      Predicate<Column> outgrows) {}

  ColumnAction decide(Sent field) {
    List<String> matches = Names.match(field.name(), columns.keySet());
    if (config.excludes(matches.size() == 1 ? matches.get(0) : field.name(), columns.keySet())) {
      return new Exclude(true);
    }
    if (matches.size() > 1) {
      return new Refuse(
          "field %s could mean any of the columns %s"
              .formatted(Sql.name(field.name()), Sql.names(matches)));
    }
    Column column = matches.isEmpty() ? null : columns.get(matches.get(0));
    return column == null ? withoutColumn(field) : withColumn(field, column);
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
    return switch (config.whenMaterialized(column.name(), columns.keySet())) {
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
    for (Field declared : field.declared()) {
      if (!declared.inferred()) {
        wide = wide.widenedFor(declaredType(declared)).orElse(wide);
      }
    }
    if (wide.equals(column.type())
        || fixed.contains(column.name())
        || !field.outgrows().test(column)) {
      return new Write(column);
    }
    if (!types.widensExactly(column.type())) {
      return halt(
          column,
          "needs the type %s, to which ClickHouse %s may convert it wrongly"
              .formatted(wide, types.version()));
    }
    return config.mayWiden(column.name(), columns.keySet())
        ? new Widen(column, wide)
        : new Halt(
            "the source has outgrown column %s, and widening is switched off. Run: ALTER TABLE %s MODIFY COLUMN %s %s"
                .formatted(
                    Sql.name(column.name()), table.sql(), Sql.name(column.name()), wide.text()));
  }

  private ColumnAction withoutColumn(Sent field) {
    List<Column> nested = nested(field.name());
    if (!nested.isEmpty()) {
      return new Spread(nested);
    }
    OnMissing choice = config.whenMissing(field.name(), columns.keySet());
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
    boolean full = !declared && columns.size() >= config.columnLimit();
    Optional<ColumnType> type = shape.map(ColumnPolicy::declaredType).map(types::created);
    if (mayAdd && !full && type.isPresent()) {
      return type.get().supported()
          ? new Add(field.name(), type.get(), shape.orElseThrow().constantDefault())
          : new Halt(
              "the source declares the field %s as %s, which cannot be written. Declare another type, or exclude the field."
                  .formatted(Sql.name(field.name()), type.get().describe()));
    }
    return new Halt(
        "the source sends the field %s, which has no column%s. If it is no typo, exclude it or run: ALTER TABLE %s ADD COLUMN %s %s"
            .formatted(
                Sql.name(field.name()),
                mayAdd && full
                    ? ", and the limit of " + config.columnLimit() + " columns is reached"
                    : "",
                table.sql(),
                Sql.name(field.name()),
                type.map(added -> added.text() + comment(added)).orElse("<type>")));
  }

  /** Returns what follows a new column's type and default. */
  static String comment(ColumnType type) {
    return type.comment().map(comment -> " COMMENT " + Sql.text(comment)).orElse("");
  }

  static ColumnType declaredType(Field field) {
    try {
      return ColumnType.parse(field.type());
    } catch (IllegalArgumentException e) {
      throw new CdcException(
          "the type that is declared for the field " + Sql.name(field.name()) + " is malformed", e);
    }
  }

  /** Java spells {@code paid_at} as {@code paidAt}, and a second column would split its values. */
  private Optional<String> respelled(Sent field) {
    String letters = field.name().replace("_", "");
    return columns.keySet().stream()
        .filter(name -> field.declared().stream().allMatch(Field::inferred))
        .filter(name -> name.replace("_", "").equalsIgnoreCase(letters))
        .findFirst();
  }

  private List<Column> nested(String field) {
    String prefix = field + ".";
    return columns.values().stream()
        .filter(column -> column.name().regionMatches(true, 0, prefix, 0, prefix.length()))
        .filter(column -> column.isWritable() && column.type().text().startsWith("Array("))
        .toList();
  }

  private static Halt halt(Column column, String problem) {
    return new Halt(
        "the source sends column %s, which %s. Change the column, or exclude the field."
            .formatted(Sql.name(column.name()), problem));
  }
}
