package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Builds a definition from a row of {@code system.tables}. Columns come from the CREATE statement
 * and not from {@code system.columns}: that way they are the very text that the fence compares,
 * even when replicas disagree, and constraints and TTLs come with them.
 */
final class DefinitionParser {
  static final String FIELDS =
      "database, name, toString(uuid), create_table_query, engine, engine_full, sorting_key,"
          + " partition_key, comment, as_select, dependencies_database, dependencies_table";

  private static final String NO_UUID = "00000000-0000-0000-0000-000000000000";
  private static final Set<String> TTL_ACTIONS = Set.of("DELETE", "TO", "RECOMPRESS", "WHERE");
  private static final Pattern CANNOT_FAIL =
      Pattern.compile("(\\w+|`[^`]*`)( \\+ toInterval\\w+\\(\\d+\\))?");
  private static final Set<String> MODIFIERS =
      Set.of("COMMENT", "CODEC", "STATISTICS", "TTL", "SETTINGS");

  private final Map<String, Column> columns = new LinkedHashMap<>();
  private final Map<String, String> checks = new LinkedHashMap<>();
  private final List<String> ttls = new ArrayList<>();
  private final List<String> partExpressions = new ArrayList<>();
  private final List<String> projections = new ArrayList<>();

  private final ServerTypes types;

  private DefinitionParser(ServerTypes types) {
    this.types = types;
  }

  static Definition parse(Row row, ServerTypes types) {
    return new DefinitionParser(types).read(row);
  }

  private Definition read(Row row) {
    TableName name = new TableName(row.text(0), row.text(1));
    Fragment create = Fragment.of(row.text(3));
    int list = create.find(0, Set.of("("));
    if (list < create.size()) {
      create.inside(list).split().forEach(this::readElement);
    }
    Fragment engineFull = Fragment.of(row.text(5));
    Engine engine = Engine.parse(row.text(4), engineFull);
    readTtl(engineFull, 1);
    boolean isView = engine.family() == Engine.Family.MATERIALIZED_VIEW;
    List<String> databases = row.texts(10);
    List<String> tables = row.texts(11);
    return new Definition(
        name,
        row.text(2),
        row.text(3),
        engine,
        Collections.unmodifiableMap(columns),
        Collections.unmodifiableMap(checks),
        parts(Fragment.of(row.text(6))).stream().map(DefinitionParser::withoutDirection).toList(),
        row.text(7).equals("tuple()") ? "" : row.text(7),
        List.copyOf(ttls),
        List.copyOf(partExpressions),
        List.copyOf(projections),
        settings(engineFull),
        row.text(8),
        row.text(9),
        isView ? target(name, row.text(2), create.slice(0, list)) : null,
        IntStream.range(0, tables.size())
            .mapToObj(i -> new TableName(databases.get(i), tables.get(i)))
            .toList());
  }

  private void readElement(Fragment element) {
    if (element.has(0, "CONSTRAINT")) {
      if (element.has(2, "CHECK")) {
        checks.put(element.value(1), element.slice(3, element.size()).toString());
      }
    } else if (element.has(0, "INDEX")) {
      parts(element.slice(2, element.find(3, Set.of("TYPE")))).forEach(this::addPartExpression);
    } else if (element.has(0, "PROJECTION")) {
      if (element.has(2, "(")) {
        projections.add(element.inside(2).toString());
      }
    } else if (!element.has(0, "PRIMARY")) {
      readColumn(element);
    }
  }

  private void readColumn(Fragment element) {
    int typeEnd = element.has(2, "(") ? element.inside(2).size() + 4 : 2;
    ColumnType type = types.existing(ColumnType.parse(element.slice(1, typeEnd).toString()));
    Column.Kind kind = kind(element, typeEnd);
    int end = typeEnd;
    if (kind != Column.Kind.ORDINARY) {
      // Only EPHEMERAL may lack an expression, so elsewhere the next word is never a keyword.
      end = element.find(typeEnd + (kind == Column.Kind.EPHEMERAL ? 1 : 2), MODIFIERS);
    }
    String comment = element.has(end, "COMMENT") ? element.value(end + 1) : "";
    String name = element.value(0);
    String expression = element.slice(typeEnd + 1, end).toString();
    columns.put(name, new Column(name, type.withComment(comment), kind, expression, comment));
    readTtl(element, end);
  }

  private static Column.Kind kind(Fragment element, int at) {
    String word = at < element.size() ? element.value(at) : "COMMENT";
    return switch (word) {
      case "DEFAULT", "EPHEMERAL", "MATERIALIZED", "ALIAS" -> Column.Kind.valueOf(word);
      default -> MODIFIERS.contains(word) ? Column.Kind.ORDINARY : Column.Kind.UNKNOWN;
    };
  }

  private void readTtl(Fragment clauses, int from) {
    int ttl = clauses.find(from, Set.of("TTL"));
    if (ttl < clauses.size()) {
      Fragment rules = clauses.slice(ttl + 1, clauses.find(ttl, Set.of("SETTINGS")));
      ttls.add(rules.toString());
      // What follows GROUP BY has commas of its own, and is not computed by an insert.
      for (Fragment rule : rules.slice(0, rules.find(1, Set.of("GROUP"))).split()) {
        addPartExpression(rule.slice(0, rule.find(1, TTL_ACTIONS)));
        addPartExpression(rule.slice(rule.find(1, Set.of("WHERE")) + 1, rule.size()));
      }
    }
  }

  private void addPartExpression(Fragment expression) {
    if (expression.size() > 0 && !CANNOT_FAIL.matcher(expression.toString()).matches()) {
      partExpressions.add(expression.toString());
    }
  }

  /** The server keeps the brackets of {@code ORDER BY (id)}. */
  private static List<Fragment> parts(Fragment key) {
    boolean bracketed = key.has(0, "(") && key.inside(0).size() == key.size() - 2;
    return (bracketed ? key.inside(0) : key).split();
  }

  private static String withoutDirection(Fragment expression) {
    int last = expression.size() - 1;
    return (last > 0 && expression.has(last, "DESC") ? expression.slice(0, last) : expression)
        .toString();
  }

  private static Map<String, String> settings(Fragment engineFull) {
    Map<String, String> settings = new LinkedHashMap<>();
    int start = engineFull.find(0, Set.of("SETTINGS")) + 1;
    for (Fragment setting : engineFull.slice(start, engineFull.size()).split()) {
      if (setting.has(1, "=")) {
        settings.put(setting.value(0), setting.value(2));
      }
    }
    return Collections.unmodifiableMap(settings);
  }

  private static @Nullable TableName target(TableName view, String uuid, Fragment head) {
    if (head.size() == 0) {
      return null;
    }
    for (int to = head.size() - 4; to > 0; to--) {
      if (head.has(to, "TO") && head.has(to + 2, ".")) {
        return new TableName(head.value(to + 1), head.value(to + 3));
      }
    }
    String inner = uuid.equals(NO_UUID) ? ".inner." + view.table() : ".inner_id." + uuid;
    return new TableName(view.database(), inner);
  }
}
