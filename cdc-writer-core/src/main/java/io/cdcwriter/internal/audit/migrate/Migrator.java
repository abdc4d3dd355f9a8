package io.cdcwriter.internal.audit.migrate;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.Migration;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Rebuild;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Copies a table, checks the copy and exchanges the two.
 *
 * <p>It keeps no state of its own. The copy's name holds a hash of the plan and one of the rows
 * that it was made from. So a later run finds a copy that it can finish, never has to empty one,
 * and can tell even after the exchange whether the old table was written to.
 */
public final class Migrator {
  private static final String INFIX = "_migrating_";
  private static final int PLAN_DIGITS = 16;
  private static final int ROWS_DIGITS = 16;

  /** A replica that is down runs the same statements, in order, when it is back. */
  private static final Map<String, String> SKIP_INACTIVE =
      Map.of("distributed_ddl_output_mode", "none_only_active");

  private record Step(String text, Runnable work) {}

  private final AuditedTable audited;
  private final Migration migration;
  private final TableName name;
  private final CopyPlan plan;
  private final Rebuild rebuild;
  private final Copies copies;
  private final List<Step> steps = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private String onCluster = "";

  public Migrator(AuditedTable audited, Migration migration) {
    this.audited = audited;
    this.migration = migration;
    copies = new Copies(audited);
    name = audited.schema().name();
    plan = plan(audited, migration);
    rebuild = plan.rebuild();
  }

  private static CopyPlan plan(AuditedTable audited, Migration migration) {
    Definition table = audited.schema().storage();
    if (audited.schema().isDistributed()) {
      throw new CdcException(
          "it is a Distributed table. Migrate %s on each shard, then give this table the same columns."
              .formatted(table.name()));
    }
    boolean addsInsertedAt =
        migration.addsInsertedAt() && !table.columns().containsKey(Rebuild.INSERTED_AT);
    if (migration.takesOver()) {
      return TakeOver.of(audited, addsInsertedAt);
    }
    if (!audited.schema().isKeyed()) {
      throw new CdcException(
          "its engine is %s, in which no row replaces another%s"
              .formatted(table.engine().name(), TakeOver.hint(table)));
    }
    return NewVersion.of(table, migration, addsInsertedAt);
  }

  public Migration.Result run() {
    List<TableName> leftovers = leftovers();
    TableName work = leftovers.stream().filter(this::isExchanged).findFirst().orElse(null);
    if (work == null && rebuild.isDone()) {
      return new Migration.Result(migration.applies(), List.of(), "", List.of());
    }
    onCluster =
        Ddl.onCluster(
            new MigrationChecks(audited).clusterForDdl(audited.services().settings().cluster()));
    if (work == null) {
      work = planCopy();
    } else if (!rebuild.isDone()) {
      throw new CdcException(
          "an earlier migration is not finished. Run it again, or rename " + work + ".");
    }
    TableName dated = copies.datedName();
    planFinish(work, dated);
    for (TableName leftover : leftovers) {
      if (!leftover.equals(work)) {
        notes.add(leftover + " is the copy of an earlier attempt. It can be dropped.");
      }
    }
    if (migration.applies()) {
      if (!audited.services().settings().allowDdl()) {
        throw new CdcException("DDL is switched off");
      }
      for (int i = 0; i < steps.size(); i++) {
        audited.tell("step %s of %s".formatted(i + 1, steps.size()));
        steps.get(i).work().run();
      }
    }
    return new Migration.Result(
        migration.applies(),
        steps.stream().map(Step::text).toList(),
        dated.toString(),
        List.copyOf(notes));
  }

  private TableName planCopy() {
    requireCopyableSecrets();
    new MigrationChecks(audited).requireAllRowsVisible();
    notes.add("Stop the writers first, and start them again when this has finished.");
    notes.addAll(plan.check());
    Definition table = rebuild.table();
    audited.tell("hashing the table");
    String rows = digest(name, rebuild.stored());
    String mark = planHash(table.identity(), rebuild.definition("")) + rows;
    TableName copy = new TableName(name.database(), name.table() + INFIX + mark);
    String definition =
        Expressions.hasSecret(table.createQuery())
            ? rebuild.definitionByReference("_" + mark)
            : rebuild.definition("_" + mark);
    sql("CREATE TABLE IF NOT EXISTS " + copy.sql() + onCluster + " " + definition);
    if (!table.ttls().isEmpty()) {
      // Otherwise the copy could expire rows that the table still has, and fail its check.
      sql("SYSTEM STOP TTL MERGES" + onCluster + " " + copy.sql());
    }
    for (String insert : plan.inserts(copy)) {
      Statement statement = audited.statement(insert).with(Copies.SETTINGS);
      steps.add(new Step(insert, () -> audited.retry().run(() -> rowsOf(name).execute(statement))));
    }
    if (isReplicated()) {
      sql("SYSTEM SYNC REPLICA" + onCluster + " " + copy.sql() + " LIGHTWEIGHT");
    }
    check(
        "the copy has the same winner for every key, and nothing was written",
        () -> compare(copy, rows));
    if (plan.keepsVersions()) {
      check(
          "carry over the floor of any truncate",
          () ->
              audited
                  .retry()
                  .run(() -> audited.truncates().carry(audited.schema(), audited.reload(copy))));
    }
    // Not repeated after a failure: if it did happen, a second one would undo it.
    String exchange = "EXCHANGE TABLES " + name.sql() + " AND " + copy.sql() + onCluster;
    steps.add(new Step(exchange, () -> execute(exchange)));
    if (rebuild.addsInsertedAt()) {
      notes.add("The rows so far get the time of the migration as " + Rebuild.INSERTED_AT + ".");
    }
    return copy;
  }

