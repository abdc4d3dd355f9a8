package io.cdcwriter.internal.audit.repair;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.audit.verify.ComparedColumns;
import io.cdcwriter.internal.audit.verify.DifferingRows;
import io.cdcwriter.internal.audit.verify.Mismatch;
import io.cdcwriter.internal.audit.verify.RowLocation;
import io.cdcwriter.internal.audit.verify.SourceBatch.Computed;
import io.cdcwriter.internal.audit.verify.Spill.Group;
import io.cdcwriter.internal.audit.verify.Spill.Side;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.InsertPolicy;
import io.cdcwriter.internal.insert.Inserter;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns mismatches into rows and tombstones, at the versions that are stored: of equal versions,
 * the later insert wins. That does not hold across partitions, so there the stale row is removed.
 */
final class RepairPlanner {
  /** Keeps a statement far below the server's limit on its length. */
  private static final int IDS_PER_STATEMENT = 4000;

  /**
   * A row to write.
   *
   * @param replaced the visible row that it stands in for
   * @param physical all that is stored for its key
   */
  private record Rewrite(
      Map<String, @Nullable Object> row,
      @Nullable Object version,
      @Nullable List<@Nullable Object> replaced,
      List<RowLocation> physical) {}

  private final AuditedTable audited;
  private final Schema schema;
  private final Inserter inserter;
  private final DryRun dryRun;
  private final ComparedColumns layout;
  private final @Nullable Object lowest;
  private final @Nullable Object asOf;
  private final boolean writes;
  private final Map<String, Column> columns;
  private final List<Column> derived;

  private final Set<String> tombstoneNeeds;
  private final boolean rowsCanMove;
  private final List<Rewrite> rewrites = new ArrayList<>();
  private final List<Map<String, @Nullable Object>> tombstones = new ArrayList<>();
  private final List<String> rivals = new ArrayList<>();
  private final ValueCopier meter = new ValueCopier(Long.MAX_VALUE);
  private final Map<String, Long> skipped = new TreeMap<>();
  private long written;
  private long deleted;
  private long removed;

  RepairPlanner(
      AuditedTable audited,
      ComparedColumns layout,
      @Nullable Object lowest,
      @Nullable Object asOf,
      boolean writes) {
    this.audited = audited;
    this.layout = layout;
    this.lowest = lowest;
    this.asOf = asOf;
    this.writes = writes;
    schema = audited.schema();
    columns = schema.columns();
    Services services = audited.services();
    InsertPolicy policy = InsertPolicy.of(schema).withAnyPartitions();
    inserter = new Inserter(services, services.events(schema.name().toString()), schema, policy);
    dryRun = new DryRun(audited.server(), schema);
    derived =
        layout.fetched().stream()
            .filter(c -> c.kind() == Column.Kind.MATERIALIZED && !layout.sent().contains(c))
            .toList();
    tombstoneNeeds = schema.columnsThatTombstonesNeed();
    rowsCanMove = !layout.decides(schema.storage(), Columns.sql(RowLocation.position(schema)));
  }

  /**
   * Whether the server is to compute a column anew: it is a clock, or what it reads has changed.
   * Any other that the source does not give keeps its stored value, as under a patch.
   */
  private boolean isRecomputed(Column column, List<Column> changed) {
    List<Column> inputs =
        schema.storage().withInputs(Set.of(column.name())).stream().map(columns::get).toList();
    List<Column> unstored = inputs.stream().filter(c -> c.kind() == Column.Kind.EPHEMERAL).toList();
    return layout.sent().containsAll(unstored)
        && (!unstored.isEmpty()
            || !Collections.disjoint(inputs, changed)
            || Expressions.callsUnstable(column.expression()));
  }

  void mend(DifferingRows differingRows) {
    String verb = writes ? "writing the repair: " : "planning the repair: ";
    differingRows.forEach(this::add, done -> audited.tell(verb + done + "%"));
    flush();
    removeRivals();
  }

