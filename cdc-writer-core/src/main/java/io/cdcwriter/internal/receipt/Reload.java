package io.cdcwriter.internal.receipt;

import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.resolve.Expiry;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Set;

/**
 * Finds the changes of one run that were stored before, and whose rows someone has since removed.
 */
final class Reload {
  private static final int MAX_REMEMBERED = 50_000;

  /** Hashes of the rows that were missing. Stored again, they would pass for later equal ones. */
  private final Set<Long> removed = new HashSet<>();

  BitSet among(BitSet replayed, RowEncoder encoder, TableContents contents) {
    BitSet missing =
        contents.seek(encoder, replayed).map(TableContents.Missing::changes).orElseGet(BitSet::new);
    if (!missing.isEmpty()) {
      DryRun dryRun = new DryRun(contents.services().server(), contents.schema());
      missing.andNot(new Expiry(encoder, dryRun).among(missing));
    }
    if (contents.schema().isKeyed() || (missing.isEmpty() && removed.isEmpty())) {
      return missing;
    }
    int from = encoder.range().from();
    long[] rows = ChangeIds.ofValues(encoder.range());
    missing.stream()
        .limit(MAX_REMEMBERED - removed.size())
        .forEach(change -> removed.add(rows[change - from]));
    replayed.stream().filter(change -> removed.contains(rows[change - from])).forEach(missing::set);
    return missing;
  }
}
