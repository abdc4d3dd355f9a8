package io.cdcwriter.internal.receipt;

import io.cdcwriter.Version;
import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.Span;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.receipt.Receipt.Found;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds, for one run, the changes that other runs have stored. A batch is searched in its turn for
 * as long as its streams are behind those runs. Each call is one attempt.
 *
 * <p>A lower version is never a reason to skip a change, since another source may have the same
 * versions. Once a batch shows other values at stored positions, even changes that equal stored
 * ones are taken as new.
 */
final class ReplaySearch {
  /** The heap that pairing takes for a change. */
  private static final int CHANGE_BYTES = 256;

  private static final int MAX_STREAMS = 10_000;
  private static final long PAUSE = TimeUnit.MILLISECONDS.toNanos(200);

  /**
   * Changes whose earlier insert is not proven to be stored, and which are therefore sent again.
   *
   * @param whole whether they are all of that insert, so that its token can tell the server
   * @param absent whether it is proven not to be stored
   */
  record Unproven(List<Receipt> receipts, BitSet changes, boolean whole, boolean absent) {
    UUID id() {
      return receipts.get(0).id();
    }
  }

  /**
   * What a search has found.
   *
   * @param proven the open receipts that have turned out to be stored
   * @param doubted whether changes that equal stored ones are not taken for a replay
   * @param reloads whether stored changes are sent again, as their rows are gone
   */
  record Result(
      BitSet replayed,
      List<Receipt> proven,
      List<Unproven> unproven,
      boolean doubted,
      boolean reloads) {
    static Result none() {
      return new Result(new BitSet(), List.of(), List.of(), false, false);
    }
  }

  /** The receipts with which the latest range was compared. */
  private record Searched(@Nullable ChangeIds ids, Set<Found> receipts) {}

  private final Services services;
  private final ReceiptLog log;
  private final Map<Long, Optional<Version>> furthest = new ConcurrentHashMap<>();
  private final Set<UUID> contradicted = new HashSet<>();

  /** When open receipts were first seen, by when they were stored. One shows all of its insert. */
  private final Map<Instant, Instant> firstSeen = new HashMap<>();

  private volatile Searched searched = new Searched(null, Set.of());
  private final SearchBudget budget = new SearchBudget();
  private final Lease lease = new Lease();
  private final Reload reload;
  private Instant emptiedAt = Instant.MIN;

  /** The highest position of each stream in the ranges that are delivered. */
  private final Map<Long, Version> passed = new HashMap<>();

  private List<Span> searchedSpans = List.of();
  private long waitUntil;

  ReplaySearch(Services services, ReceiptLog log) {
    this.services = services;
    this.log = log;
    reload = new Reload(services, log);
    waitUntil = services.clock().nanos();
  }

  ReceiptLog log() {
    return log;
  }

  /** Whether other runs may have stored changes within these spans. It does no I/O. */
  boolean isNeeded(List<Span> spans) {
    return spans.stream().anyMatch(span -> !furthest.containsKey(span.stream()) || isBehind(span));
  }

  private boolean isBehind(Span span) {
    return furthest
        .getOrDefault(span.stream(), Optional.empty())
        .filter(last -> span.first().compareTo(last) <= 0)
        .isPresent();
  }

  /** If so, receipts keep overlapping the changes without listing any, and are not read for now. */
  boolean hasGivenUp() {
    return budget.isSpent();
  }

  void delivered(int changes) {
    searchedSpans.forEach(
        span -> passed.merge(span.stream(), span.last(), BinaryOperator.maxBy(Version::compareTo)));
    budget.delivered(changes);
  }

  Result search(
      RowEncoder encoder,
      ChangeIds ids,
      int[] changes,
      List<Span.Listed> listed,
      Occurrences letters) {
    if (services.clock().nanos() - waitUntil < 0) {
      throw waiting();
    }
    TableContents contents = new TableContents(services, encoder.binding().schema());
    List<Span> spans = Span.of(listed);
    searchedSpans = spans;
    if (!catchUp(spans, contents)) {
      return Result.none();
    }
    List<Found> found = log.within(spans);
    searched = new Searched(ids, Set.copyOf(found));
    List<Found> others =
        found.stream().filter(each -> !each.receipt().run().equals(log.run())).toList();
    if (others.isEmpty()) {
      budget.searched(false);
      return Result.none();
    }
    boolean cutShort = found.size() == ReceiptLog.MAX_FOUND;
    // A few letters can span far more receipts than one search compares.
    boolean tooMany =
        LetterRuns.startsWithLetter(encoder.range())
            ? cutShort || !SearchBudget.affords(found)
            : cutShort && changes.length > found.size();
    if (changes.length > 1
        && (tooMany || (long) CHANGE_BYTES * changes.length > services.budget().share())) {
      throw new RowEncoder.TooLarge();
    }
    Matches matches = match(found, ids, changes, listed, true);
    // In a table with a key, equal values at one version are one change whoever sends them.
    if (!encoder.binding().schema().isKeyed()) {
      others.stream()
          .filter(
              matches.contradicts(
                  passed, stream -> furthest.getOrDefault(stream, Optional.empty())))
          .forEach(each -> contradicted.add(each.receipt().run()));
    }
    Matches.Pairs doubted = matches.pair(letters, contradicted::contains);
    Matches.Pairs pairs = matches.pair(letters, run -> !contradicted.contains(run));
    boolean replays = !pairs.stored().isEmpty() || !pairs.open().isEmpty();
    budget.searched(replays);
    if (replays) {
      Instant now = contents.now();
      Set<Instant> open =
          others.stream()
              .filter(each -> each.receipt().isOpen())
              .map(Found::latestAt)
              .collect(Collectors.toSet());
      firstSeen.keySet().retainAll(open);
      open.forEach(each -> firstSeen.putIfAbsent(each, now));
      if (others.stream().anyMatch(each -> Lease.isHeld(each, now))) {
        throw waitAMoment();
      }
    }
    boolean named = spans.stream().anyMatch(span -> span.stream() != ChangeIds.UNNAMED);
    return verify(
        pairs, encoder, others, !doubted.stored().isEmpty() || (named && !contradicted.isEmpty()));
  }

