package io.cdcwriter.internal.audit.migrate;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.guard.OtherLayout;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.schema.Rebuild;
import io.cdcwriter.internal.schema.RowHash;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The copy of another writer's table. Its versions cannot be compared with the next writer's, so
 * every row starts at 0. A tombstone at 0 would hide nothing, so deleted rows are left behind.
 *
 * <p>A Replacing table's version and flag keep their names, for the queries that read them. A
 * Collapsing table's version may be a column of the source, so it keeps its values instead.
 */
final class TakeOver implements CopyPlan {
  private final AuditedTable audited;
  private final OtherLayout layout;
  private final Definition table;
  private final Rebuild rebuild;

  /** The sorting key, without the version that VersionedCollapsingMergeTree adds to it. */
  private final List<String> key;

  private TakeOver(AuditedTable audited, OtherLayout layout, boolean addsInsertedAt) {
    this.audited = audited;
    this.layout = layout;
    table = audited.schema().storage();
    key = table.sortingKey().stream().filter(part -> !isCollapsingVersion(part)).toList();
    FieldColumns columns = audited.schema().fields();
    List<Column> redefined = new ArrayList<>();
    String version = columns.newEngineColumn("_version", "UInt128").name();
    if (!layout.collapses()) {
      version = layout.version().orElseThrow();
      redefined.add(Columns.plain(version, "UInt128"));
    }
    String flag = layout.marker();
    if (layout.isSign()) {
      flag = columns.newEngineColumn("_deleted", "UInt8").name();
      String sign = "if(%s, -1, 1)".formatted(Sql.name(flag));
      redefined.add(new Column(layout.marker(), ColumnType.parse("Int8"), Column.Kind.ALIAS, sign));
    } else {
      redefined.add(Columns.plain(flag, "UInt8"));
    }
    rebuild =
        new Rebuild(
            table,
            version,
            Optional.of(flag),
            addsInsertedAt,
            table.partitionKey(),
            // An ORDER BY that does not name the version stays, and with it the primary key.
            ordersByVersion() ? key : table.sortingKey(),
            redefined);
  }

  /** A table that was taken over is left as it is, so that a second run keeps its versions. */
  static CopyPlan of(AuditedTable audited, boolean addsInsertedAt) {
    Optional<OtherLayout> layout = OtherLayout.of(audited.schema().storage());
    if (layout.isPresent()) {
      return new TakeOver(audited, layout.get(), addsInsertedAt);
    }
    Optional<Column> version = audited.schema().versionColumn().filter(TakeOver::isOurVersion);
    Optional<String> flag = audited.schema().deleteColumn().map(Column::name);
    if (version.isEmpty() || flag.isEmpty()) {
      throw new CdcException(
          "it is neither a Collapsing table nor a ReplacingMergeTree in the layout of Altinity's"
              + " sink or PeerDB. Name its version and delete columns instead of taking it over.");
    }
    return new NewVersion(
        Rebuild.aroundColumns(
            audited.schema().storage(), version.get().name(), flag, addsInsertedAt));
  }

  private static boolean isOurVersion(Column version) {
    return version.type().isInteger() && version.type().bits() >= 128;
  }

  /** Returns a sentence to add to a message if the table can be taken over, or else nothing. */
  static String hint(Definition table) {
    return OtherLayout.of(table).isPresent()
        ? ". This table can be taken over, with --take-over or Migration.takeOver()."
        : "";
  }

  private boolean isCollapsingVersion(String part) {
    Fragment sql = Fragment.of(part);
    return isVersionedCollapsing()
        && sql.size() == 1
        && layout.version().equals(Optional.of(sql.value(0)));
  }

  private boolean isVersionedCollapsing() {
    return layout.collapses() && layout.version().isPresent();
  }

  private boolean ordersByVersion() {
    Fragment create = Fragment.of(table.createQuery());
    int engine = create.find(0, Set.of("ENGINE"));
    int order = create.find(engine, Set.of("ORDER"));
    int end = create.find(order, Set.of("SAMPLE", "TTL", "SETTINGS", "COMMENT"));
    return isVersionedCollapsing()
        && table
            .columnsIn(create.slice(order, end).toString())
            .contains(layout.version().orElseThrow());
  }

  @Override
  public Rebuild rebuild() {
    return rebuild;
  }

  @Override
  public List<String> check() {
    if (key.isEmpty()) {
      throw new CdcException(
          "its sorting key does not tell its rows apart. Load a new table instead.");
    }
    requireUnusedInKeys();
    audited.schema().root().views().forEach(this::requireUnharmed);
    List<String> notes = new ArrayList<>();
    if (isVersionedCollapsing()) {
      keysWithSeveralRows().ifPresent(notes::add);
    } else if (layout.collapses()) {
      requireNoCancelledRow();
    }
    notes.add(
        "The rows get the version 0 in %s, so any change replaces them. Deleted rows stay in the old table only."
            .formatted(Sql.name(rebuild.version())));
    if (layout.isSign()) {
      notes.add(
          Sql.name(layout.marker())
              + " becomes an ALIAS. Read the table with FINAL, not by summing it.");
    }
    return notes;
  }

