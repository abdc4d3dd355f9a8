package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the queries that compute what an insert would, table by table. A pure function. */
final class Probes {
  /**
   * A query that fails where the insert would, and otherwise gives a count of partitions.
   *
   * @param reason why the row is refused if it fails
   * @param quotesServer whether the server's own error says more
   */
  record Probe(String reason, boolean quotesServer, String sql) {
    String explain(ServerFault fault) {
      return reason + (quotesServer ? " (" + fault.getMessage() + ")" : "");
    }
  }

  private final List<Probe> probes = new ArrayList<>();
  private final Set<String> wantedAtRoot;

  private final Casts casts;
  private final boolean singly;

  private Probes(Target root, Casts casts, boolean singly) {
    this.casts = casts;
    this.singly = singly;
    wantedAtRoot = columnsRead(root, casts);
  }

  /** Returns the columns that the probes need of the table that is written. */
  static Set<String> columnsRead(Target root, Casts casts) {
    Set<String> read = new LinkedHashSet<>();
    for (Target target : root.withShards().toList()) {
      read.addAll(target.columnsThatInsertsRead());
      // Left out, a value that the source sends would be computed, which may fail.
      Definition table = target.definition();
      read.addAll(table.derivedColumns());
      for (Casts.Cast cast : casts.in(table)) {
        read.addAll(table.withInputs(Set.of(cast.column().name())));
        deleteColumn(target).ifPresent(read::add);
      }
      table.columns().keySet().forEach(name -> read.addAll(EngineChecks.nestedWith(table, name)));
    }
    return read;
  }

  /**
   * Returns the probes, with that of an expression before that of its cast.
   *
   * @param singly whether each cast gets a probe of its own, which costs more and names its column
   */
  static List<Probe> of(
      Target root, Casts casts, String input, Collection<String> given, boolean singly) {
    Probes probes = new Probes(root, casts, singly);
    probes.visit(root, input, given, Unknowns.NONE, "", false);
    return probes.probes;
  }

  /** Returns the rows of the batch as the table would hold them, with these columns at least. */
  static String stored(Definition table, Collection<String> given, Set<String> wanted) {
    return stage(
        table,
        Statement.BATCH,
        given,
        Unknowns.NONE.in(table, given),
        table.withInputs(wanted),
        false);
  }

  private void visit(
      Target target,
      String input,
      Collection<String> given,
      Unknowns unknownInput,
      String via,
      boolean converts) {
    Definition table = target.definition();
    Unknowns unknowns = unknownInput.in(table, given);
    Set<String> wanted = new LinkedHashSet<>();
    for (Column column : table.columns().values()) {
      if (converts || wantedAtRoot.contains(column.name())) {
        wanted.add(column.name());
      }
    }
    String rows = stage(table, input, given, unknowns, wanted, converts);
    List<String> stored =
        wanted.stream()
            .map(table.columns()::get)
            .filter(Column::isStored)
            .map(Column::name)
            .toList();
    List<String> computed =
        Stream.of(
                stored.stream().filter(name -> converts || !given.contains(name)).map(Sql::name),
                table.sortingKey().stream()
                    .filter(part -> part.contains("(") || part.contains(" ")),
                table.partExpressions().stream(),
                Stream.of(table.engine().shardingKey(), table.partitionKey())
                    .filter(key -> !key.isEmpty()))
            .flatMap(expressions -> expressions)
            .filter(expression -> !unknowns.affect(expression))
            .toList();
    boolean unknownPartitions = unknowns.affect(table.partitionKey());
    if (!computed.isEmpty() || unknownPartitions) {
      String partitions =
          table.partitionKey().isEmpty()
              ? "0"
              : unknownPartitions ? "count()" : "uniqExact(" + table.partitionKey() + ")";
      add(
          via.isEmpty() ? "a computed column, key, index or TTL of " + table.name() : via,
          computed.isEmpty() ? "0" : String.join(", ", computed),
          partitions,
          rows);
    }
    Map<String, String> checks = new LinkedHashMap<>();
    table.checks().forEach((name, check) -> checks.put("the constraint " + Sql.name(name), check));
    EngineChecks.of(table).forEach((rule, check) -> checks.put("the rule \"" + rule + "\"", check));
    checks.forEach(
        (subject, check) -> {
          if (!unknowns.affect(check) && wanted.containsAll(table.columnsIn(check))) {
            require(subject + " of " + table.name() + " rejects the row", check, rows);
          }
        });
    requireKept(
        casts.in(table).stream()
            .filter(cast -> wanted.contains(cast.column().name()))
            .filter(cast -> isComputed(cast.column(), given))
            .filter(cast -> !unknowns.affect(cast.kept()))
            .toList(),
        "its expression",
        target,
        wanted,
        rows);
    for (String projection : table.projections()) {
      // One that reads a part's own columns cannot run on anything else.
      if (!projection.contains("_part")
          && !projection.contains("_block")
          && !unknowns.affect(projection)) {
        add("a projection of " + table.name(), "*", "0", over(Fragment.of(projection), rows));
      }
    }
    target.shardTables().forEach(shard -> visit(shard, rows, stored, unknowns, via, converts));
    target.knownViews().forEach(view -> visit(view, table.name(), rows, unknowns));
  }

