package io.cdcwriter.internal.edit;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.audit.migrate.Copies;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.schema.Rebuild;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Changes columns by exchanging the table with a converted copy, while others may write to it.
 *
 * <p>The copy's name notes which table it was made from, how many columns that had and what rows.
 * The exchange gives the old table that name. So whoever comes next can tell that it has happened,
 * and whether the old table has rows that came too late for the copy.
 */
record Rebuilder(EditedTable table) {
  private static final String UUID = "toString(uuid)";

  private WorkTables copies() {
    return new WorkTables(table, "rebuild");
  }

  void run(List<ColumnChange> changes, String purpose) {
    Engine engine = table.definition().engine();
    if (engine.family() != Engine.Family.REPLACING
        && engine.family() != Engine.Family.APPEND_ONLY) {
      throw new Stop(
          "it takes a rebuild to %s, and a person to rebuild a %s"
              .formatted(purpose, engine.name()));
    }
    table.requireCopyable();
    requireAllReplicas(table.name());
    String mutation = table.awaitMutations();
    String note =
        "%s_%s_%s".formatted(origin(table), table.definition().columns().size(), contents(table));
    EditedTable copy = copies().create(note, changes, purpose);
    copies()
        .fill(
            copy.name(),
            () -> {
              fill(copy, changes);
              requireAllReplicas(copy.name());
              // A second exchange would undo the first, or a later change.
              copies().list().stream()
                  .filter(other -> !other.equals(copy.name()))
                  .forEach(this::discard);
              requireUnaltered(mutation);
            });
    table
        .ddl()
        .run(
            "EXCHANGE TABLES %s AND %s%s"
                .formatted(table.name().sql(), copy.name().sql(), table.onCluster()),
            purpose);
    table.awaitReplicas(UUID, table.name());
    EditedTable old = table.load(copy.name());
    new Rebuilder(table.load(table.name())).finish(old);
    if (!isOriginOf(old.name(), old)) {
      throw EditedTable.notYet("no replica has yet exchanged " + table.name());
    }
  }

  /**
   * A replica that comes back cannot create a copy that has been altered since. It would miss the
   * exchange, and go on showing the old table.
   */
  private void requireAllReplicas(TableName which) {
    String sql =
        "SELECT 1 FROM system.replicas WHERE database = %s AND table IN (%s) GROUP BY database HAVING min(active_replicas) < max(total_replicas)"
            .formatted(
                Sql.text(which.database()),
                Sql.texts(List.of(table.name().table(), which.table())));
    if (table.definition().engine().hasReplicas()
        && !Grants.ifAllowed(() -> table.select(sql)).orElse(List.of()).isEmpty()) {
      throw ServerFault.notYet(
          "a rebuild of %s waits for a replica that is down. Start it, or remove it with SYSTEM DROP REPLICA"
              .formatted(table.name()));
    }
  }

  private void requireUnaltered(String mutation) {
    Definition now = table.load(table.name()).definition();
    String latest = table.awaitMutations();
    if (!now.identity().equals(table.definition().identity())
        || !now.columns().equals(table.definition().columns())
        || !(latest.isEmpty() || latest.equals(mutation))) {
      throw EditedTable.notYet(table.name() + " was altered while it was copied");
    }
  }

  private void fill(EditedTable copy, List<ColumnChange> changes) {
    Map<String, String> values = new LinkedHashMap<>();
    table
        .audited()
        .storedColumns()
        .forEach(column -> values.put(column.name(), Sql.name(column.name())));
    for (ColumnChange change : changes) {
      values.remove(change.old().name());
      if (change.old().isStored()) {
        values.put(change.name(), change.value());
      }
    }
    Rebuild.asItIs(table.definition())
        .inserts(copy.name(), values)
        .forEach(sql -> table.execute(sql));
    table.audited().truncates().carry(table.schema(), copy.schema());
    if (!table.onCluster().isEmpty()) {
      // Each replica then fetches the rows before its turn comes to show them.
      String sync =
          "SYSTEM SYNC REPLICA%s %s LIGHTWEIGHT".formatted(table.onCluster(), copy.name().sql());
      Grants.runIfAllowed(() -> table.execute(sync));
    }
  }

  /** Drops a copy. Until it is renamed, its maker could still exchange it for the table. */
  private void discard(TableName work) {
    TableName taken = copies().newName(copies().noteOf(work));
    table.rename(work, taken, "end an earlier rebuild");
    if (isOriginOf(taken, table.load(taken))) {
      throw EditedTable.notYet("another rebuild of " + table.name() + " came first");
    }
    copies().drop(taken);
  }

  /** Returns what earlier rebuilds have left, but for copies that someone may still be filling. */
  List<EditedTable> unfinished() {
    return copies().list().stream()
        .filter(work -> !isOriginOf(work, table))
        .flatMap(work -> table.find(work).stream())
        .toList();
  }

  /** Takes over the late rows of a table that has been replaced, and gives it its lasting name. */
  void finish(EditedTable old) {
    if (!isOriginOf(old.name(), old)) {
      discard(old.name());
      return;
    }
    table.awaitReplicas(UUID, table.name());
    table.awaitInserts();
    if (!copies().noteOf(old.name()).endsWith(contents(old))) {
      table.audited().truncates().carry(old.schema(), table.schema());
      new MissingRows(old, table, counterparts(old), table.survivors(old)).attach();
    }
    table.rename(
        old.name(), new Copies(table.audited()).datedName(), "keep the table that was rebuilt");
  }

  /** A rebuild keeps the order of the columns, by which one that it has renamed is found. */
  private Map<Column, String> counterparts(EditedTable old) {
    Map<String, Column> now = table.definition().columns();
    List<Column> inOrder = List.copyOf(now.values());
    List<Column> before = List.copyOf(old.definition().columns().values());
    int copied = Integer.parseInt(copies().noteOf(old.name()).split("_", -1)[1]);
    Map<Column, String> values = new LinkedHashMap<>();
    for (Column column : old.audited().storedColumns()) {
      Column same = now.get(column.name());
      int place = before.indexOf(column);
      if (same == null && place < Math.min(inOrder.size(), copied)) {
        same = inOrder.get(place);
      }
      if (same == null
          || (column.type().holdsAllOf(same.type()) && !same.type().holdsAllOf(column.type()))) {
        table.alter(
            List.of(
                (same == null ? "ADD COLUMN IF NOT EXISTS " : "MODIFY COLUMN ")
                    + column.definition()),
            "repeat an ALTER that came during its rebuild");
        throw EditedTable.notYet(table.name() + " was altered while it was exchanged");
      }
      values.put(same, Conversion.sql(Sql.name(column.name()), column.type(), same.type()));
    }
    return values;
  }

  private boolean isOriginOf(TableName work, EditedTable candidate) {
    return copies().noteOf(work).startsWith(origin(candidate));
  }

  private static String origin(EditedTable table) {
    return Copies.hash(table.definition().identity());
  }

  /** Returns what changes with every insert, and with no merge. */
  private static String contents(EditedTable table) {
    AuditedTable audited = table.audited();
    // The digest does not see a tombstone, nor the numbers an insert that was overtaken.
    String lastBlocks =
        "SELECT _partition_id, max(%s) FROM %s GROUP BY 1 ORDER BY 1"
            .formatted(Schema.LAST_BLOCK, table.name().sql());
    String digest =
        new Copies(audited).digest(audited.rows(), audited.visibleRows(), audited.storedColumns());
    return digest
        + Copies.hash(
            table.select(lastBlocks).stream()
                .map(row -> row.text(0) + " " + row.number(1))
                .toList()
                .toString());
  }
}