  private void requireUnusedInKeys() {
    List<String> expressions = new ArrayList<>(key);
    expressions.add(table.partitionKey());
    expressions.addAll(table.ttls());
    String column = layout.collapses() ? layout.marker() : rebuild.version();
    Set<String> read = table.inputsOf(String.join(", ", expressions));
    if (read.contains(column)) {
      throw new CdcException(
          "its keys or its TTL read %s, whose values would change. Rebuild it by hand."
              .formatted(Sql.name(column)));
    }
  }

  private void requireUnharmed(Target.View view) {
    Definition query = view.definition();
    Target target = view.target();
    if (query == null || view.hidden()) {
      throw new CdcException("the user's grants hide the view " + view.name() + " or its target");
    }
    Set<String> read = table.columnsReadBy(query.select());
    if (layout.isSign() && read.contains(layout.marker())) {
      throw new CdcException(
          "the view %s reads %s, and would get no more rows that cancel others. Drop the view first."
              .formatted(view.name(), Sql.name(layout.marker())));
    }
    if (target == null || layout.collapses() || !read.contains(rebuild.version())) {
      return;
    }
    for (Definition fed : target.reached().map(Target::definition).toList()) {
      if (fed.engine()
          .versionColumn()
          .map(fed.columns()::get)
          .filter(version -> !isOurVersion(version))
          .isPresent()) {
        throw new CdcException(
            "the view %s passes its versions to %s, where new rows would lose to the old. Take that table over first, or drop the view."
                .formatted(view.name(), fed.name()));
      }
    }
  }

  /** Where the ORDER BY names the version, such rows may well be distinct rows of the source. */
  private Optional<String> keysWithSeveralRows() {
    String version = Sql.name(layout.version().orElseThrow());
    long keys =
        count(
            "(SELECT 1 FROM %s GROUP BY %s HAVING uniqExact(%s) > 1)"
                .formatted(liveRows(), String.join(", ", key), RowHash.of(keptColumns())));
    if (keys == 0) {
      return Optional.empty();
    }
    String found = "%s keys have several rows that no row cancels".formatted(keys);
    if (ordersByVersion()) {
      throw new CdcException(
          found + ", and the new table could keep only one. Cancel the others first.");
    }
    return Optional.of("%s. Each keeps the row with the highest %s.".formatted(found, version));
  }

  /**
   * FINAL takes the partitions in the order of their names. So until a pair has merged, the old
   * state of a row that moved can show in place of the new one.
   */
  private void requireNoCancelledRow() {
    if (table.sortingColumns().containsAll(table.columnsIn(table.partitionKey()))) {
      return;
    }
    String sql =
        "(SELECT %1$s AS _cdc_row FROM %2$s) WHERE _cdc_row NOT IN"
            + " (SELECT %1$s FROM %2$s SETTINGS do_not_merge_across_partitions_select_final = 1)";
    if (count(sql.formatted(RowHash.of(keptColumns()), liveRows())) > 0) {
      throw new CdcException(
          "FINAL shows rows that are cancelled, as they moved between partitions. First run: OPTIMIZE TABLE %s FINAL"
              .formatted(table.name().sql()));
    }
  }

  private long count(String from) {
    Statement query = audited.statement("SELECT count() FROM " + from);
    return audited.retry().call(() -> audited.rows().select(query)).stream()
        .mapToLong(row -> row.number(0))
        .sum();
  }

  private String liveRows() {
    return table.name().sql() + " FINAL WHERE " + layout.live();
  }

  @Override
  public String wantedRows() {
    if (!isVersionedCollapsing()) {
      return liveRows();
    }
    // The hash settles a tie in the same way for the copy and for its check.
    return "(SELECT %1$s FROM %2$s ORDER BY %3$s DESC, %4$s LIMIT 1 BY %5$s)"
        .formatted(
            Columns.sql(keptColumns()),
            liveRows(),
            Sql.name(layout.version().orElseThrow()),
            RowHash.of(keptColumns()),
            String.join(", ", key));
  }

  @Override
  public List<String> inserts(TableName copy) {
    return List.of(
        "INSERT INTO %1$s (%2$s) SELECT %2$s FROM %3$s"
            .formatted(copy.sql(), Columns.sql(keptColumns()), wantedRows()));
  }

  @Override
  public List<Column> keptColumns() {
    List<String> redefined = Columns.names(rebuild.redefined());
    return rebuild.stored().stream().filter(column -> !redefined.contains(column.name())).toList();
  }

  @Override
  public boolean keepsVersions() {
    return false;
  }
}
