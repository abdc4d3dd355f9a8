package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.BackgroundQueries;
import io.cdcwriter.internal.audit.table.Columns;
import io.cdcwriter.internal.audit.verify.Spill.Side;
import io.cdcwriter.internal.jdbc.JdbcRows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Both sides' rows in the buckets that differ. A source row ends with its number. For a repair, a
 * visible row ends with its {@link RowLocation}, and each physical row is a key and a place.
 *
 * @param earlier the differences that all earlier comparisons found, if only those count
 */
public record DifferingRows(Buckets buckets, Spill rows, @Nullable SeenDifferences earlier)
    implements AutoCloseable {

  private static final int MAX_RECHECKS = 5;

  /** If fewer differences than this share last through a wait, the stream is still catching up. */
  private static final double LASTING_SHARE = 0.99;

  public static DifferingRows find(AuditedTable audited, SourceRows source, boolean forRepair) {
    DifferingRows found = compare(audited, source, forRepair);
    long wait = TimeUnit.NANOSECONDS.convert(audited.scope().recheckAfter());
    long before = Long.MAX_VALUE;
    for (int recheck = 0; wait > 0 && recheck < MAX_RECHECKS; recheck++, wait *= 2) {
      SeenDifferences lasting = found.lasting(audited);
      if (lasting.count() == 0 || lasting.count() >= LASTING_SHARE * before) {
        break;
      }
      before = lasting.count();
      found.close();
      audited.tell("waiting for changes that are on their way");
      Threads.sleep(wait);
      DifferingRows again = compare(audited, source, forRepair);
      found = new DifferingRows(again.buckets, again.rows, lasting);
    }
    return found;
  }

  private SeenDifferences lasting(AuditedTable audited) {
    SeenDifferences lasting = new SeenDifferences(audited.schema().isKeyed());
    try {
      rows.forEach(
          group -> lasting.add(group, layout(), earlier),
          done -> audited.tell("comparing values: " + done + "%"));
      return lasting;
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Hands over the rows of each key that counts, and tells the percentage that is done. */
  public void forEach(Consumer<Spill.Group> groups, IntConsumer progress) {
    rows.forEach(
        group -> {
          if (earlier == null || earlier.hasAnyOf(group, layout())) {
            groups.accept(group);
          }
        },
        progress);
  }

  private static DifferingRows compare(AuditedTable audited, SourceRows source, boolean forRepair) {
    try (BackgroundQueries queries = new BackgroundQueries(audited)) {
      return compare(audited, source, forRepair, queries);
    }
  }

  private static DifferingRows compare(
      AuditedTable audited, SourceRows source, boolean forRepair, BackgroundQueries queries) {
    Survey survey = new Survey(audited, queries, forRepair);
    Buckets buckets = survey.hash(source);
    audited.tell("hashing the table");
    buckets.subtractTable();
    // The table is read before the source, so no stored version is newer than the source's row.
    Spill rows = audited.retry().call(() -> fetchTable(audited, buckets, forRepair));
    try {
      if (buckets.anyDiffers()) {
        fetchSource(audited, source, buckets, survey.rows, rows);
      }
      audited.requireUnaltered();
      return new DifferingRows(buckets, rows, null);
    } catch (RuntimeException e) {
      rows.close();
      throw e;
    }
  }

  /** Hashes the source. If a column first shows in a later batch, it has to start again. */
  private static final class Survey {
    private final AuditedTable audited;
    private final BackgroundQueries queries;
    private final boolean forRepair;
    private final Set<Column> sent = new LinkedHashSet<>();
    private @Nullable Buckets buckets;
    private long rows;

    Survey(AuditedTable audited, BackgroundQueries queries, boolean forRepair) {
      this.queries = queries;
      this.audited = audited;
      this.forRepair = forRepair;
    }

    Buckets hash(SourceRows source) {
      SourceBatch.read(audited, source, this::add);
      if (!isCurrent()) {
        long before = rows;
        buckets = null;
        SourceBatch.read(audited, source, this::add);
        requireSameSource(isCurrent(), before, rows);
      }
      for (String column : audited.only()) {
        if (rows > 0 && !Columns.names(sent).contains(column)) {
          throw new CdcException("no row of the source has the column " + Sql.name(column));
        }
      }
      return Objects.requireNonNull(buckets);
    }

    private void add(SourceBatch batch) {
      sent.addAll(batch.sent());
      if (buckets == null) {
        buckets =
            new Buckets(audited, queries, ComparedColumns.of(audited, batch, sent, forRepair));
      }
      if (buckets.layout().sent().equals(sent)) {
        buckets.add(batch);
      }
      rows = batch.rowsSoFar();
      audited.tell("hashing the source: " + rows + " rows");
    }

    private boolean isCurrent() {
      return buckets != null && buckets.layout().sent().equals(sent);
    }
  }

  private static Spill fetchTable(AuditedTable audited, Buckets buckets, boolean forRepair) {
    ComparedColumns layout = buckets.layout();
    Spill rows = new Spill(layout, audited.stageBytes());
    if (!buckets.anyDiffers()) {
      return rows;
    }
    audited.tell("fetching the table's rows that may differ");
    String place = forRepair ? ", " + RowLocation.sql(audited.schema()) : "";
    try {
      buckets.fetch(
          Columns.sql(layout.fetched()) + place,
          audited.visibleRows(),
          layout.live(),
          row -> rows.add(Side.VISIBLE, row.values()));
      if (forRepair) {
        buckets.fetch(
            Columns.sql(layout.key()) + place,
            audited.schema().name().sql(),
            "1",
            row -> rows.add(Side.PHYSICAL, row.values()));
      }
      return rows;
    } catch (RuntimeException e) {
      rows.close();
      throw e;
    }
  }

  private static void fetchSource(
      AuditedTable audited, SourceRows source, Buckets buckets, long rowsBefore, Spill rows) {
    AtomicLong read = new AtomicLong();
    SourceBatch.read(
        audited,
        source,
        batch -> {
          int[] differingRows = buckets.suspects(batch);
          for (int from = 0; from < differingRows.length; from += buckets.rowsAtOnce()) {
            int to = Math.min(differingRows.length, from + buckets.rowsAtOnce());
            int[] some = Arrays.copyOfRange(differingRows, from, to);
            List<List<@Nullable Object>> values = batch.values(buckets.layout().given(), some);
            for (int i = 0; i < some.length; i++) {
              values.get(i).add(batch.number(some[i]));
              rows.add(Side.SOURCE, values.get(i));
            }
          }
          read.set(batch.rowsSoFar());
          audited.tell("reading the source again: " + read + " of " + rowsBefore + " rows");
        });
    // A query can be run again, and a live table such as a queue may well shrink meanwhile.
    if (!(source instanceof JdbcRows)) {
      requireSameSource(true, rowsBefore, read.get());
    }
  }

  /** A source that can be read only once would make every suspect look deleted. */
  private static void requireSameSource(boolean sameFields, long before, long now) {
    if (!sameFields || 2 * now < before) {
      throw new CdcException(
          "the source gave %s rows, and then %s%s. It has to give its rows each time it is read."
              .formatted(before, now, sameFields ? "" : " with other fields"));
    }
  }

  public ComparedColumns layout() {
    return buckets.layout();
  }

  @Override
  public void close() {
    rows.close();
  }
}
