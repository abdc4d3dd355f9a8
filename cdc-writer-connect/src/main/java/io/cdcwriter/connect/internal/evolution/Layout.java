package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Where the events of one shape go between two steps: today's mirror, columns and types. */
public final class Layout {
  private record Column(String name, SourceType type, UnaryOperator<Object> conversion) {}

  private final Map<String, Column> columns = new LinkedHashMap<>();

  /** A mirror that these events create must take NULL in them. Any other has been seen to. */
  private final Set<String> leftOutLater = new HashSet<>();

  private final boolean postgres;
  private final List<String> sourceKey;
  private final SourceSchema schema;
  private final List<String> generated = new ArrayList<>();
  private final SourceSchema patchSchema;
  private final Optional<Version> dropped;
  private SourceTable table;
  private String suffix = "";
  private boolean converts;

  /**
   * @param shape that of the event, at the version by which it is placed among the steps
   */
  Layout(Event event, Shape shape, Past past, SchemaLog log) {
    table = event.table();
    dropped = past.dropped();
    sourceKey = shape.key();
    postgres = event.isPostgres();
    shape
        .fields()
        .forEach((name, type) -> columns.put(name, new Column(name, type, value -> value)));
    follow(shape.version(), step -> step.version().compareTo(shape.version()) > 0, log);
    List<Field> fields = new ArrayList<>();
    for (Field field : event.type().declare(shape.key(), event.hasBinlog()).fields()) {
      fields.add(declared(field, event, past));
    }
    List<String> key =
        shape.key().stream()
            .map(name -> columns.containsKey(name) ? column(name).name : name)
            .toList();
    schema = new SourceSchema(fields, key);
    past.generated()
        .forEach(
            (name, type) -> {
              if (!converts && !columns.containsKey(name)) {
                generated.add(name);
                fields.add(new Field(name, type.orNull(), Field.NULL));
              }
            });
    patchSchema = new SourceSchema(fields, key);
  }

  /** Makes that of some fields alone. */
  Layout(SourceTable table, Map<String, SourceType> fields, Version version, SchemaLog log) {
    this.table = table;
    postgres = false;
    dropped = Optional.empty();
    sourceKey = List.of();
    fields.forEach((name, type) -> columns.put(name, new Column(name, type, value -> value)));
    follow(version, step -> step.version().compareTo(version) > 0, log);
    schema =
        new SourceSchema(
            columns.values().stream()
                .map(column -> new Field(column.name, column.type.declared()))
                .toList(),
            List.of());
    patchSchema = schema;
  }

  /** Returns today's names of a table and of these columns, in this order. */
  static Layout ofColumns(SourceTable table, List<String> names, Version version, SchemaLog log) {
    Map<String, SourceType> fields = new LinkedHashMap<>();
    names.forEach(name -> fields.put(name, SourceType.ANY));
    return new Layout(table, fields, version, log);
  }

  /** Goes through what has happened to the table since, as far as its mirror has followed. */
  private void follow(Version from, Predicate<Step> isLater, SchemaLog log) {
    List<Shape> shapes = new ArrayList<>(log.shapes(table));
    shapes.removeIf(shape -> shape.version().compareTo(from) <= 0);
    for (Step step : log.steps(table).stream().filter(isLater).toList()) {
      while (!shapes.isEmpty() && shapes.get(0).version().compareTo(step.version()) < 0) {
        convertTo(shapes.remove(0));
      }
      if (log.isPending(step)) {
        return;
      }
      if (!step.table().equals(table)) {
        continue;
      }
      if (step.endsRows()) {
        suffix = Step.suffix(step.version());
        return;
      }
      if (step.kind() == Step.Kind.RENAME) {
        table = step.other();
        follow(step.version(), later -> Step.ORDER.compare(later, step) > 0, log);
        return;
      }
      if (step.kind() == Step.Kind.RENAME_COLUMN) {
        rename(step.column(), step.newName());
      }
    }
    shapes.forEach(this::convertTo);
  }

