package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.insert.EarlierRows.Presence;
import io.cdcwriter.internal.insert.EarlierRows.Search;
import io.cdcwriter.internal.insert.InsertState.Unknown;
import io.cdcwriter.internal.insert.InsertState.Unverified;
import io.cdcwriter.internal.insert.RowSearch.Found;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Says what an insert needs after an unknown outcome: nothing, a resend, or a new token. If that
 * cannot be known, it stops the table in doubt.
 *
 * <p>After a restart or a disk error, a server without replicas may hold the {@linkplain
 * OrphanTokens token without the rows}. Where a second copy does no harm, they go again under a new
 * token. Otherwise they are looked up: all of them mean stored, none means a new token unless a TTL
 * could have removed them, and anything else is in doubt. No search is needed if the server has
 * dropped no block during the resend.
 *
 * <p>After any other unknown outcome the search is best effort. Where it is not possible, a failed
 * commit whose error was lost too goes unnoticed.
 *
 * @param rows names the insert's rows in messages
 */
record RetryCheck(
    Services services,
    TableEvents events,
    Schema schema,
    OrphanTokens orphans,
    DeduplicationWindow window,
    EarlierRows earlier,
    Insert insert,
    String rows) {
  private static final String ORPHANED =
      "a server may have failed after it logged their token and before it stored them";

  /** How long a search that the insert can do without is repeated. */
  private static final long OPTIONAL_SEARCH_LIMIT = TimeUnit.SECONDS.toNanos(3);

  OrphanTokens.@Nullable Drops dropsBeforeResend(Unknown unknown) {
    return schema.duplicatesMatter() && orphanIsLikely(unknown)
        ? orphans.dropsSoFar().orElse(null)
        : null;
  }

  /** Returns nothing if the server would recognise a resend, or if a second copy does no harm. */
  Optional<Outcome> insteadOfResend(Unknown unknown) {
    if (!schema.duplicatesMatter()) {
      return Optional.empty();
    }
    Optional<String> doubt = window.doubt(insert.columns(), unknown.sentAt());
    if (doubt.isEmpty()) {
      return Optional.empty();
    }
    String reason = "their insert may have been stored, and " + doubt.get();
    // Rows in the table say nothing of its views, which only a resend would fill.
    if (!window.onlyEstimatesSince(unknown.sentAt())
        || !schema.views().isEmpty()
        || rowSearch().obstacle().isPresent()) {
      throw inDoubt(reason);
    }
    return findAllOrNone(reason) ? Optional.of(checked(true)) : Optional.empty();
  }

  Outcome afterResend(Unverified resend) {
    return checked(schema.duplicatesMatter() ? isStoredOnce(resend) : isStored(resend));
  }

  private Outcome checked(boolean stored) {
    if (!stored) {
      events.warn(
          "{}: sending {} under a new token, since the server may have kept only the old one",
          rows);
    }
    return new Outcome.Checked(stored);
  }

  /** Errs towards no. The resend under the old token has stopped a late first attempt. */
  private boolean isStored(Unverified resend) {
    // An equal row that another has since replaced is an earlier one.
    return !orphans.canArise()
        || (!orphanIsLikely(resend.before())
            && trySearch(resend, () -> rowSearch().amongShown()).filter(Found::exact).isPresent());
  }

  /** Returns false only if none of the rows is stored, as a second copy would count. */
  private boolean isStoredOnce(Unverified resend) {
    if (resend.before().renewals() > 0) {
      if (earlier.search(insert).presence() != Presence.ALL) {
        throw inDoubt("they could not be found, not even after an insert under a new token");
      }
      return true;
    }
    if (orphanIsLikely(resend.before())) {
      OrphanTokens.Drops drops = resend.dropsBefore();
      return (drops != null && orphans.nothingDroppedSince(drops)) || findAllOrNone(ORPHANED);
    }
    // A failed commit's error can be lost like any reply. A delete is likelier, so none is resent.
    Optional<Search> miss =
        orphans.canArise()
            ? trySearch(resend, this::miss).flatMap(found -> found)
            : Optional.empty();
    if (miss.isPresent()) {
      // Resumed, a search that fails would pass for one that found them.
      throw unexplained(miss.get(), ORPHANED).forGood();
    }
    return true;
  }

  /** Returns a search that shows rows to be missing which the table's TTL has not removed. */
  private Optional<Search> miss() {
    Search search = earlier.search(insert);
    boolean missing = search.presence() != Presence.ALL && search.presence() != Presence.UNKNOWN;
    // A TTL would have taken older copies of the rows first.
    return missing && (!hasTtl() || rowSearch().run().each())
        ? Optional.of(search)
        : Optional.empty();
  }

  /** Returns true for all and false for none. Anything else is in doubt. */
  private boolean findAllOrNone(String reason) {
    Optional<String> obstacle = rowSearch().obstacle();
    if (obstacle.isPresent()) {
      throw inDoubt(reason + ", and " + obstacle.get());
    }
    Search search = earlier.search(insert);
    if (search.presence() == Presence.ALL) {
      return true;
    }
    if (search.presence() != Presence.NONE || hasTtl()) {
      throw unexplained(search, reason);
    }
    return false;
  }

  /** Looks the rows up, unless that is impossible, denied or slow. */
  private <T> Optional<T> trySearch(Unverified resend, Supplier<T> search) {
    try {
      return rowSearch().obstacle().isPresent() ? Optional.empty() : Optional.of(search.get());
    } catch (ServerFault fault) {
      long limit = Math.min(OPTIONAL_SEARCH_LIMIT, services.settings().retryFor().toNanos() / 2);
      if (fault.isRetriable() && services.clock().nanos() - resend.resentAt() < limit) {
        throw fault;
      }
      events.warn(
          "{}: a retried insert could not be checked: {}", String.valueOf(fault.getMessage()));
      return Optional.empty();
    }
  }

  private RowSearch rowSearch() {
    return new RowSearch(services.server(), schema, insert.block());
  }

  private boolean orphanIsLikely(Unknown unknown) {
    return orphans.canArise()
        && (unknown.commitMayHaveFailed() || orphans.serverStartedSince(unknown.sentAt()));
  }

  private boolean hasTtl() {
    return !schema.storage().ttls().isEmpty();
  }

  private Stop unexplained(Search search, String reason) {
    boolean mayBeOlder =
        search.presence() == Presence.OLDER || search.presence() == Presence.UNKNOWN;
    return inDoubt(
        "the table has %s rows that equal the %s sent%s, so %s, unless a delete, an update or a TTL came since"
            .formatted(
                search.rows(),
                insert.block().rows(),
                mayBeOlder ? ", but may have had them before" : ", apart from any older ones",
                reason));
  }

  private Stop inDoubt(String reason) {
    return Stop.inDoubt(rows, reason, null);
  }
}