  private void add(Group group) {
    List<Mismatch> mismatches = Mismatch.in(group, layout, true);
    List<RowLocation> physical =
        Stream.concat(group.rows(Side.PHYSICAL).stream(), group.rows(Side.VISIBLE).stream())
            .map(RowLocation::endOf)
            .distinct()
            .toList();
    Object newest = lowest;
    for (RowLocation place : physical) {
      newest = RowLocation.higher(newest, place.version());
    }
    boolean unfit = mismatches.stream().anyMatch(mismatch -> !mismatch.problem().isEmpty());
    for (Mismatch mismatch : mismatches) {
      List<@Nullable Object> source = mismatch.source();
      List<@Nullable Object> stored = mismatch.stored();
      if (unfit) {
        skip("a column cannot hold the source's value.");
      } else if (asOf != null && RowLocation.compare(newest, asOf) > 0) {
        skip("the table has a change or a truncate that is newer than the as-of version.");
      } else if (mismatch.columns().isEmpty() && !audited.only().isEmpty()) {
        skip("a repair of some columns neither adds nor deletes rows.");
      } else if (source != null) {
        rewrite(source, mismatch, newest, physical);
      } else if (stored != null) {
        delete(stored, group);
      }
    }
    if (meter.bytes() > audited.stageBytes()) {
      flush();
    }
  }

  private void delete(List<@Nullable Object> stored, Group group) {
    long sorting = RowLocation.endOf(stored).sorting();
    if (schema.deleteColumn().isEmpty()) {
      skip("the engine has no delete column. Migrate the table first.");
    } else if (group.rows(Side.VISIBLE).stream()
            .map(RowLocation::endOf)
            .filter(place -> place.sorting() == sorting)
            .count()
        > 1) {
      skip("the key is on several shards, and an insert reaches only one.");
    } else {
      bury(stored);
      deleted++;
    }
  }

  private void bury(List<@Nullable Object> stored) {
    Map<String, @Nullable Object> tombstone = Columns.toMap(layout.fetched(), stored);
    tombstone.keySet().retainAll(tombstoneNeeds);
    tombstones.add(stamp(tombstone, RowLocation.endOf(stored).version(), true));
  }

  private void rewrite(
      List<@Nullable Object> source,
      Mismatch mismatch,
      @Nullable Object newest,
      List<RowLocation> physical) {
    List<@Nullable Object> stored = mismatch.stored();
    Map<String, @Nullable Object> given = Columns.toMap(layout.given(), source);
    // A source that sends the version may be ahead of the table, and then its own is the right one.
    Object own = schema.versionColumn().map(column -> given.get(column.name())).orElse(null);
    Object version = own instanceof Computed ? newest : RowLocation.higher(newest, own);
    if (stored != null
        && !mismatch.columns().isEmpty()
        && mismatch.columns().equals(schema.versionColumn().stream().toList())
        && RowLocation.compare(version, own) > 0) {
      skip("only the version differs, and a stored version cannot be lowered.");
      return;
    }
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    if (stored != null) {
      row.putAll(Columns.toMap(layout.fetched(), stored));
      derived.stream()
          .filter(column -> isRecomputed(column, mismatch.columns()))
          .forEach(column -> row.remove(column.name()));
    }
    row.putAll(given);
    layout
        .marker()
        .ifPresent(marker -> row.putIfAbsent(marker.column().name(), marker.liveValue()));
    if (stored != null) {
      // The source may spell the key otherwise, which would make it a second row.
      row.putAll(Columns.toMap(layout.key(), stored));
    }
    row.values().removeIf(Computed.class::isInstance);
    rewrites.add(new Rewrite(stamp(row, version, false), version, stored, physical));
  }

  private Map<String, @Nullable Object> stamp(
      Map<String, @Nullable Object> row, @Nullable Object version, boolean isDeleted) {
    schema.storage().engine().versionColumn().ifPresent(name -> row.put(name, version));
    schema.storage().engine().deleteColumn().ifPresent(name -> row.put(name, isDeleted));
    try {
      // Twice, as the row that it replaces is held too.
      meter.copy(row);
      meter.copy(row);
    } catch (BadValueException e) {
      throw new CdcException(String.valueOf(e.getMessage()));
    }
    return row;
  }

  private void skip(String reason) {
    skipped.merge(reason, 1L, Long::sum);
  }

  private void flush() {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    for (List<Rewrite> alike : byColumns(rewrites, Rewrite::row)) {
      List<Rewrite> possible = rowsCanMove ? clearTheWay(alike) : alike;
      possible.forEach(rewrite -> rows.add(rewrite.row()));
    }
    // Tombstones go first, so that a row of the same position and version beats them.
    insert(tombstones);
    insert(rows);
    written += rows.size();
    tombstones.clear();
    rewrites.clear();
    meter.reset();
    if (rivals.size() >= IDS_PER_STATEMENT) {
      removeRivals();
    }
  }