  private void rename(String from, String to) {
    columns.replaceAll(
        (field, column) ->
            Step.columnOrder(table).compare(column.name, from) == 0
                ? new Column(to, column.type, column.conversion)
                : column);
    converts |= columns.values().stream().anyMatch(column -> column.name.equals(to));
  }

  private void convertTo(Shape shape) {
    columns.forEach(
        (field, column) -> {
          if (shape.origin() != Shape.Origin.MIRROR && !shape.fields().containsKey(column.name)) {
            leftOutLater.add(field);
          }
        });
    columns.replaceAll(
        (field, column) -> {
          SourceType type = shape.fields().get(column.name);
          if (type == null || !column.type.isOutgrownBy(type)) {
            return column;
          }
          Optional<UnaryOperator<Object>> next = column.type.conversionTo(type, postgres);
          converts |= next.isPresent();
          return next.map(
                  conversion ->
                      new Column(
                          column.name,
                          type,
                          value -> conversion.apply(column.conversion.apply(value))))
              .orElse(column);
        });
  }

  private Field declared(Field field, Event event, Past past) {
    Column column = column(field.name());
    Object older = OlderRows.value(field, event, past);
    if (older != null && !older.equals(Field.NULL)) {
      older = column.conversion.apply(older);
    }
    boolean takesNull =
        leftOutLater.contains(field.name())
            && !event.key().containsKey(field.name())
            && suffix.isEmpty();
    String type = takesNull ? column.type.orNull() : column.type.declaredLike(field.type());
    return new Field(column.name, type, older, field.inferred() || takesNull);
  }

  private Column column(String field) {
    return Objects.requireNonNull(columns.get(field));
  }

  /** Returns the table under its latest name. */
  public SourceTable table() {
    return table;
  }

  /** Returns what follows the mirror's name if the rows belong to one that has been replaced. */
  public String suffix() {
    return suffix;
  }

  /** Returns the name of the mirror that holds the rows today, if the table has one. */
  Optional<String> mirror(Targets mirrors) {
    return mirrors.existing(table).map(name -> name + suffix);
  }

  /** Returns the version below which all rows are of a dropped table. */
  public Optional<Version> dropped() {
    return dropped;
  }

  public SourceSchema schema() {
    return schema;
  }

  /** Returns the event with the key that its table had then, which a replay may not have. */
  public Event keyed(Event event) {
    Map<String, @Nullable Object> image =
        event.op() == Event.Op.DELETE ? event.before() : event.after();
    if (image == null
        || (sourceKey.size() == event.key().size()
            && event.key().keySet().containsAll(sourceKey))) {
      return event;
    }
    Map<String, @Nullable Object> key = new LinkedHashMap<>();
    sourceKey.forEach(field -> key.put(field, image.get(field)));
    return event.with(event.table(), key);
  }

  /** Returns the change under today's names and types, with its schema. */
  public Change apply(Change change) {
    // A patch would keep a generated value, though the row's others have changed.
    boolean clears = change.operation() == Change.Operation.PATCH && !generated.isEmpty();
    if (!converts && !clears) {
      return change.withSchema(schema);
    }
    Map<String, ? extends @Nullable Object> before = change.before();
    Map<String, @Nullable Object> row = convert(change.row());
    if (clears) {
      for (String name : generated) {
        row.put(name, null);
      }
    }
    Map<String, @Nullable Object> old = before == null ? null : convert(before);
    return Change.of(change.operation(), change.version(), old, row)
        .withSchema(clears ? patchSchema : schema)
        .withOriginal(change);
  }

  private Map<String, @Nullable Object> convert(Map<String, ? extends @Nullable Object> row) {
    Map<String, @Nullable Object> converted = new LinkedHashMap<>();
    row.forEach(
        (field, value) -> {
          Column column = column(field);
          converted.put(column.name, value == null ? null : column.conversion.apply(value));
        });
    return converted;
  }
}
