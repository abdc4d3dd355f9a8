package io.cdcwriter.internal.bind;

import io.cdcwriter.Finding;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableOptions;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.text.ValueRules.Fallback;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.schema.KeyParts;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A caller's choices for one table. It is not changed once the caller's function has returned. */
public final class TableConfig implements TableOptions {
  private List<String> key = List.of();
  private List<String> keyOfChanges = List.of();
  private PerColumn<Boolean> immutable = PerColumn.none();
  private PerColumn<Boolean> json = PerColumn.none();
  private PerColumn<Boolean> excluded = PerColumn.none();
  private PerColumn<OnMaterialized> onMaterialized = PerColumn.none();
  private PerColumn<OnMissing> onMissing = PerColumn.none();
  private PerColumn<Boolean> neverWiden = PerColumn.none();
  private PerColumn<Boolean> rounded = PerColumn.none();
  private PerColumn<TimeUnit> epochUnits = PerColumn.none();
  private PerColumn<String> timePatterns = PerColumn.none();
  private PerColumn<Fallback> fallbacks = PerColumn.none();
  private final Set<Finding.Code> accepted = EnumSet.noneOf(Finding.Code.class);
  private int maxColumns = 500;
  private @Nullable SourceSchema creation;
  private boolean appendOnly;

  private TableConfig() {}

  public static TableConfig of(Consumer<TableOptions> options) {
    TableConfig config = new TableConfig();
    options.accept(config);
    return config;
  }

  /** Returns these choices for changes that declare this key, which counts unless one is named. */
  public TableConfig withKeyOfChanges(List<String> declared) {
    TableConfig copy = new TableConfig();
    copy.key = key;
    copy.keyOfChanges = declared;
    copy.immutable = immutable;
    copy.json = json;
    copy.excluded = excluded;
    copy.onMaterialized = onMaterialized;
    copy.onMissing = onMissing;
    copy.neverWiden = neverWiden;
    copy.rounded = rounded;
    copy.epochUnits = epochUnits;
    copy.timePatterns = timePatterns;
    copy.fallbacks = fallbacks;
    copy.accepted.addAll(accepted);
    copy.maxColumns = maxColumns;
    copy.creation = creation;
    copy.appendOnly = appendOnly;
    return copy;
  }

  @Override
  public TableOptions key(String... columns) {
    key = List.of(columns);
    return this;
  }

  @Override
  public TableOptions immutable(String... columns) {
    immutable = immutable.with(true, columns);
    return this;
  }

  @Override
  public TableOptions json(String... columns) {
    json = json.with(true, columns);
    return this;
  }

  @Override
  public TableOptions exclude(String... fields) {
    excluded = excluded.with(true, fields);
    return this;
  }

  @Override
  public TableOptions onMaterialized(OnMaterialized choice, String... columns) {
    onMaterialized = onMaterialized.withOrForAll(choice, columns);
    return this;
  }

  @Override
  public TableOptions onMissing(OnMissing choice, String... fields) {
    onMissing = onMissing.withOrForAll(choice, fields);
    return this;
  }

  @Override
  public TableOptions maxColumns(int limit) {
    if (limit < 1) {
      throw new IllegalArgumentException("maxColumns must be positive, not " + limit);
    }
    maxColumns = limit;
    return this;
  }

  @Override
  public TableOptions neverWiden(String... columns) {
    neverWiden = neverWiden.withOrForAll(true, columns);
    return this;
  }

  @Override
  public TableOptions round(String... columns) {
    rounded = rounded.with(true, columns);
    return this;
  }

  @Override
  public TableOptions accept(Finding.Code... codes) {
    accepted.addAll(List.of(codes));
    return this;
  }

  @Override
  public TableOptions epochUnit(String column, TimeUnit unit) {
    epochUnits = epochUnits.with(Objects.requireNonNull(unit), column);
    return this;
  }

  @Override
  public TableOptions timePattern(String column, String pattern) {
    Objects.requireNonNull(DateTimeFormatter.ofPattern(pattern, Locale.ROOT));
    timePatterns = timePatterns.with(pattern, column);
    return this;
  }

  @Override
  public TableOptions nullWhenBad(String... columns) {
    fallbacks = fallbacks.with(new Fallback.StoreNull(), columns);
    return this;
  }

  @Override
  public TableOptions clamp(String... columns) {
    fallbacks = fallbacks.with(new Fallback.Clamp(), columns);
    return this;
  }

  @Override
  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  public TableOptions convertWhenBad(
      String column, Function<@Nullable Object, @Nullable Object> convert) {
    fallbacks = fallbacks.with(new Fallback.Convert(convert, false), column);
    return this;
  }

  @Override
  public TableOptions createIfMissing(SourceSchema schema) {
    creation = schema;
    appendOnly = false;
    return this;
  }

  @Override
  public TableOptions createAppendOnlyIfMissing(SourceSchema schema) {
    creation = schema;
    appendOnly = true;
    return this;
  }

  /** Returns the source's key as the caller spelled it; empty if it is the sorting key. */
  List<String> declaredKey() {
    if (!key.isEmpty()) {
      return key;
    }
    return keyOfChanges.isEmpty() && creation != null && !appendOnly
        ? creation.key()
        : keyOfChanges;
  }

