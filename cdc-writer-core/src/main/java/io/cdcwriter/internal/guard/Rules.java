package io.cdcwriter.internal.guard;

import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.Finding.Severity;
import io.cdcwriter.internal.bind.Alterer;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine.Family;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Decides what is unsafe about a schema. A pure function. */
final class Rules {
  private static final Set<Family> WRITABLE =
      Set.of(Family.APPEND_ONLY, Family.REPLACING, Family.DISTRIBUTED, Family.NULL);

  private final Report report = new Report();
  private final Function<Target, String> cluster;

  private Rules(Function<Target, String> cluster) {
    this.cluster = cluster;
  }

  /**
   * Returns the findings, errors first.
   *
   * @param key the source's, or empty if that is the sorting key
   * @param immutable the columns that the caller declares never to change
   * @param cluster gives the cluster that a table's DDL has to name, when a fix needs it
   */
  static List<Finding> findings(
      Schema schema,
      List<String> key,
      Collection<String> immutable,
      Function<Target, String> cluster) {
    Rules rules = new Rules(cluster);
    schema
        .root()
        .withShards()
        .forEach(table -> rules.checkWritten(table, key, immutable, schema.serverZone()));
    schema.root().reached().forEach(rules::checkReached);
    schema.views().forEach(rules::checkView);
    if (!schema.views().isEmpty()) {
      new ViewTargetRules(schema.storage(), key, immutable, schema.serverZone(), rules.report)
          .check(schema.root());
    }
    return rules.report.errorsFirst();
  }

  /** Checks the table that the caller named, or one of its shards. */
  private void checkWritten(
      Target target, List<String> key, Collection<String> immutable, ZoneId serverZone) {
    Definition table = target.definition();
    if (table.isHidden()) {
      return;
    }
    if (OtherLayout.of(table).filter(OtherLayout::collapses).isPresent()) {
      offerTakeOver(
          target,
          Code.UNSUPPORTED_ENGINE,
          Severity.ERROR,
          "The engine %s needs a cancelling row for each change, which the writer does not send. Stop its writer"
              .formatted(table.engine().name()));
    } else if (!WRITABLE.contains(table.engine().family())) {
      report.error(
          table.name(),
          Code.UNSUPPORTED_ENGINE,
          "The engine %s does not keep rows as they are sent.".formatted(table.engine().name()),
          "-- Write to a ReplacingMergeTree or a MergeTree, and feed this table from it with a materialized view.");
    }
    if (table.engine().family() == Family.REPLACING) {
      new ReplacingRules(table, key, immutable, serverZone, fixes(target), report).check();
    }
    List<Column> shadowing =
        table.columns().values().stream()
            .filter(column -> column.kind() == Column.Kind.MATERIALIZED)
            .filter(column -> !Expressions.callsUnstable(column.expression()))
            .toList();
    if (!shadowing.isEmpty()) {
      report.warning(
          table.name(),
          Code.MATERIALIZED_COLUMN,
          "The server computes %s. If the source has such a column, the stored value may differ from the source's."
              .formatted(Sql.names(shadowing.stream().map(Column::name).toList())),
          "-- Only for columns that the source sends. By default the writer runs this itself.\nALTER TABLE %s %s;"
              .formatted(
                  table.name().sql(),
                  shadowing.stream()
                      .map(Alterer::makeWritableClause)
                      .collect(Collectors.joining(", "))));
    }
  }

  /** Checks any table that an insert reaches, view targets included. */
  private void checkReached(Target target) {
    Definition table = target.definition();
    if (table.isHidden()) {
      hidden(table.name(), "SHOW COLUMNS");
      return;
    }
    // It is no error, since a table with these columns may have been ours all along.
    OtherLayout.of(table)
        .filter(layout -> !layout.collapses())
        .ifPresent(
            layout ->
                offerTakeOver(
                    target,
                    Code.OTHER_WRITER,
                    Severity.WARNING,
                    "It has the layout of %s, whose versions can outrank yours, so that your changes do not show. If it is that writer's table, stop that writer"
                        .formatted(layout.writer())));
    Target.Shards shards = target.shards();
    if (shards != null) {
      new ShardRules(table, shards, fixes(target), report).check();
    } else if (target.keepsDuplicates()) {
      checkDeduplication(target);
    }
  }

  private void offerTakeOver(Target target, Code code, Severity severity, String evidence) {
    report.command(
        target.definition().name(),
        code,
        severity,
        evidence
            + " and take the table over, with the command that inspect prints or with Migration.takeOver().",
        fixes(target).takeOver());
  }

  private void checkDeduplication(Target target) {
    Definition table = target.definition();
    Family family = table.engine().family();
    if (family != Family.APPEND_ONLY && family != Family.COMBINING) {
      report.error(
          table.name(),
          Code.NO_DEDUPLICATION,
          "The engine %s cannot recognise a retried insert, so it would get the rows twice."
              .formatted(table.engine().name()),
          "-- Use an engine of the MergeTree family, with a deduplication window.");
    } else if (target.window() == 0) {
      String setting =
          (table.engine().hasReplicas() ? "" : "non_") + "replicated_deduplication_window";
      report.error(
          table.name(),
          Code.NO_DEDUPLICATION,
          setting + " is 0, so an insert that is retried after a lost reply would count twice.",
          "ALTER TABLE %s MODIFY SETTING %s = 1000;".formatted(table.name().sql(), setting));
    }
    if (Expressions.isAlwaysUnstable(table, table.partitionKey())) {
      report.error(
          table.name(),
          Code.UNSTABLE_KEY,
          "The partition key %s comes from a clock or a random number. A retry that lands in another partition is not recognised."
              .formatted(table.partitionKey()),
          fixes(target).withKeys("", table.sortingKey()));
    }
  }

  private void checkView(Target.View view) {
    Definition definition = view.definition();
    TableName target = definition == null ? null : definition.target();
    if (view.hidden()) {
      hidden(target == null ? view.name() : target, "SHOW TABLES, SHOW COLUMNS");
    } else if (view.target() == null && target != null) {
      report.error(
          view.name(),
          Code.MISSING_VIEW_TARGET,
          "The view writes to %s, which does not exist, so every insert fails.".formatted(target),
          "-- Create that table, or:\nDROP VIEW %s;".formatted(view.name().sql()));
    }
  }

  private void hidden(TableName table, String privileges) {
    report.error(
        table,
        Code.HIDDEN_BY_GRANTS,
        "The user's grants hide its definition, so its columns and its engine cannot be checked.",
        "GRANT %s ON %s TO <user>;".formatted(privileges, table.sql()));
  }

  private Fixes fixes(Target target) {
    return new Fixes(target.definition(), () -> cluster.apply(target));
  }
}