  private void visit(Target.KnownView view, TableName source, String rows, Unknowns unknowns) {
    Definition definition = view.query();
    Target target = view.target();
    String via = "the view " + definition.name();
    Optional<Unknowns.Query> query = unknowns.through(definition.select());
    if (query.isPresent()) {
      String output = "(" + ViewQuery.over(query.get().select(), source, rows) + ")";
      Set<String> given = definition.columns().keySet();
      Unknowns unknown = query.get().unknowns();
      visit(target, output, given, unknown, via, true);
      requireKept(
          casts.in(definition).stream()
              .filter(cast -> !unknown.names().contains(cast.column().name()))
              .toList(),
          via,
          target,
          given,
          output);
    } else if (target.reached().anyMatch(table -> !table.definition().partitionKey().isEmpty())) {
      // For all that is known, each row goes to a partition of its own.
      add(via, "0", "count()", rows);
    }
  }

  static boolean isComputed(Column column, Collection<String> given) {
    return column.kind() == Column.Kind.ALIAS || !given.contains(column.name());
  }

  /** A tombstone's values are never read, and to refuse it would leave its row alive. */
  private void requireKept(
      List<Casts.Cast> casts, String giver, Target target, Set<String> present, String rows) {
    Definition table = target.definition();
    String unlessDeleted =
        deleteColumn(target)
            .filter(present::contains)
            .map(flag -> " OR " + Sql.name(flag) + " = 1")
            .orElse("");
    if (singly) {
      for (Casts.Cast cast : casts) {
        Column column = cast.column();
        require(
            "column %s of %s is %s, and would change the %s that %s gives. Widen the column, or convert the value explicitly."
                .formatted(
                    Sql.name(column.name()), table.name(), column.type(), cast.from(), giver),
            cast.kept() + unlessDeleted,
            rows);
      }
    } else if (!casts.isEmpty()) {
      String kept = casts.stream().map(Casts.Cast::kept).collect(Collectors.joining(" AND "));
      require("a cast into " + table.name() + " would change a value", kept + unlessDeleted, rows);
    }
  }

  private static Optional<String> deleteColumn(Target target) {
    return target
        .withShards()
        .flatMap(table -> table.definition().engine().deleteColumn().stream())
        .findFirst();
  }

  private void require(String reason, String condition, String rows) {
    probes.add(new Probe(reason, false, query(throwUnless(condition), "0", rows)));
  }

  static String throwUnless(String condition) {
    return "throwIf(NOT ifNull(" + condition + ", 0))";
  }

  private static String over(Fragment projection, String rows) {
    int from = projection.find(0, Set.of("WHERE", "GROUP", "ORDER"));
    return "(%s FROM %s %s)"
        .formatted(projection.slice(0, from), rows, projection.slice(from, projection.size()));
  }

  private void add(String subject, String expressions, String partitions, String rows) {
    probes.add(new Probe(subject + " rejects the row", true, query(expressions, partitions, rows)));
  }

  /** Summing {@code ignore} forces every expression; a plain count would skip them. */
  private static String query(String expressions, String partitions, String rows) {
    return "SELECT toUInt64(%s + sum(ignore(%s))) FROM %s".formatted(partitions, expressions, rows);
  }

  static String blank(Column column) {
    return "materialize(defaultValueOfTypeName(" + Sql.text(column.type().text()) + "))";
  }

  private static String stage(
      Definition table,
      String input,
      Collection<String> given,
      Unknowns unknowns,
      Set<String> wanted,
      boolean converts) {
    List<String> passed = new ArrayList<>();
    List<String> filled = new ArrayList<>(List.of("*"));
    for (Column column : table.columns().values()) {
      String name = Sql.name(column.name());
      String type = column.type().text();
      if (!wanted.contains(column.name())) {
        continue;
      }
      String blank = blank(column);
      if (unknowns.names().contains(column.name())) {
        filled.add(blank + " AS " + name);
      } else if (!isComputed(column, given)) {
        passed.add(converts ? Sql.cast(name, type) + " AS " + name : name);
      } else if (column.isComputed()) {
        filled.add(Sql.cast(column.expression(), type) + " AS " + name);
      } else {
        // The server makes a missing array of a Nested structure as long as the others.
        filled.add(
            EngineChecks.nestedWith(table, column.name()).stream()
                    .filter(other -> given.contains(other) && wanted.contains(other))
                    .findFirst()
                    .map(other -> "arrayResize(%s, length(%s))".formatted(blank, Sql.name(other)))
                    .orElse(blank)
                + " AS "
                + name);
      }
    }
    return "(SELECT %s FROM (SELECT %s FROM %s))"
        .formatted(
            String.join(", ", filled),
            passed.isEmpty() ? "0 AS _nothing" : String.join(", ", passed),
            input);
  }
}
