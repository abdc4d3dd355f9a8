package io.cdcwriter.internal.losing;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceState;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.state.StateTable;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The lowest version that a table has ever held. While the row that has it stays, the table itself
 * says so. Before a merge can remove that row, the state table gets the version, or a replay of it
 * would look like a source that has started again. Users store its key and value, so their form
 * must not change. Thread-safe.
 */
final class LowestVersion {
  private static final String KEY = "lowest version of ";

  /** A stream that keeps falling, or a state table that keeps failing, costs no more. */
  private static final int MAX_WRITES = 8;

  private final SourceState state;
  private final String key;

  private BatchVersions.@Nullable Span sent;
  private boolean mayVanish;
  private @Nullable Rank saved;
  private int writes;

  LowestVersion(Services services, Schema schema) {
    String database = schema.name().database();
    TableEvents events = services.events(database + "." + Catalog.STATE_TABLE);
    state =
        new StateTable(database, services.ddl(events::ranDdl))
            .withRetries(services.settings().retry().within(Duration.ZERO));
    key = KEY + schema.stateId();
  }

  /** Notes a batch, and whether it replaces the row that has the lowest version so far. */
  synchronized void sending(BatchVersions batch, BatchVersions.Span span) {
    BatchVersions.Span before = sent;
    BatchVersions.Span all = before == null ? span : before.followedBy(span);
    sent = all;
    mayVanish =
        mayVanish
            || replaces(batch, all)
            || (before != null
                && before.lowestKey() == all.lowestKey()
                && all.lowest().isBelow(before.lowest()));
  }

  private static boolean replaces(BatchVersions batch, BatchVersions.Span sent) {
    return batch
        .spanOf(sent.lowestKey())
        .filter(its -> sent.lowest().isBelow(its.highest()))
        .isPresent();
  }

  /** Notes that rows which the table held are replaced. */
  synchronized void mayVanish() {
    mayVanish = true;
  }

  /** Returns the version to save, if any is due. */
  synchronized Optional<Rank> due(@Nullable Rank lowestStored) {
    Rank lowest = sent == null ? lowestStored : sent.lowest().min(lowestStored);
    if (lowest == null
        || !mayVanish
        || writes == MAX_WRITES
        || (saved != null && !lowest.isBelow(saved))) {
      return Optional.empty();
    }
    writes++;
    saved = lowest;
    return Optional.of(lowest);
  }

  void save(Rank version) {
    try {
      if (read().filter(known -> !version.isBelow(known)).isEmpty()) {
        state.add(key, version.number().toPlainString());
      }
    } catch (CdcException e) {
      synchronized (this) {
        saved = null;
        writes = e.isRetriable() ? writes : MAX_WRITES;
      }
    }
  }

  /** Returns nothing if none was saved, or the user may not see it. */
  Optional<Rank> read() {
    try {
      return state.values(key).stream()
          .map(text -> new Rank(new BigDecimal(text), text))
          .reduce(Rank::min);
    } catch (CdcException e) {
      if (e.isRetriable()) {
        throw e;
      }
      return Optional.empty();
    }
  }
}
