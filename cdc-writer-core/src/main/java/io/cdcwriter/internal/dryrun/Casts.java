package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.schema.ViewColumns;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The casts that an insert makes unasked and that can change a value: of an expression to the type
 * of its column, and of a view's result to the types of its target. The server makes them without
 * an error. It is asked for the types, since a view's own column list stays as it was created.
 */
public final class Casts {
  static final Casts NONE = new Casts(Map.of());

  /**
   * One column's cast.
   *
   * @param kept the condition under which the cast keeps the value
   */
  record Cast(Column column, ColumnType from, String kept) {}

  private final Map<Definition, List<Cast>> byOwner;

  private Casts(Map<Definition, List<Cast>> byOwner) {
    this.byOwner = byOwner;
  }

  /** Asks once for each view, and for each table with a column that is computed from others. */
  static Casts of(Server server, Target root) {
    Map<Definition, List<Cast>> casts = new HashMap<>();
    for (Target target : root.reached().toList()) {
      Definition table = target.definition();
      casts.computeIfAbsent(table, unused -> ofComputed(server, target));
      for (Target.KnownView view : target.knownViews()) {
        casts.computeIfAbsent(
            view.query(), query -> ofView(server, table, query, view.target().definition()));
      }
    }
    return new Casts(casts);
  }

  boolean isEmpty() {
    return byOwner.values().stream().allMatch(List::isEmpty);
  }

  /** Returns those of a table's computed columns, or those of a view into its target. */
  List<Cast> in(Definition tableOrView) {
    return byOwner.getOrDefault(tableOrView, List.of());
  }

  private static List<Cast> ofComputed(Server server, Target target) {
    Definition table = target.definition();
    Set<String> read = target.columnsThatInsertsRead();
    List<Column> computed =
        table.columns().values().stream()
            .filter(column -> !table.columnsIn(column.expression()).isEmpty())
            .filter(column -> !Expressions.hasSecret(column.expression()))
            .filter(
                column -> column.isStored() || read.contains(column.name()) || isArithmetic(column))
            .toList();
    if (computed.isEmpty()) {
      return List.of();
    }
    List<String> items = new ArrayList<>();
    computed.forEach(column -> items.add(column.expression() + " AS _value" + items.size()));
    String select = String.join(", ", items);
    List<Row> types =
        describe(server, "SELECT " + select + " FROM " + blanks(table, table.columnsIn(select)));
    List<Cast> casts = new ArrayList<>();
    for (int i = 0; i < computed.size(); i++) {
      Column column = computed.get(i);
      ColumnType from = ColumnType.parse(types.get(i).text(1));
      cast(column, from, "(" + column.expression() + ")", table, column.expression(), true)
          .ifPresent(casts::add);
    }
    return casts;
  }

  /** An insert does not compute an ALIAS, so one is tried only if that cannot fail. */
  private static boolean isArithmetic(Column column) {
    Fragment sql = Fragment.of(column.expression());
    return sql.calls().isEmpty() && sql.tokens().stream().noneMatch(token -> token.is("%"));
  }

  private static List<Cast> ofView(
      Server server, Definition source, Definition view, Definition target) {
    ViewColumns columns = new ViewColumns(view, source);
    List<Cast> casts = new ArrayList<>();
    resultTypes(server, source, view)
        .forEach(
            (name, from) -> {
              Column column = target.columns().get(name);
              if (column != null && column.kind() != Column.Kind.ALIAS) {
                String expression = columns.expression(name);
                boolean computes = copied(source, expression).isEmpty();
                cast(column, from, Sql.name(name), source, expression, computes)
                    .ifPresent(casts::add);
              }
            });
    return casts;
  }

  /** Returns the columns that a view gives now; none if a secret hides which rows it gives. */
  public static Map<String, ColumnType> resultTypes(
      Server server, Definition source, Definition view) {
    Map<String, ColumnType> types = new LinkedHashMap<>();
    String rows = blanks(source, source.withInputs(source.columnsReadBy(view.select())));
    Unknowns.NONE
        .through(view.select())
        .map(query -> describe(server, ViewQuery.over(query.select(), source.name(), rows)))
        .orElse(List.of())
        .forEach(row -> types.put(row.text(0), ColumnType.parse(row.text(1))));
    return types;
  }

  private static List<Row> describe(Server server, String select) {
    return server.select(
        Statement.of("schema", "DESCRIBE (" + select + ")")
            .with(DryRun.SETTINGS)
            .with(Map.of("print_pretty_type_names", "0", "describe_include_subcolumns", "0")));
  }

  /** Stands in for the table, which the user may not be allowed to read. */
  private static String blanks(Definition table, Set<String> names) {
    return table.columns().values().stream()
        .filter(column -> names.contains(column.name()))
        .map(column -> ", " + Probes.blank(column) + " AS " + Sql.name(column.name()))
        .collect(Collectors.joining("", "(SELECT 0 AS _nothing", ")"));
  }

  /** Returns the column that the expression is, if it is no more than that. */
  static Optional<String> copied(Definition source, String expression) {
    return Expressions.withoutBrackets(expression).size() == 1
        ? source.columnsIn(expression).stream().findFirst()
        : Optional.empty();
  }

  /** The expression is over the columns of the source. */
  private static Optional<Cast> cast(
      Column column,
      ColumnType from,
      String value,
      Definition source,
      String expression,
      boolean mayRound) {
    return needsNoCheck(source, expression, from, column.type())
        ? Optional.empty()
        : new CastCondition(mayRound)
            .of(value, from, column.type())
            .map(kept -> new Cast(column, from, kept));
  }

  /** Whether the value is not the source's, or is meant to be cut, or fits whatever its type. */
  private static boolean needsNoCheck(
      Definition source, String expression, ColumnType from, ColumnType to) {
    String function = Expressions.outerCall(expression).map(Fragment.Call::function).orElse("");
    boolean isCondition =
        Fragment.of(expression).size() > 1
            && from.bits() == 8
            && to.base() instanceof StorageType.Bool;
    return Expressions.isLiteral(expression)
        || (source.columnsIn(expression).isEmpty() && Expressions.callsUnstable(expression))
        || (Expressions.isHash(function) && to.isInteger())
        || (function.matches("length(UTF8)?") && to.bits() >= 32)
        || isCondition;
  }
}