  /** Returns the columns of the source's key; empty if it is the sorting key. */
  public List<String> keyColumns(Schema schema) {
    // A table that was meant to be append-only may exist with an engine that merges.
    List<String> named =
        declaredKey().isEmpty() && creation != null && schema.isKeyed()
            ? creation.key()
            : declaredKey();
    FieldColumns fields = schema.fields();
    return named.stream()
        .map(name -> fields.match(name).stream().findFirst().orElse(name))
        .flatMap(
            name -> Stream.concat(Stream.of(name), fields.flagOf(name).map(Column::name).stream()))
        .toList();
  }

  /** Returns the columns that the caller declares never to change. */
  public List<String> immutableColumns(Schema schema) {
    FieldColumns fields = schema.fields();
    return fields.columns().values().stream()
        .filter(column -> immutable.get(fields.nameOf(column), fields.names()).isPresent())
        .map(Column::name)
        .toList();
  }

  public boolean accepts(Finding.Code code) {
    return accepted.contains(code);
  }

  public Optional<SourceSchema> creation() {
    return Optional.ofNullable(creation);
  }

  boolean createsAppendOnly() {
    return appendOnly;
  }

  int columnLimit() {
    return maxColumns;
  }

  /**
   * Whether a field that has a column is excluded, by its own name or the column's. A third
   * spelling does not count: {@code fooBar} may be excluded for the very reason that {@code
   * foo_bar} is not.
   */
  public boolean excludes(String field, String column, Set<String> columns) {
    return excluded.named().containsKey(field)
        || excluded.named().keySet().stream()
            .anyMatch(
                name ->
                    name.equals(column)
                        || (name.equalsIgnoreCase(column) && !columns.contains(name)));
  }

  /** Whether a field that has no column is excluded, among these columns and fields. */
  boolean excludes(String field, Set<String> known) {
    return excluded.get(field, known).isPresent();
  }

  /** Whether the field's column may have a converter. */
  public boolean converts(String field) {
    return Names.match(field, fallbacks.named().keySet()).stream()
        .anyMatch(name -> fallbacks.named().get(name) instanceof Fallback.Convert);
  }

  OnMaterialized whenMaterialized(String column, Set<String> columns) {
    return onMaterialized.get(column, columns).orElse(OnMaterialized.MAKE_WRITABLE);
  }

  OnMissing whenMissing(String field, Set<String> columns) {
    return onMissing.get(field, columns).orElse(OnMissing.ADD_IF_DECLARED);
  }

  public boolean mayWiden(String column, Set<String> columns) {
    return neverWiden.get(column, columns).isEmpty();
  }

  public boolean rounds(String column, Set<String> columns) {
    return rounded.get(column, columns).isPresent();
  }

  /** Returns how each column's values are read and checked. */
  public Function<Column, ValueRules> rules(Schema schema) {
    return rules(schema, schema.fields());
  }

  Function<Column, ValueRules> rules(Schema schema, FieldColumns fields) {
    Set<String> columns = fields.names();
    Set<String> readAsJson =
        schema.views().stream()
            .flatMap(view -> Stream.ofNullable(view.definition()))
            .flatMap(view -> Expressions.readAsJson(view.select()).stream())
            .collect(Collectors.toSet());
    Set<String> key =
        declaredKey().isEmpty()
            ? KeyParts.of(schema.storage(), column -> false, schema.serverZone()).whole()
            : Set.copyOf(keyColumns(schema));
    return column -> {
      String name = fields.nameOf(column);
      boolean inferred = readAsJson.contains(column.name()) && column.type().isText();
      ValueRules.Json holdsJson =
          json.get(name, columns).isPresent()
              ? ValueRules.Json.DECLARED
              : inferred ? ValueRules.Json.INFERRED : ValueRules.Json.NO;
      boolean identifies =
          schema.isKeyed()
              && (key.contains(column.name())
                  || schema.storage().engine().versionColumn().equals(Optional.of(column.name())));
      Fallback fallback = fallbacks.get(name, columns).orElseGet(Fallback.Refuse::new);
      return new ValueRules(
          schema.serverZone(),
          schema.serverVersion(),
          holdsJson,
          epochUnits.get(name, columns).orElse(null),
          timePatterns.get(name, columns).orElse(null),
          schema.isKeyed() && key.contains(column.name()),
          identifies ? fallback.forKey() : fallback,
          false,
          fields.flagOf(column.name()).isPresent());
    };
  }

  /**
   * Refuses an option for a column that does not exist, as a typo would otherwise go unnoticed.
   *
   * @throws IllegalArgumentException which names it
   */
  public void requireColumns(Schema schema) {
    List<String> names = new ArrayList<>(declaredKey());
    boolean mayGrow =
        creation != null || onMissing.others().isPresent() || !onMissing.named().isEmpty();
    if (!mayGrow) {
      Stream.of(
              immutable,
              json,
              onMaterialized,
              neverWiden,
              rounded,
              epochUnits,
              timePatterns,
              fallbacks)
          .forEach(option -> names.addAll(option.named().keySet()));
    }
    for (String name : names) {
      if (schema.fields().match(name).size() != 1) {
        throw new IllegalArgumentException(
            "An option names the column %s, but %s has no one column of that name"
                .formatted(Sql.name(name), schema.name()));
      }
    }
  }

  /** The schema to create from is left out: once the table is open, only its key matters. */
  public boolean isSameAs(TableConfig other) {
    return choices().equals(other.choices());
  }

  private List<Object> choices() {
    return Arrays.asList(
        declaredKey(),
        immutable,
        json,
        excluded,
        onMaterialized,
        onMissing,
        neverWiden,
        rounded,
        epochUnits,
        timePatterns,
        fallbacks,
        accepted,
        maxColumns);
  }
}