  /** Learns how far other runs have come, and returns whether that is into any of these spans. */
  private boolean catchUp(List<Span> spans, TableContents contents) {
    if (furthest.isEmpty()) {
      log.followMoves();
      // A copy that has taken a table's place holds its changes. Each row is sought all the same.
      log.predecessor().filter(earlier -> contents.showsAnyRow()).ifPresent(log::inherit);
    } else if (furthest.size() > MAX_STREAMS) {
      furthest.clear();
      passed.clear();
    }
    List<Long> streams = spans.stream().map(Span::stream).toList();
    List<Long> unknown = streams.stream().filter(stream -> !furthest.containsKey(stream)).toList();
    Map<Long, Version> known = unknown.isEmpty() ? Map.of() : log.furthest(unknown);
    if (!known.isEmpty() || spans.stream().anyMatch(this::isBehind)) {
      // Taken first, so that what is stored after the look at the table keeps its receipts.
      Instant now = contents.now();
      if (contents.isEmptied()) {
        log.clear(now);
        emptiedAt = now;
        furthest.clear();
        unknown = streams;
        known = log.furthest(streams);
      }
    }
    for (long stream : unknown) {
      furthest.put(stream, Optional.ofNullable(known.get(stream)));
    }
    return spans.stream().anyMatch(this::isBehind);
  }

  /** Compares the changes with as many of the newest receipts as is affordable. */
  private Matches match(
      List<Found> found, ChangeIds ids, int[] changes, List<Span.Listed> listed, boolean insist) {
    List<Found> affordable = budget.take(found);
    Matches matches = new Matches(ids, changes, affordable);
    log.match(affordable, listed, insist, matches);
    return matches;
  }

  private Result verify(
      Matches.Pairs pairs, RowEncoder encoder, List<Found> others, boolean doubted) {
    BitSet replayed = pairs.stored();
    Inquiry inquiry = new Inquiry(services, log, encoder);
    List<Receipt> proven = new ArrayList<>();
    List<Unproven> unproven = new ArrayList<>();
    for (List<Found> insert :
        pairs.open().keySet().stream()
            .collect(Collectors.groupingBy(found -> found.receipt().id()))
            .values()) {
      BitSet changes = new BitSet();
      insert.forEach(found -> changes.or(pairs.open().getOrDefault(found, changes)));
      Instant seen = Objects.requireNonNull(firstSeen.get(insert.get(0).latestAt()));
      Evidence evidence = inquiry.about(insert.get(0), changes, seen);
      if (evidence.isPremature()) {
        throw waitAMoment();
      }
      List<Receipt> receipts = insert.stream().map(Found::receipt).toList();
      if (evidence.provesStored() && insert.get(0).latestAt().isAfter(emptiedAt)) {
        replayed.or(changes);
        proven.addAll(receipts);
      } else {
        boolean whole =
            changes.cardinality() == receipts.get(0).changes() && evidence.mayReuseToken();
        unproven.add(new Unproven(receipts, changes, whole, evidence.provesAbsent()));
      }
    }
    List<Found> stored =
        others.stream().filter(found -> found.receipt().state() == Receipt.State.STORED).toList();
    BitSet removed = replayed.isEmpty() ? new BitSet() : reload.among(replayed, encoder, stored);
    replayed.andNot(removed);
    return new Result(replayed, proven, unproven, doubted, !removed.isEmpty());
  }

  private ServerFault waitAMoment() {
    waitUntil = services.clock().nanos() + PAUSE;
    return waiting();
  }

  private static ServerFault waiting() {
    return ServerFault.notYet("another writer's insert of the same changes may be under way");
  }

  /**
   * Whether another run has listed any of an insert's changes since they were searched for. Each
   * writer asks after it has stored its own receipt, so of two at least one sees the other.
   *
   * @param newSince when that receipt was begun; null if it was only renewed
   */
  boolean hasRival(Announcement insert, @Nullable Long newSince) {
    boolean rival = !holdsLease(insert.listed()) && findsRival(insert);
    if (!rival && newSince != null) {
      lease.renew(insert.listed(), newSince);
    }
    return rival;
  }

  boolean holdsLease(List<Span.Listed> listed) {
    return lease.covers(listed, services.clock().nanos());
  }

  private boolean findsRival(Announcement insert) {
    ChangeIds ids = insert.ids();
    List<Span.Listed> listed = insert.listed();
    Set<Found> known = ids.equals(searched.ids) ? searched.receipts : Set.of();
    List<Found> news =
        hasGivenUp()
            ? List.of()
            : log.othersWithin(Span.of(listed)).stream()
                .filter(
                    found -> !known.contains(found) && !found.receipt().id().equals(insert.id()))
                .filter(found -> found.receipt().state() != Receipt.State.SKIPPED)
                .toList();
    if (news.isEmpty() || match(news, ids, new int[0], listed, false).isEmpty()) {
      return false;
    }
    listed.forEach(some -> furthest.remove(some.span().stream()));
    return true;
  }
}