  /** Deals with the old positions of rows that move, and returns the rows that can be written. */
  private List<Rewrite> clearTheWay(List<Rewrite> alike) {
    NativeBlock block = block(alike.stream().map(Rewrite::row).toList());
    String partitionKey = schema.storage().partitionKey();
    List<Long> sortings =
        audited
            .retry()
            .call(() -> dryRun.hashes(block, String.join(", ", schema.storage().sortingKey())));
    List<Long> partitions =
        partitionKey.isEmpty()
            ? Collections.nCopies(alike.size(), 0L)
            : audited.retry().call(() -> dryRun.hashes(block, partitionKey));
    List<Rewrite> possible = new ArrayList<>();
    for (int i = 0; i < alike.size(); i++) {
      if (clearTheWay(alike.get(i), sortings.get(i), partitions.get(i))) {
        possible.add(alike.get(i));
      }
    }
    return possible;
  }

  private boolean clearTheWay(Rewrite rewrite, long sorting, long partition) {
    List<@Nullable Object> old = rewrite.replaced();
    boolean moves = old != null && RowLocation.endOf(old).sorting() != sorting;
    List<String> ties =
        rewrite.physical().stream()
            .filter(place -> place.sorting() == sorting && place.partition() != partition)
            .filter(place -> RowLocation.compare(place.version(), rewrite.version()) == 0)
            .map(RowLocation::id)
            .toList();
    if (moves && schema.deleteColumn().isEmpty()) {
      skip("the sorting key changes, and the engine has no delete column. Migrate it first.");
      return false;
    }
    if (!ties.isEmpty() && !audited.services().settings().allowDdl()) {
      skip("the partition changes, which takes an ALTER, and DDL is switched off.");
      return false;
    }
    if (moves && old != null) {
      bury(old);
    }
    rivals.addAll(ties);
    removed += ties.isEmpty() ? 0 : 1;
    return true;
  }

  private void removeRivals() {
    Target.Shards shards = schema.root().shards();
    String cluster = Ddl.onCluster(shards == null ? "" : shards.remoteCluster());
    List<Target> tables = shards == null ? List.of(schema.root()) : shards.tables();
    for (int from = 0; writes && from < rivals.size(); from += IDS_PER_STATEMENT) {
      String ids =
          Sql.texts(rivals.subList(from, Math.min(rivals.size(), from + IDS_PER_STATEMENT)));
      for (TableName table : tables.stream().map(t -> t.definition().name()).distinct().toList()) {
        String sql =
            "ALTER TABLE %s%s DELETE WHERE %s IN (%s)"
                .formatted(table.sql(), cluster, RowLocation.idSql(schema), ids);
        Statement mutation = audited.statement(sql).with(Map.of("mutations_sync", "1"));
        audited.retry().run(() -> audited.server().execute(mutation));
      }
    }
    rivals.clear();
  }

  /** A rehearsal encodes too, so that a value that cannot be written is met before any insert. */
  private void insert(List<Map<String, @Nullable Object>> rows) {
    for (List<Map<String, @Nullable Object>> alike : byColumns(rows, row -> row)) {
      Insert insert = new Insert(new Rows(0), block(alike), true);
      if (writes) {
        inserter.store(insert, "the repaired rows", audited.retry());
      } else {
        audited.retry().run(() -> rehearse(insert));
      }
    }
  }

  private void rehearse(Insert insert) {
    if ((!schema.views().isEmpty() || dryRun.checksCasts(insert.columns()))
        && dryRun.knownObstacle().isEmpty()) {
      ServerFault rejection = dryRun.run(insert.block()).rejection();
      if (rejection != null) {
        throw new CdcException(
            "a row of the source cannot be written, so none was: "
                + dryRun.explain(insert.block(), rejection));
      }
    }
  }

  private static <T> Collection<List<T>> byColumns(
      List<T> items, Function<T, Map<String, @Nullable Object>> row) {
    return items.stream()
        .collect(Collectors.groupingBy(item -> List.copyOf(row.apply(item).keySet())))
        .values();
  }

  private NativeBlock block(List<Map<String, @Nullable Object>> alike) {
    return audited.block(
        alike.get(0).keySet().stream().map(columns::get).toList(),
        alike.stream().map(row -> new ArrayList<@Nullable Object>(row.values())).toList());
  }

  long written() {
    return written;
  }

  long deleted() {
    return deleted;
  }

  /** Returns how many rows leave their old partition by a mutation. */
  long removed() {
    return removed;
  }

  /** Returns how many mismatches were left, by the reason. */
  Map<String, Long> skipped() {
    return skipped;
  }
}
