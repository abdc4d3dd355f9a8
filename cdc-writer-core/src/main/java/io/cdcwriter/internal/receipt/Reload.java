package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.receipt.Receipt.Found;
import io.cdcwriter.internal.resolve.Expiry;
import io.cdcwriter.internal.schema.Schema;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Finds the changes of one run that were stored before, and whose rows someone has since removed.
 * Whoever sends those again means to load them again.
 *
 * <p>Rows that are gone only from a view's target do not show, nor do those of which an equal one
 * remains. Where rows cannot be sought, only a table that has shrunk and has no TTL shows the loss.
 */
final class Reload {
  private static final int MAX_REMEMBERED = 50_000;
  private static final long SLOW = TimeUnit.SECONDS.toNanos(5);

  private final Services services;
  private final ReceiptLog log;

  /**
   * Hashes of the missing rows, or of their keys. Stored again, they would vouch for later changes.
   */
  private final Set<Long> removed = new HashSet<>();

  private boolean seeks = true;
  private boolean mayHaveLostRows;

  /** Whether rows are gone and it cannot be told which, so that all are stored again. */
  private boolean whole;

  Reload(Services services, ReceiptLog log) {
    this.services = services;
    this.log = log;
  }

  /** Takes the stored receipts that may list the changes. */
  BitSet among(BitSet replayed, RowEncoder encoder, List<Found> receipts) {
    Schema schema = encoder.binding().schema();
    TableContents contents = new TableContents(services, schema);
    Optional<BitSet> sought = whole ? Optional.empty() : seek(replayed, encoder);
    if (sought.isEmpty() && !whole && schema.storage().ttls().isEmpty()) {
      long rows = contents.rows(true);
      whole = rows >= 0 && receipts.stream().anyMatch(found -> found.receipt().rowsAfter() > rows);
    }
    if (whole) {
      return (BitSet) replayed.clone();
    }
    BitSet missing = sought.orElseGet(BitSet::new);
    if (!missing.isEmpty() && !schema.storage().ttls().isEmpty()) {
      Instant now = contents.now();
      Instant storedAt =
          receipts.stream().map(Found::firstAt).min(Comparator.naturalOrder()).orElse(now);
      Expiry expiry = new Expiry(encoder, new DryRun(services.server(), schema));
      missing.andNot(expiry.among(missing, Duration.between(storedAt, now)));
    }
    if (!missing.isEmpty() || !removed.isEmpty()) {
      addFollowers(missing, replayed, encoder);
    }
    return missing;
  }

  private Optional<BitSet> seek(BitSet replayed, RowEncoder encoder) {
    if (!seeks) {
      return Optional.empty();
    }
    long startedAt = services.clock().nanos();
    RowSearch search = new RowSearch(services, encoder);
    Optional<BitSet> missing =
        encoder.binding().schema().isKeyed() ? search.byKeys(replayed) : seekRows(replayed, search);
    seeks = missing.isPresent() || services.clock().nanos() - startedAt < SLOW;
    return missing;
  }

  /** If the table has lost no row, those that seem missing were altered, as by a new type. */
  private Optional<BitSet> seekRows(BitSet replayed, RowSearch search) {
    Optional<BitSet> missing = search.byValues(replayed);
    if (missing.isEmpty() || missing.get().isEmpty() || mayHaveLostRows) {
      return missing;
    }
    mayHaveLostRows = search.count().filter(log::addsUpTo).isEmpty();
    // Another program may have added as many rows as are gone.
    return mayHaveLostRows ? missing : search.bySortingKey(replayed);
  }

  /** Adds the later changes with a missing one's values or, in a table with a key, with its key. */
  private void addFollowers(BitSet missing, BitSet replayed, RowEncoder encoder) {
    ChangeRange range = encoder.range();
    boolean keyed = encoder.binding().schema().isKeyed();
    List<Slot> key = encoder.binding().keys().key();
    long[] rows =
        keyed
            ? ChangeIds.ofFields(range, key.stream().map(Slot::after).toList())
            : ChangeIds.ofValues(range);
    long[] oldRows =
        keyed ? ChangeIds.ofFields(range, key.stream().map(Slot::before).toList()) : rows;
    for (int change : replayed.stream().toArray()) {
      int at = change - range.from();
      if (missing.get(change)
          || removed.contains(rows[at])
          || removed.contains(oldRows[at])
          || whole) {
        missing.set(change);
        if (removed.size() < MAX_REMEMBERED) {
          removed.add(rows[at]);
        } else {
          // A key that is stored again without its later changes would be left stale.
          whole = keyed;
        }
      }
    }
  }
}
