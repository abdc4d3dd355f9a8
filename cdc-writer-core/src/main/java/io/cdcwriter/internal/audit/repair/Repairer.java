package io.cdcwriter.internal.audit.repair;

import io.cdcwriter.CdcException;
import io.cdcwriter.Version;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.audit.verify.ComparedColumns;
import io.cdcwriter.internal.audit.verify.DifferingRows;
import io.cdcwriter.internal.audit.verify.Tally;
import io.cdcwriter.internal.jdbc.JdbcRows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Rehearses a whole repair, and only then writes it. */
public record Repairer(AuditedTable audited, Repair repair) {
  /** In a small table, a few rows are a large share. */
  private static final int FEW_ROWS = 10;

  public Repair.Result run(SourceRows source) {
    audited.requireReplacing();
    audited.requireKeysWithoutSecrets();
    requireReadable();
    Object asOf = asOf();
    Object lowest = lowestVersion();
    try (DifferingRows differingRows = DifferingRows.find(audited, source, true)) {
      requireStableShards(differingRows.layout());
      Comparison found = Tally.of(audited, differingRows);
      requireDistinctKeys(differingRows.layout(), found);
      RepairPlanner plan = new RepairPlanner(audited, differingRows.layout(), lowest, asOf, false);
      plan.mend(differingRows);
      List<String> notes = notes(plan, differingRows.layout(), found, source instanceof JdbcRows);
      if (deletesTooMany(plan.deleted(), found.tableRows())) {
        String refusal =
            "it would delete %s of %s rows. If the source is really complete, raise the share that it may delete."
                .formatted(plan.deleted(), found.tableRows());
        if (repair.applies()) {
          throw new CdcException(refusal + " Nothing was written.");
        }
        notes.add(0, "This repair would be refused: " + refusal);
      }
      if (repair.applies()) {
        audited.requireUnaltered();
        new RepairPlanner(audited, differingRows.layout(), lowest, asOf, true).mend(differingRows);
        audited.requireUnaltered();
      }
      return new Repair.Result(
          found,
          repair.applies(),
          plan.written(),
          plan.deleted(),
          plan.skipped().values().stream().mapToLong(Long::longValue).sum(),
          List.copyOf(notes));
    }
  }

  private boolean deletesTooMany(long deleted, long rows) {
    boolean few = repair.deleteShare() > 0 && deleted <= FEW_ROWS && 2 * deleted <= rows;
    return !few && deleted > repair.deleteShare() * rows;
  }

  private void requireReadable() {
    for (Column column : audited.storedColumns()) {
      if (column.isWritable() && !column.type().supported()) {
        throw new CdcException(
            "a rewritten row would lose its column %s, as a %s cannot be read back"
                .formatted(Sql.name(column.name()), column.type().describe()));
      }
    }
  }

  /**
   * Two keys are one row to the engine if it sorts by a mere function of them, such as a day. The
   * tombstone of the one would then hide the row that is added for the other.
   */
  private void requireDistinctKeys(ComparedColumns layout, Comparison found) {
    Definition table = audited.schema().storage();
    List<Column> blurred = new ArrayList<>(layout.key());
    blurred.removeIf(
        column ->
            table.sortingKey().contains(column.name())
                || table.sortingKey().contains(Sql.name(column.name())));
    boolean trusted =
        !audited.config().keyColumns(audited.schema()).isEmpty()
            && table.withInputs(table.sortingColumns()).containsAll(Columns.names(blurred))
            && found.extra() == 0;
    if (!blurred.isEmpty() && found.missing() > 0 && !trusted) {
      throw new CdcException(
          ("it is not sorted by %s as such, so a row that is added could collide with another key's."
                  + " Name the source's key, or repair missing and extra rows in separate ranges.")
              .formatted(Columns.sql(blurred)));
    }
  }

  private void requireStableShards(ComparedColumns layout) {
    Target.Shards shards = audited.schema().root().shards();
    Definition table = audited.schema().root().definition();
    String sharding = table.engine().shardingKey();
    if (shards != null
        && shards.count() != 1
        && (Expressions.isUnstable(table, sharding) || !layout.decides(table, sharding))) {
      throw new CdcException(
          "its shard does not follow from the key, so a repaired row could miss the stale one");
    }
  }

  private @Nullable Object asOf() {
    Object version = repair.asOf();
    if (version == null) {
      return null;
    }
    return audited.asStored(
        audited
            .schema()
            .versionColumn()
            .orElseThrow(() -> new CdcException("it has no version column to tell newer rows by")),
        version);
  }

  /** Below the floor of a truncate, the writer's next sweep would delete a repaired row. */
  private @Nullable Object lowestVersion() {
    Column column = audited.schema().versionColumn().orElse(null);
    if (column == null) {
      return null;
    }
    if (column.type().isTime()) {
      return audited.asStored(column, Instant.EPOCH);
    }
    BigInteger truncateVersion =
        audited
            .retry()
            .call(() -> audited.truncates().latest(audited.schema()))
            .map(Version::toBigInteger)
            .orElse(BigInteger.ZERO);
    return audited.asStored(column, truncateVersion);
  }

  private List<String> notes(
      RepairPlanner plan, ComparedColumns layout, Comparison found, boolean live) {
    List<String> notes = new ArrayList<>();
    plan.skipped().forEach((reason, rows) -> notes.add("Rows skipped (" + rows + "): " + reason));
    if (plan.written() + plan.deleted() == 0) {
      return notes;
    }
    Schema schema = audited.schema();
    if (schema.versionColumn().isEmpty()) {
      notes.add(
          "The engine has no version column, so writers must be stopped: the last insert wins.");
    } else if (repair.asOf() == null && !live) {
      notes.add(
          "Unless the source is read live, writers must be stopped from before it was saved, or"
              + " their newer rows are overwritten. An as-of version protects those rows.");
    }
    if (schema.duplicatesMatter()) {
      notes.add(
          "Views get the repaired rows and tombstones as new inserts, and may count them again: "
              + schema.views().stream()
                  .map(view -> view.name().toString())
                  .distinct()
                  .collect(Collectors.joining(", ")));
    }
    List<Column> unsent = new ArrayList<>(audited.storedColumns());
    unsent.removeIf(column -> layout.sent().contains(column) || column.isComputed());
    schema.versionColumn().ifPresent(unsent::remove);
    schema.deleteColumn().ifPresent(unsent::remove);
    if (found.missing() > 0 && audited.only().isEmpty() && !unsent.isEmpty()) {
      notes.add("Missing rows get defaults in what the source never sends: " + Columns.sql(unsent));
    }
    List<Column> shadowed =
        layout.compared().stream().filter(c -> c.kind() == Column.Kind.MATERIALIZED).toList();
    if (!shadowed.isEmpty()) {
      notes.add(
          "A later insert or mutation may compute these MATERIALIZED columns again: "
              + Columns.sql(shadowed));
    }
    if (plan.removed() > 0) {
      notes.add(
          "Rows that move to another partition (%s) leave the old one by ALTER TABLE … DELETE."
              .formatted(plan.removed()));
    }
    return notes;
  }
}
