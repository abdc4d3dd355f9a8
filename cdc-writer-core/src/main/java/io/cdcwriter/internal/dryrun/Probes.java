package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Writes the queries that compute what an insert would, table by table. A pure function. */
final class Probes {
  /**
   * A query that fails where the insert would, and otherwise gives a count of partitions.
   *
   * @param subject what is at fault if it fails
   */
  record Probe(String subject, String sql) {}

  private final List<Probe> probes = new ArrayList<>();
  private final Set<String> wantedAtRoot;

  private Probes(Target root) {
    wantedAtRoot = columnsRead(root);
  }

  /** Returns the columns that the probes need of the table that is written. */
  static Set<String> columnsRead(Target root) {
    Set<String> read = new LinkedHashSet<>();
    for (Target target : root.withShards().toList()) {
      read.addAll(target.columnsThatInsertsRead());
      // Left out, a value that the source sends would be computed, which may fail.
      Definition table = target.definition();
      read.addAll(table.derivedColumns());
      table.columns().keySet().forEach(name -> read.addAll(EngineChecks.nestedWith(table, name)));
    }
    return read;
  }

  static List<Probe> of(Target root, String input, Collection<String> given) {
    Probes probes = new Probes(root);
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
            add(
                subject + " of " + table.name(),
                "throwIf(NOT ifNull(" + check + ", 0))",
                "0",
                rows);
          }
        });
    for (String projection : table.projections()) {
      // One that reads a part's own columns cannot run on anything else.
      if (!projection.contains("_part")
          && !projection.contains("_block")
          && !unknowns.affect(projection)) {
        add("a projection of " + table.name(), "*", "0", over(Fragment.of(projection), rows));
      }
    }
    target.shardTables().forEach(shard -> visit(shard, rows, stored, unknowns, via, converts));
    target.views().forEach(view -> visit(view, table.name(), rows, unknowns));
  }

  private void visit(Target.View view, TableName source, String rows, Unknowns unknowns) {
    Definition definition = view.definition();
    Target target = view.target();
    if (definition == null || target == null) {
      return;
    }
    String via = "the view " + view.name();
    Optional<Unknowns.Query> query = unknowns.through(definition.select());
    if (query.isPresent()) {
      String output = "(" + ViewQuery.over(query.get().select(), source, rows) + ")";
      visit(target, output, definition.columns().keySet(), query.get().unknowns(), via, true);
    } else if (target.reached().anyMatch(table -> !table.definition().partitionKey().isEmpty())) {
      // For all that is known, each row goes to a partition of its own.
      add(via, "0", "count()", rows);
    }
  }

  private static String over(Fragment projection, String rows) {
    int from = projection.find(0, Set.of("WHERE", "GROUP", "ORDER"));
    return "(%s FROM %s %s)"
        .formatted(projection.slice(0, from), rows, projection.slice(from, projection.size()));
  }

  /** Summing {@code ignore} forces every expression; a plain count would skip them. */
  private void add(String subject, String expressions, String partitions, String rows) {
    probes.add(
        new Probe(
            subject,
            "SELECT toUInt64(%s + sum(ignore(%s))) FROM %s"
                .formatted(partitions, expressions, rows)));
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
      String type = Sql.text(column.type().text());
      if (!wanted.contains(column.name())) {
        continue;
      }
      String blank = "materialize(defaultValueOfTypeName(" + type + "))";
      if (unknowns.names().contains(column.name())) {
        filled.add(blank + " AS " + name);
      } else if (given.contains(column.name()) && column.kind() != Column.Kind.ALIAS) {
        passed.add(converts ? "CAST(%s, %s) AS %s".formatted(name, type, name) : name);
      } else if (column.isComputed()) {
        filled.add("CAST(%s, %s) AS %s".formatted(column.expression(), type, name));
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
