package io.cdcwriter.internal.edit;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.audit.migrate.Copies;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Rebuild;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Statement;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * The tables that an edit makes for its own use. Each attempt takes a new name, so none finds rows
 * of another. To take a table's name away is also the one way to make sure that a statement of
 * another process, or of an earlier attempt, has either run or never will.
 *
 * @param kind tells the tables of one purpose from the others
 */
record WorkTables(EditedTable table, String kind) {
  static boolean areNamedIn(String text) {
    return text.matches("(?s).*_cdc_writer_[a-z]+_[0-9a-f]{8}_.*");
  }

  private String prefix() {
    return "_cdc_writer_%s_%s_".formatted(kind, Copies.hash(table.name().table()));
  }

  /** Returns a new name that holds a note. */
  TableName newName(String note) {
    return table.sibling(prefix() + note + "_" + Copies.hash(UUID.randomUUID().toString()));
  }

  String noteOf(TableName work) {
    return work.table().substring(prefix().length(), work.table().lastIndexOf('_'));
  }

  List<TableName> list() {
    String sql =
        "SELECT name FROM system.tables WHERE database = %s AND startsWith(name, %s)"
            .formatted(Sql.text(table.name().database()), Sql.text(prefix()));
    return table.ddl().server().select(Statement.of("edit", sql)).stream()
        .map(row -> table.sibling(row.text(0)))
        .toList();
  }

  /** Creates an empty table like the edited one, with a Keeper path of its own. */
  EditedTable create(String note, List<ColumnChange> changes, String purpose) {
    TableName name = newName(note);
    Definition like = table.definition();
    String suffix = "_" + Copies.hash(name.table());
    boolean secret = Expressions.hasSecret(like.createQuery());
    if (secret && !changes.isEmpty()) {
      throw new Stop(
          "its definition holds a secret that the server hides, so it takes a person to "
              + purpose);
    }
    Rebuild rebuild = Rebuild.asItIs(like);
    String definition = secret ? rebuild.definitionByReference(suffix) : rebuild.definition(suffix);
    for (ColumnChange change : changes) {
      definition = change.applyTo(definition);
      if (change.type().text().contains("Nullable(")
          && table.fixedColumns().contains(change.old().name())) {
        definition = withNullableKey(definition);
      }
    }
    table.ddl().run("CREATE TABLE " + name.sql() + table.onCluster() + " " + definition, purpose);
    table.awaitReplicas("name", table.name(), name);
    return table.load(name);
  }

  private static String withNullableKey(String definition) {
    Fragment sql = Fragment.of(definition);
    int first = sql.find(0, Set.of("SETTINGS")) + 1;
    return first > sql.size()
            || sql.find(first, Set.of("COMMENT")) < first
            || definition.contains("allow_nullable_key")
        ? definition
        : sql.slice(0, first) + " allow_nullable_key = 1, " + sql.slice(first, sql.size());
  }

  /** Runs the work, and drops its table if it fails, so that attempts leave none behind. */
  void fill(TableName work, Runnable steps) {
    try {
      steps.run();
    } catch (CdcException failure) {
      try {
        drop(work);
      } catch (CdcException e) {
        failure.addSuppressed(e);
      }
      throw failure;
    }
  }

  /** Returns when no statement uses the table any more. It must hold nothing but copied rows. */
  void drop(TableName work) {
    table
        .ddl()
        .run(
            "DROP TABLE IF EXISTS "
                + work.sql()
                + table.onCluster()
                + " SYNC SETTINGS max_table_size_to_drop = 0",
            "drop its work table");
  }

  /**
   * Gives a table the rows of another with the same structure. That fires no view, and shares the
   * files.
   *
   * @param verb ATTACH, which on replicas skips a part that equals another, or REPLACE
   */
  static void linkPartitions(String verb, EditedTable from, TableName to) {
    for (Row partition : from.select("SELECT DISTINCT _partition_id FROM " + from.name().sql())) {
      from.execute(
          "ALTER TABLE %s %s PARTITION ID %s FROM %s"
              .formatted(to.sql(), verb, Sql.text(partition.text(0)), from.name().sql()));
    }
  }
}
