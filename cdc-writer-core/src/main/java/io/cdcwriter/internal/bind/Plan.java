package io.cdcwriter.internal.bind;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.internal.bind.ColumnAction.Alter;
import io.cdcwriter.internal.bind.ColumnAction.Halt;
import io.cdcwriter.internal.bind.ColumnAction.Refuse;
import io.cdcwriter.internal.bind.ColumnAction.SkipNull;
import io.cdcwriter.internal.bind.ColumnAction.Write;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.schema.Schema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The policy's decision for each field that a range's included changes send.
 *
 * @param declared the source's schemas, oldest first
 */
public record Plan(
    Schema schema,
    TableConfig config,
    Map<FieldVector, ColumnAction> actions,
    List<SourceSchema> declared) {

  public static Plan of(Schema schema, TableConfig config, ChangeRange range) {
    List<SourceSchema> declared = declaredSchemas(range);
    Map<String, List<Field>> declarations = declarations(declared);
    Set<String> fixed = fixedColumns(schema);
    ServerTypes types = new ServerTypes(schema.serverVersion());
    FieldColumns fields = schema.fields();
    // Our own table mirrors the source's types. In another, a narrow type may be a choice.
    boolean mirrors = schema.storage().isCreatedByWriter();
    SourceFields source =
        new SourceFields(schema, declared, range.buffer(), range.buffer().after());
    Set<String> names = source.names();
    names.addAll(fields.names());
    Map<FieldVector, ColumnAction> actions = new LinkedHashMap<>();
    for (FieldVector field : range.buffer().after().all()) {
      if (range.first(field::has) >= 0) {
        int sample = range.first(field::hasValue);
        Class<?> valueClass =
            sample < 0 ? null : Objects.requireNonNull(field.get(sample)).getClass();
        FieldColumns known = fields;
        Predicate<Column> outgrows =
            column ->
                (mirrors && !config.rounds(known.nameOf(column), known.names()))
                    || outgrows(schema, known, config, column, field, range);
        List<Field> shapes = shapes(declarations, field, known);
        Predicate<Column> isAnothers = column -> source.isAnothers(known, column, field);
        ColumnAction action =
            new ColumnPolicy(schema.name(), known, fixed, names, config, types)
                .decide(
                    new ColumnPolicy.Sent(field.name(), valueClass, shapes, outgrows, isAnothers));
        // The next field must not be given a name that this one takes.
        fields = after(known, action);
        actions.put(
            field,
            action instanceof SkipNull
                ? new StrayNulls(schema, config, range).decide(field)
                : action);
      }
    }
    return new Plan(schema, config, actions, declared);
  }

  private static FieldColumns after(FieldColumns fields, ColumnAction action) {
    FieldColumns altered = fields;
    if (action instanceof Alter alter) {
      for (Column column : alter.columns()) {
        altered = altered.with(column);
      }
    }
    return altered;
  }

  /** Returns the table's columns as they will be once the ALTERs have run. */
  FieldColumns columns() {
    FieldColumns fields = schema.fields();
    for (Alter alter : alters()) {
      fields = after(fields, alter);
    }
    return fields;
  }

  /** A record's {@code paidAt} may come with a schema that declares it as {@code paid_at}. */
  private static List<Field> shapes(
      Map<String, List<Field>> declarations, FieldVector field, FieldColumns fields) {
    List<String> names = Names.match(field.name(), declarations.keySet());
    boolean isOne =
        names.size() == 1
            && (names.contains(field.name())
                || (field.buffer().after().all().stream()
                        .noneMatch(sent -> names.contains(sent.name()))
                    && fields.match(names.get(0)).equals(fields.match(field.name()))));
    return isOne ? Objects.requireNonNull(declarations.get(names.get(0))) : List.of();
  }

  private static Map<String, List<Field>> declarations(List<SourceSchema> declared) {
    return declared.stream()
        .flatMap(source -> source.fields().stream())
        .distinct()
        .collect(Collectors.groupingBy(Field::name));
  }

  // Equal schemas are mostly one instance, and comparing each row's would cost more than encoding
  // it.
  @SuppressWarnings("ReferenceEquality")
  private static List<SourceSchema> declaredSchemas(ChangeRange range) {
    Set<SourceSchema> schemas = new LinkedHashSet<>();
    SourceSchema previous = null;
    for (int change = range.from(); change < range.to(); change++) {
      SourceSchema schema = range.buffer().schema(change);
      if (schema != previous && schema != null && range.includes(change)) {
        schemas.add(schema);
        previous = schema;
      }
    }
    return List.copyOf(schemas);
  }

  private static Set<String> fixedColumns(Schema schema) {
    Definition storage = schema.storage();
    Set<String> fixed = new HashSet<>(storage.sortingColumns());
    fixed.addAll(storage.columnsIn(storage.partitionKey()));
    storage.engine().versionColumn().ifPresent(fixed::add);
    storage.engine().deleteColumn().ifPresent(fixed::add);
    return fixed;
  }

  private static boolean outgrows(
      Schema schema,
      FieldColumns fields,
      TableConfig config,
      Column column,
      FieldVector field,
      ChangeRange range) {
    ValueRules rules = config.rules(schema, fields).apply(column);
    ColumnEncoder trial = ColumnEncoder.create(column.type(), rules, range.size());
    String name = fields.nameOf(column);
    return range.first(change -> field.has(change) && !field.fits(change, trial)) >= 0
        || (trial.hasRounded()
            && config.mayWiden(name, fields.names())
            && !config.rounds(name, fields.names()));
  }

  /** Returns how each column's values are read and checked. */
  public Function<Column, ValueRules> rules() {
    FieldColumns fields = columns();
    Function<Column, ValueRules> chosen = config.rules(schema, fields);
    String version = schema.storage().engine().versionColumn().orElse("");
    boolean losesNegativeZero =
        new ServerTypes(schema.serverVersion()).losesNegativeZero(schema.storage().settings());
    Map<String, List<Field>> declarations = declarations(declared);
    Map<String, List<Field>> byColumn = new HashMap<>();
    actions.forEach(
        (field, action) -> {
          List<Field> shapes = shapes(declarations, field, fields);
          if (action instanceof Write write) {
            byColumn.put(write.column().name(), shapes);
          } else if (action instanceof Alter alter) {
            byColumn.put(alter.wanted().name(), shapes);
          }
        });
    return column -> {
      ValueRules rules = chosen.apply(column);
      // To store NULL for a digit too many would lose more than rounding does.
      boolean declaredFiner =
          !(rules.fallback() instanceof ValueRules.Fallback.StoreNull)
              && !config.rounds(fields.nameOf(column), fields.names())
              && isFiner(byColumn.getOrDefault(column.name(), List.of()), column);
      return rules.with(
          rules.exact() || column.name().equals(version) || declaredFiner,
          losesNegativeZero && column.type().mayBeSparse(),
          rules.hasNullFlag());
    };
  }

  private static boolean isFiner(List<Field> declared, Column column) {
    return declared.stream()
        .anyMatch(
            field ->
                !field.inferred() && column.type().rounds(ColumnPolicy.declaredFor(column, field)));
  }

  /** Returns the fields whose decision a stale schema could have made wrong. */
  public List<String> unplaced() {
    return actions.entrySet().stream()
        .filter(entry -> isUnplaced(entry.getValue()))
        .map(entry -> entry.getKey().name())
        .toList();
  }

  private static boolean isUnplaced(ColumnAction action) {
    return action instanceof SkipNull
        || (action instanceof ColumnAction.Exclude exclude && !exclude.always())
        || action instanceof Refuse
        || action instanceof Halt
        || action instanceof Alter;
  }

  /** Returns the fields that are sent and not excluded. */
  public List<String> fields() {
    return actions.entrySet().stream()
        .filter(
            entry ->
                !(entry.getValue() instanceof ColumnAction.Exclude exclude && exclude.always()))
        .map(entry -> entry.getKey().name())
        .toList();
  }

  /** Returns the first reason to stop. If that is a missing column, it names the others too. */
  public Optional<Halt> halt() {
    List<Halt> halts =
        actions.values().stream().filter(Halt.class::isInstance).map(Halt.class::cast).toList();
    if (halts.size() < 2 || halts.get(0).missing() == null) {
      return halts.stream().findFirst();
    }
    List<MissingColumn> missing =
        halts.stream().map(Halt::missing).filter(Objects::nonNull).toList();
    return Optional.of(new Halt(MissingColumn.report(schema.name(), missing)));
  }

  /** Returns one ALTER per column, however many spellings of its name the source sends. */
  public List<Alter> alters() {
    List<Alter> alters = new ArrayList<>();
    for (ColumnAction action : actions.values()) {
      if (action instanceof Alter alter
          && alters.stream()
              .noneMatch(other -> other.wanted().name().equals(alter.wanted().name()))) {
        alters.add(alter);
      }
    }
    return alters;
  }

  /** Whether the changes can be written as the table is. */
  public boolean isReady() {
    return halt().isEmpty() && alters().isEmpty();
  }
}