  private void requireCopyableSecrets() {
    if (Expressions.hasSecret(rebuild.definitionByReference(""))) {
      throw new CdcException(
          "its keys, TTL or settings hold a secret that the server hides, so the copy would"
              + " differ. Rebuild it by hand.");
    }
    if (Expressions.hasSecret(rebuild.table().createQuery()) && rebuild.changesColumns()) {
      throw new CdcException(
          "its definition holds a secret that the server hides, so it can be copied only with the"
              + " columns that it has. "
              + (migration.takesOver() ? "Rebuild it by hand." : "Add the new ones to it first."));
    }
  }

  private void planFinish(TableName old, TableName dated) {
    if (!rebuild.table().ttls().isEmpty()) {
      sql("SYSTEM START TTL MERGES" + onCluster + " " + name.sql());
    }
    String rename = "RENAME TABLE " + old.sql() + " TO " + dated.sql() + onCluster;
    check(
        "nothing reached the old table before the exchange",
        () -> {
          if (!isExchanged(old)) {
            throw new CdcException(
                "another migration has exchanged the tables too. Run this again.");
          }

          List<Column> columns =
              audited.reload(old).columns().values().stream().filter(Column::isStored).toList();
          if (!old.table().endsWith(digest(old, columns))) {
            throw new CdcException(
                ("the new table is in place, but the old one changed at the last moment, and those"
                        + " changes are only in %s. Repair the table from its source, then run: %s")
                    .formatted(old, rename));
          }
        });
    steps.add(new Step(rename, () -> execute(rename)));
  }

  private void compare(TableName copy, String rows) {
    String copied = digest(copy, plan.keptColumns());
    String wanted =
        plan.wantedRows().equals(audited.visibleRows())
            ? rows
            : copies.digest(rowsOf(name), plan.wantedRows(), plan.keptColumns());
    if (!digest(name, rebuild.stored()).equals(rows)) {
      throw new CdcException(
          "rows were written or expired during the copy. The table is as it was. Stop its writers"
              + " and run this again.");
    }
    audited.requireUnaltered();
    if (!copied.equals(wanted)) {
      throw new CdcException(
          "the copy %s differs from it. The table is as it was. Drop the copy to start afresh."
              .formatted(copy));
    }
  }

  private List<TableName> leftovers() {
    String pattern =
        Pattern.quote(name.table() + INFIX) + "[0-9a-f]{" + (PLAN_DIGITS + ROWS_DIGITS) + "}";
    return copies.tables().stream().filter(table -> table.table().matches(pattern)).toList();
  }

  /** The first digits of a copy's name hash the identity of the table that it is a copy of. */
  private boolean isExchanged(TableName work) {
    String own = Copies.hash(audited.reload(work).identity());
    return work.table().startsWith(name.table() + INFIX + own);
  }

  private static String planHash(String identity, String definition) {
    return Copies.hash(identity) + Copies.hash(definition);
  }

  private String digest(TableName table, List<Column> columns) {
    return copies.digest(rowsOf(table), table.sql() + " FINAL", columns);
  }

  private boolean isReplicated() {
    return rebuild.table().engine().hasReplicas();
  }

  private ConsistentReads rowsOf(TableName table) {
    // A plan changes nothing, so it is made on a replica that cannot sync too.
    String engine = migration.applies() ? rebuild.table().engine().name() : "";
    return new ConsistentReads(audited.server(), table, engine);
  }

  private void sql(String sql) {
    steps.add(new Step(sql, () -> audited.retry().run(() -> execute(sql))));
  }

  private void check(String what, Runnable work) {
    steps.add(new Step("-- " + what, work));
  }

  private void execute(String sql) {
    audited.server().execute(audited.statement(sql).with(SKIP_INACTIVE));
  }
}
