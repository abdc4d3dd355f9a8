package io.cdcwriter.internal.guard;

import io.cdcwriter.CdcException;
import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.Finding.Severity;
import io.cdcwriter.SchemaGuard;
import io.cdcwriter.TableOptions;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.schema.BackupName;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.schema.Topology;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Applies the rules to tables as they are now, and tries their views. */
public record Inspector(Server server, Catalog catalog, Topology topology, Retry retry)
    implements SchemaGuard {

  @Override
  public List<Finding> inspect(String databaseOrTable) {
    List<String> parts = TableName.parts(databaseOrTable);
    if (parts.size() > 1) {
      return inspect(databaseOrTable, options -> {});
    }
    List<TableName> tables =
        ask(databaseOrTable, () -> catalog.tablesOf(parts.get(0)))
            .orElseThrow(
                () ->
                    new CdcException("The database " + Sql.name(parts.get(0)) + " does not exist"));
    TableConfig defaults = TableConfig.of(options -> {});
    List<Schema> schemas =
        tables.stream()
            .filter(table -> !isBackup(table, tables))
            .flatMap(table -> load(table).stream())
            .toList();
    // A table that views or a Distributed table feed is judged there, by the rules for that role.
    List<TableName> fed =
        schemas.stream()
            .flatMap(schema -> schema.root().reached().skip(1))
            .map(table -> table.definition().name())
            .toList();
    return withoutNeedlessFixes(
        schemas.stream()
            .flatMap(schema -> ask(databaseOrTable, () -> findings(schema, defaults)).stream())
            .filter(
                finding ->
                    finding.code() != Code.UNSUPPORTED_ENGINE
                        || !fed.contains(TableName.parse(finding.table())))
            .distinct()
            .sorted(Comparator.comparing(Finding::severity))
            .toList(),
        defaults);
  }

  /** Whether it is what a migration or a rebuild has left of another table. Nobody writes to it. */
  private static boolean isBackup(TableName table, List<TableName> tables) {
    return BackupName.original(table).filter(tables::contains).isPresent();
  }

  /** A table that must be taken over gets an engine that needs no deduplication window. */
  private static List<Finding> withoutNeedlessFixes(List<Finding> findings, TableConfig config) {
    List<String> replaced =
        findings.stream()
            .filter(
                finding ->
                    finding.code() == Code.UNSUPPORTED_ENGINE && !config.accepts(finding.code()))
            .filter(finding -> finding.fix().contains("--take-over"))
            .map(Finding::table)
            .toList();
    return findings.stream()
        .filter(
            finding ->
                finding.code() != Code.NO_DEDUPLICATION || !replaced.contains(finding.table()))
        .toList();
  }

  @Override
  public List<Finding> inspect(String table, Consumer<TableOptions> options) {
    TableName name = TableName.parse(table);
    Schema schema = load(name).orElseThrow(() -> new Catalog.Missing(name));
    TableConfig config = TableConfig.of(options);
    return withoutNeedlessFixes(ask(table, () -> findings(schema, config)), config);
  }

  private Optional<Schema> load(TableName name) {
    return ask(name.toString(), () -> catalog.load(name));
  }

  private <T> T ask(String subject, Supplier<T> read) {
    try {
      return retry.call(read);
    } catch (ServerFault fault) {
      throw new CdcException("Cannot inspect " + subject + ": " + fault.getMessage(), fault);
    }
  }

  /**
   * Makes one attempt, and returns the findings that do not rule out writing.
   *
   * @throws UnsafeTableException there are errors that the caller has not accepted
   */
  public List<Finding> requireSafe(Schema schema, TableConfig config) {
    List<Finding> findings = withoutNeedlessFixes(findings(schema, config), config);
    List<Finding> errors =
        findings.stream()
            .filter(
                finding -> finding.severity() == Severity.ERROR && !config.accepts(finding.code()))
            .toList();
    if (!errors.isEmpty()) {
      throw new UnsafeTableException(schema.name().toString(), errors);
    }
    return findings;
  }

  /** Makes one attempt. Errors come first. */
  public List<Finding> findings(Schema schema, TableConfig config) {
    List<Finding> findings =
        new ArrayList<>(
            Rules.findings(
                schema,
                config.keyColumns(schema),
                config.immutableColumns(schema),
                this::clusterOf));
    if (!schema.views().isEmpty()
        && findings.stream().noneMatch(finding -> finding.code() == Code.HIDDEN_BY_GRANTS)) {
      new DryRun(server, schema)
          .obstacle()
          .ifPresentOrElse(
              fault -> findings.add(0, noDryRun(schema, fault)),
              () -> findings.addAll(new StaleViews(server).check(schema.root())));
      findings.addAll(0, new ViewGrants(server).check(schema.root()).toList());
    }
    findings.addAll(0, withoutReplicas(schema));
    return List.copyOf(findings);
  }

  /** Returns a warning for each view's target that a truncate leaves as it is. */
  public static List<Finding> afterTruncate(Schema schema) {
    Report report = new Report();
    for (Target.View view : schema.isKeyed() ? List.<Target.View>of() : schema.views()) {
      Target target = view.target();
      if (target != null && target.definition().engine().family() != Engine.Family.NULL) {
        report.warning(
            target.definition().name(),
            Code.UNSAFE_VIEW_TARGET,
            "The source has truncated %s, and whatever the view %s made of its rows stays in %s."
                .formatted(schema.name(), view.name(), target.definition().name()),
            "-- Unless it is meant to keep them, pause the writer, empty the target and fill it again with the view's query.");
      }
    }
    return report.errorsFirst();
  }

  private String clusterOf(Target table) {
    String database = table.definition().name().database();
    if (!table.location().cluster().isEmpty()) {
      return topology.replicatesDdl(database) ? "" : table.location().cluster();
    }
    if (table.shards() != null) {
      return topology.clusterForAlter(database);
    }
    try {
      return table.definition().engine().isReplicated()
          ? topology.placement(database, database).cluster()
          : "";
    } catch (Stop unknown) {
      return Fixes.UNKNOWN_CLUSTER;
    }
  }

  private List<Finding> withoutReplicas(Schema schema) {
    List<Finding> findings =
        schema
            .root()
            .reached()
            .filter(table -> table.location().cluster().isEmpty())
            .map(Target::definition)
            .filter(table -> table.engine().name().endsWith("MergeTree"))
            .filter(table -> !table.engine().hasReplicas())
            .map(Inspector::notReplicated)
            .toList();
    return findings.isEmpty() || topology.reachesSeveralServers() ? findings : List.of();
  }

  private static Finding notReplicated(Definition table) {
    return new Finding(
        table.name().toString(),
        Code.NOT_REPLICATED,
        Severity.ERROR,
        "The URLs lead to several servers, and a %s keeps its rows on the one that got them."
            .formatted(table.engine().name()),
        "-- Use the engine Replicated%s, or give the URL of one server."
            .formatted(table.engine().name()));
  }

  private static Finding noDryRun(Schema schema, ServerFault fault) {
    return new Finding(
        schema.name().toString(),
        Code.NO_DRY_RUN,
        Severity.ERROR,
        "Its views fail even on no rows (%s). A view that fails in a real insert leaves rows behind."
            .formatted(fault.getMessage()),
        "-- Mend the view, or let the user read the tables and dictionaries that it reads:\nGRANT SELECT ON <table> TO <user>;");
  }
}
