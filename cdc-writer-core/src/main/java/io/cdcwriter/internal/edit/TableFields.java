package io.cdcwriter.internal.edit;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The source's fields as a table holds them, and what it takes to change them. Pure. */
record TableFields(Schema schema, TableConfig config) {

  /** Returns the columns that hold a field, by the field's name. */
  Map<String, Column> all() {
    Map<String, Column> fields = new LinkedHashMap<>();
    for (Column column : schema.columns().values()) {
      if (column.kind() != Column.Kind.ALIAS
          && !schema.versionColumn().equals(Optional.of(column))
          && !schema.deleteColumn().equals(Optional.of(column))) {
        schema.fields().fieldOf(column.name()).ifPresent(field -> fields.put(field, column));
      }
    }
    return fields;
  }

  /**
   * Returns nothing for a field that is excluded. Nor is {@code fooBar} taken for {@code foo_bar}
   * here, since nothing shows whether the source has both.
   */
  Optional<Column> columnOf(String field) {
    return writtenTo(field)
        .filter(column -> !Names.areRespelled(field, schema.fields().nameOf(column)));
  }

  private Optional<Column> writtenTo(String field) {
    FieldColumns fields = schema.fields();
    List<String> matches = fields.match(field);
    if (matches.size() != 1
        || fields
            .fieldOf(matches.get(0))
            .filter(own -> !config.excludes(field, own, fields.names()))
            .isEmpty()) {
      return Optional.empty();
    }
    return Optional.ofNullable(schema.columns().get(matches.get(0)))
        .filter(column -> column.kind() != Column.Kind.ALIAS);
  }

  Optional<Column> flagOf(Column column) {
    return schema.fields().flagOf(column.name());
  }

  /** Returns the type that a source would declare for the column. */
  ColumnType typeOf(Column column) {
    return flagOf(column).isPresent() ? column.type().orNull() : column.type();
  }

  List<ColumnChange> rename(String from, String to) {
    FieldColumns fields = schema.fields();
    Column old = columnOf(from).orElse(null);
    if (old == null
        || fields.columns().keySet().stream()
            .anyMatch(name -> fields.fieldOf(name).equals(Optional.of(to)))) {
      return List.of();
    }
    Column renamed = fields.without(old.name()).newColumn(to, old.type());
    boolean mapped = !renamed.name().equals(to) || !fields.nameOf(old).equals(old.name());
    List<ColumnChange> changes = new ArrayList<>();
    changes.add(
        new ColumnChange(
            old, renamed.name(), old.type(), mapped ? renamed.comment() : old.comment()));
    if (!renamed.name().equals(old.name())) {
      String name = fields.newFlag(renamed.name()).name();
      flagOf(old)
          .ifPresent(
              flag -> changes.add(new ColumnChange(flag, name, flag.type(), flag.comment())));
    }
    return changes;
  }

  /** Leaves the NULL of an array, a map or a tuple to {@link #flagsFor}. */
  List<ColumnChange> retype(List<SourceSchema.Field> fields) {
    List<ColumnChange> changes = new ArrayList<>();
    declared(fields)
        .forEach(
            (column, declared) -> {
              ColumnType type =
                  typeFor(column.type(), declared)
                      .orElseThrow(
                          () ->
                              new Stop(
                                  "column %s is %s, and its values have no exact cast to %s. Rename the table, and take a new snapshot of the source's."
                                      .formatted(
                                          Sql.name(column.name()), column.type(), declared)));
              if (!type.equals(column.type())) {
                changes.add(new ColumnChange(column, column.name(), type, column.comment()));
              }
            });
    return changes;
  }

  private Optional<ColumnType> typeFor(ColumnType column, ColumnType declared) {
    // A String that would stand for a time is no reason to turn stored values into text.
    ColumnType created =
        declared.contains(StorageType.Time.class)
            ? declared
            : new ServerTypes(schema.serverVersion()).created(declared);
    ColumnType wanted = column.isComposite() ? Conversion.value(created) : created;
    return schema.storage().isCreatedByWriter()
        ? Conversion.typeFor(column, wanted)
        : Conversion.chosenTypeFor(column, wanted);
  }

  /**
   * Returns the flags that are missing, or whose default makes a row without the field not NULL.
   */
  List<Column> flagsFor(List<SourceSchema.Field> fields) {
    List<Column> flags = new ArrayList<>();
    declared(fields)
        .forEach(
            (column, declared) -> {
              if (column.type().isComposite() && declared.acceptsNull()) {
                Column flag =
                    flagOf(column)
                        .orElseGet(
                            () -> schema.fields().newFlag(column.name()).withDefault("true"));
                if (flagOf(column).isEmpty() || (flag.isComputed() && !column.isComputed())) {
                  flags.add(flag);
                }
              }
            });
    return flags;
  }

  private Map<Column, ColumnType> declared(List<SourceSchema.Field> fields) {
    Map<Column, ColumnType> types = new LinkedHashMap<>();
    fields.stream()
        .filter(field -> !field.inferred())
        .forEach(
            field ->
                columnAmong(fields, field.name())
                    .ifPresent(column -> types.put(column, ColumnType.parse(field.type()))));
    return types;
  }

  /** Our own table has the source's spellings. Another's column goes to its closest field. */
  private Optional<Column> columnAmong(List<SourceSchema.Field> fields, String field) {
    List<String> names = fields.stream().map(SourceSchema.Field::name).toList();
    return columnOf(field)
        .or(
            () ->
                writtenTo(field)
                    .filter(column -> !schema.storage().isCreatedByWriter())
                    .filter(
                        column ->
                            Names.match(schema.fields().nameOf(column), names).contains(field)));
  }

  boolean mayWiden(Column column) {
    return config.mayWiden(schema.fields().nameOf(column), schema.fields().names());
  }
}
