package io.cdcwriter.internal.losing;

import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.losing.BatchVersions.Sample;
import io.cdcwriter.internal.losing.BatchVersions.Span;
import io.cdcwriter.internal.losing.Losses.Loser;
import io.cdcwriter.internal.losing.StoredVersions.Survey;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Follows one writer's versions for one table, and compares a batch with the table now and then. No
 * lock is held during a request.
 *
 * <p>A replay loses to stored rows too, so it takes one of these to report a stream:
 *
 * <ul>
 *   <li>A change loses to another writer's row, and lies below every version that the table has
 *       held.
 *   <li>Most losing changes have the version of another key, in a table where no two keys share
 *       one.
 *   <li>Several have lost to other writers' rows, and the writer closes without reaching their
 *       versions.
 *   <li>Several have lost, and the stream is still losing minutes later.
 * </ul>
 *
 * <p>A late change or a dead letter that opens a run can meet these though it is sound. One
 * source's reset is missed while the same batches carry another's higher versions.
 */
final class StreamWatch {
  private static final long INTERVAL_WHILE_BEHIND = TimeUnit.MINUTES.toNanos(1);
  private static final long INTERVAL = TimeUnit.MINUTES.toNanos(15);
  private static final int MINUTES_TO_CATCH_UP = 5;
  private static final int SAMPLED_KEYS = 512;

  /** Each key costs a granule of each part that may hold it. */
  private static final int SAMPLED_KEYS_OF_LARGE_TABLE = 32;

  /** A batch to compare. Its writer has sent no version above the highest. */
  private record Check(
      Schema schema,
      List<Column> key,
      Sample sample,
      Span span,
      Rank highest,
      @Nullable Rank truncate,
      boolean first) {}

  private final Services services;
  private final Executor tasks;
  private final Consumer<String> report;
  private final LowestVersion lowest;

  /** The table before this writer's first batch. */
  private volatile @Nullable Survey survey;

  /** Where changes last lost. */
  private volatile String place = "";

  private @Nullable Rank highest;
  private @Nullable Lag lag;
  private long batches;
  private long checkedAt;
  private boolean checking;
  private boolean reported;

  /**
   * Takes what to do with the evidence that the stream loses.
   *
   * @param highest of the versions that this writer has sent to earlier tables of this name, whose
   *     rows this table may have copied
   */
  StreamWatch(
      Services services,
      Schema schema,
      @Nullable Rank highest,
      Executor tasks,
      Consumer<String> report) {
    this.highest = highest;
    this.services = services;
    this.tasks = tasks;
    this.report = report;
    lowest = new LowestVersion(services, schema);
  }

  synchronized @Nullable Rank highest() {
    return highest;
  }

  void sending(BatchVersions batch, @Nullable Rank truncate) {
    plan(batch, truncate).ifPresent(check -> tasks.execute(() -> run(check)));
  }

  private synchronized Optional<Check> plan(BatchVersions batch, @Nullable Rank truncate) {
    Optional<Span> ends = batch.ends();
    batches++;
    boolean due = !checking && !reported && isDue(ends.map(Span::highest).orElse(null), truncate);
    Span span = (due || lag != null ? batch.span() : ends).orElse(null);
    if (span == null) {
      return Optional.empty();
    }
    boolean first = highest == null;
    Rank sent = reach(span.highest());
    lowest.sending(batch, span);
    if (!due) {
      return Optional.empty();
    }
    Survey table = survey;
    Sample sample =
        batch.sample(table == null || table.whole() ? SAMPLED_KEYS : SAMPLED_KEYS_OF_LARGE_TABLE);
    checking = true;
    checkedAt = services.clock().nanos();
    return Optional.of(new Check(batch.schema(), batch.key(), sample, span, sent, truncate, first));
  }

  private boolean isDue(@Nullable Rank version, @Nullable Rank truncate) {
    if (highest == null) {
      return true;
    }
    Survey table = survey;
    Rank stored = table == null ? null : table.highest();
    boolean belowTable =
        table == null || !table.whole() || isBelow(version, stored) || isBelow(version, truncate);
    boolean behind = lag != null || isBelow(version, highest.max(stored).max(truncate));
    return (belowTable && Long.bitCount(batches) == 1)
        || services.clock().nanos() - checkedAt >= (behind ? INTERVAL_WHILE_BEHIND : INTERVAL);
  }

  private static boolean isBelow(@Nullable Rank version, @Nullable Rank other) {
    return version != null && other != null && version.isBelow(other);
  }

  /** Notes a version that the stream sends, and returns its highest. */
  private synchronized Rank reach(Rank version) {
    lag = lag != null && lag.endsAt(version) ? null : lag;
    highest = version.max(highest);
    return highest;
  }

  private void run(Check check) {
    try {
      StoredVersions table = new StoredVersions(services.server(), check.schema);
      Survey before = survey(table);
      boolean empty = check.first && before.lowest() == null && check.truncate == null;
      if (check.sample.block().rows() > 0 && (empty || !judge(check, table, before))) {
        // The rows of a table that was emptied stay in its views' targets.
        table.copies(check.key).forEach(copy -> judgeCopy(check, copy));
      }
    } finally {
      check.sample.block().release();
      synchronized (this) {
        checking = false;
      }
    }
  }

  private Survey survey(StoredVersions table) {
    Survey known = survey;
    if (known == null) {
      known = table.survey();
      survey = known;
    }
    return known;
  }

  private void judgeCopy(Check check, StoredVersions copy) {
    try {
      judge(check, copy, copy.survey());
    } catch (ServerFault fault) {
      // The user need not be able to read it, and the table itself is still watched.
    }
  }

  /** Returns whether the table has any of the keys. */
  private boolean judge(Check check, StoredVersions table, Survey before) {
    List<StoredVersions.Comparison> comparisons =
        table.compare(check.key, check.sample).stream()
            .map(comparison -> comparison.withTruncate(check.truncate))
            .toList();
    Losses losses = Losses.of(comparisons, check.span.ordered());
    place = losses.losers().isEmpty() ? place : table.place();
    if (losses.winners() > 0) {
      lowest.mayVanish();
    }
    List<Loser> toOthers = losses.toOthers(check.highest, check.first);
    Optional<String> lasting = track(check, losses);
    Optional<String> evidence =
        toOthers.isEmpty()
            ? lasting
            : belowAll(toOthers, check, before)
                .or(() -> atTakenVersions(toOthers, check, table))
                .or(() -> lasting);
    evidence.ifPresent(this::report);
    return comparisons.stream().anyMatch(comparison -> comparison.newest() != null);
  }

  /** A replay has only versions that the table has had. */
  private Optional<String> belowAll(List<Loser> losers, Check check, Survey before) {
    Rank held = check.truncate == null ? before.lowest() : check.truncate.min(before.lowest());
    if (held == null || below(held, losers, check).isEmpty()) {
      return Optional.empty();
    }
    return below(held.min(lowest.read().orElse(null)), losers, check)
        .map(loser -> describe(loser) + ", and the table has no trace of so low a version");
  }

  /** Out of order, one change may be the first that the source ever sent. */
  private static Optional<Loser> below(Rank version, List<Loser> losers, Check check) {
    List<Loser> below = losers.stream().filter(loser -> loser.sent().isBelow(version)).toList();
    return check.span.ordered() || below.size() == losers.size()
        ? below.stream().findFirst()
        : Optional.empty();
  }

  /** Where a version names one change, a replay cannot have it for another key. */
  private Optional<String> atTakenVersions(List<Loser> losers, Check check, StoredVersions table) {
    List<Rank> taken = table.taken(check.key, check.sample);
    List<Loser> clashing = losers.stream().filter(loser -> taken.contains(loser.sent())).toList();
    return 2 * clashing.size() > losers.size()
        ? Optional.of(describe(clashing.get(0)) + ", and its own version is that of another key")
        : Optional.empty();
  }

  /** Returns the evidence if the stream has been behind for longer than a replay takes. */
  private synchronized Optional<String> track(Check check, Losses losses) {
    List<Loser> losers = losses.beyond(check.span.highest());
    if (losers.isEmpty()) {
      lag = losses.isSound() ? null : lag;
      return Optional.empty();
    }
    long now = services.clock().nanos();
    Lag total = Lag.of(now, losers, losses.toOthers(check.highest, false).size()).after(lag);
    // A slow check may end after the stream has caught up.
    boolean caughtUp = isBelow(check.highest, highest) && highest != null && total.endsAt(highest);
    lag = caughtUp ? null : total;
    return !caughtUp
            && total.losers() >= Losses.SEVERAL
            && now - total.since() >= TimeUnit.MINUTES.toNanos(MINUTES_TO_CATCH_UP)
        ? Optional.of(
            "%s, and the stream has not caught up in %s minutes"
                .formatted(describe(losers.get(0)), MINUTES_TO_CATCH_UP))
        : Optional.empty();
  }

  void truncating(Schema schema, Rank version) {
    reach(version);
    lowest.mayVanish();
    if (survey == null) {
      tasks.execute(() -> survey(new StoredVersions(services.server(), schema)));
    }
    delivered();
  }

  void delivered() {
    Survey table = survey;
    // Saved, the versions of a source that has started again would pass for a replay's.
    if (table != null && lagBehindOthers() == null) {
      lowest.due(table.lowest()).ifPresent(version -> tasks.execute(() -> lowest.save(version)));
    }
  }

  void ended() {
    Lag last = lagBehindOthers();
    if (last != null && last.toOthers() >= Losses.SEVERAL) {
      report(describe(last.furthest()) + ", and the writer has closed without catching up");
    }
  }

  private synchronized @Nullable Lag lagBehindOthers() {
    return lag != null && lag.toOthers() > 0 ? lag : null;
  }

  private String describe(Loser loser) {
    return "a change at version %s loses to the stored version %s%s"
        .formatted(loser.sent(), loser.stored(), place);
  }

  private void report(String evidence) {
    synchronized (this) {
      if (reported) {
        return;
      }
      reported = true;
    }
    report.accept(evidence);
  }
}
