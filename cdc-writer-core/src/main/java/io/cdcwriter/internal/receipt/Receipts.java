package io.cdcwriter.internal.receipt;

import io.cdcwriter.CdcException;
import io.cdcwriter.Change;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.buffer.Span;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.Outcome;
import io.cdcwriter.internal.receipt.Receipt.State;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has one table count each change once, although its source sends some again. Each insert gets a
 * receipt before it is sent, and a change is skipped only if a receipt proves that it was stored.
 *
 * <p>Each call is one attempt. Only those that work ahead may run beside another.
 */
public final class Receipts {
  private static final int DAYS_KEPT = 3;
  private static final long PRUNE_INTERVAL = TimeUnit.HOURS.toNanos(6);

  private static final Duration UNEXPECTED_FAULTS = Duration.ofSeconds(10);

  private final Services services;
  private final ReceiptTable table;
  private final TableEvents events;
  private final Doubts doubts;

  private final OwnReceipts own;
  private final ExpectedInserts expected;
  private final UnprovenInserts unproven;
  private volatile @Nullable ReplaySearch search;

  /** The latest search that was not for letters. What it has learnt must outlast their replay. */
  private volatile @Nullable ReplaySearch ofSource;

  private Occurrences letters = new Occurrences(UUID.randomUUID());
  private volatile boolean denied;

  /** Whether the insert that is being sent has its receipt, and is the last of its batch. */
  private volatile boolean lastIsAnnounced;

  private long prunedAt;

  public Receipts(Services services, ReceiptTable table, TableName target, TableEvents events) {
    this.services = services;
    this.table = table;
    this.events = events;
    doubts = new Doubts(target, events);
    own = new OwnReceipts(services, table);
    expected = new ExpectedInserts(services, own);
    unproven = new UnprovenInserts(own, doubts);
    prunedAt = services.clock().nanos() - PRUNE_INTERVAL;
  }

  /** Gives a range its ids ahead of its turn. Returns false if it has to wait for that. */
  public boolean identifyAhead(RowEncoder encoder, UUID run) {
    if (!apply(encoder.binding())) {
      return true;
    }
    ReplaySearch current = searchOf(encoder.binding().schema(), run);
    if (current != search) {
      return false;
    }
    ChangeRange range = encoder.range();
    ChangeIds ids =
        expected.idsOf(range).orElseGet(() -> new ChangeIds(range, RowVersions.of(encoder)));
    range.identify(ids, new int[0]);
    return current.hasGivenUp() || !current.isNeeded(Span.of(ids.list(range)));
  }

  /** Gives a range its ids, and leaves out the changes that another run has stored. */
  public void identify(RowEncoder encoder, UUID run) {
    unproven.reset();
    // An insert that was announced and is not stored by now is being encoded again.
    own.withdrawAll();
    expected.withdraw();
    if (!apply(encoder.binding())) {
      return;
    }
    ReplaySearch current = searchOf(encoder.binding().schema(), run);
    if (current != search) {
      // What others stored before a run's first receipt is taken to be in its count.
      own.forgetSize();
    }
    search = current;
    ChangeRange range = encoder.range();
    boolean ofLetters = LetterRuns.startsWithLetter(range);
    ofSource = ofLetters ? ofSource : current;
    ChangeIds ids = new ChangeIds(range, RowVersions.of(encoder));
    List<Span.Listed> listed = ids.list(range);
    range.identify(ids, new int[0]);
    if (current.hasGivenUp()) {
      doubts.versionsOverlap();
    } else if (current.isNeeded(Span.of(listed))) {
      attempt(
          () -> {
            own.writePending();
            ReplaySearch.Result result =
                current.search(
                    encoder,
                    ids,
                    range.included(),
                    listed,
                    ofLetters ? new Occurrences(run) : lettersOf(run));
            range.identify(ids, result.replayed().stream().toArray());
            result.proven().forEach(receipt -> own.add(receipt.mark(State.STORED)));
            unproven.found(result.unproven());
            if (result.doubted()) {
              doubts.otherSource();
            }
            if (result.reloads()) {
              doubts.reload();
            }
          });
    }
  }

  private boolean apply(Binding binding) {
    ChangeBuffer buffer = binding.buffer();
    return !denied
        && binding.schema().duplicatesMatter()
        && (buffer.namesPositions() || RowVersions.exist(binding));
  }

  private ReplaySearch searchOf(Schema schema, UUID run) {
    ReceiptLog log = new ReceiptLog(table, schema.stateId(), schema.name().table(), run);
    return Stream.of(search, ofSource)
        .filter(known -> known != null && known.log().equals(log))
        .findFirst()
        .orElseGet(() -> new ReplaySearch(services, log));
  }

  private Occurrences lettersOf(UUID run) {
    letters = letters.run().equals(run) ? letters : new Occurrences(run);
    return letters;
  }

  /** Returns a range's bad changes, with what it takes to count each once when it is replayed. */
  public List<Change> badChanges(Schema schema, ChangeRange range, UUID writersRun) {
    return schema.duplicatesMatter()
        ? lettersOf(writersRun).number(range, schema.versionColumn().isPresent())
        : range.bad().keySet().stream().map(range.buffer()::change).toList();
  }

  /**
   * Returns where to cut a range, so that an unproven insert's changes are a batch of their own.
   */
  public OptionalInt cut(ChangeRange range) {
    return unproven.cut(range);
  }

  /** Whether the batch may have to go as one insert, to get {@link #withEarlierToken}. */
  public boolean hasUnproven() {
    return !unproven.isEmpty();
  }

  /**
   * Gives an insert the token of an unproven one with the same changes, and so lets the server
   * decide.
   */
  public List<Insert> withEarlierToken(List<Insert> inserts) {
    return unproven.withEarlierToken(inserts);
  }

  /**
   * Announces a range's first insert while the one before it is sent. It waits for that one's
   * receipt, or each batch would miss its chance as the one before it did. It never fails.
   *
   * @param following the ranges that wait behind it in the same run
   * @return the inserts, under the id that was announced
   */
  public synchronized List<Insert> announceAhead(
      Schema schema, ChangeRange range, List<Insert> inserts, List<ChangeRange> following) {
    ChangeIds ids = range.ids();
    Announcement first =
        expected.confirm(
            ids == null || inserts.isEmpty() ? null : Announcement.of(range, ids, inserts));
    ReplaySearch current = search;
    if (first == null || current == null) {
      return inserts;
    }
    expected.guess(first, following, schema, current);
    // A receipt gives the table's size with all earlier inserts, so it must not overtake theirs.
    // And the table can be counted only between two inserts.
    if (lastIsAnnounced && !own.isOpen(first.id()) && !own.isCountDue()) {
      List<Announcement> all = expected.startingWith(first);
      long startedAt = services.clock().nanos();
      try {
        int unrivalled = storeReceipts(schema, all, true);
        all.subList(0, unrivalled).forEach(insert -> own.clear(insert.id(), startedAt));
      } catch (CdcException e) {
        // They are announced again in their turn, where a fault can be dealt with.
      }
    }
    return first.isWhole() ? List.of(inserts.get(0).withId(first.id())) : inserts;
  }

  /**
   * Comes before each attempt at the first of a range's remaining inserts.
   *
   * @param mayYield whether nothing of the range is stored, so that it can be encoded again
   * @return false if it has to be, because another writer is storing the same changes
   */
  public synchronized boolean announce(
      Schema schema, ChangeRange range, List<Insert> inserts, boolean mayYield) {
    UUID insert = inserts.get(0).id();
    unproven.replaceWith(insert);
    ChangeIds ids = range.ids();
    boolean announced =
        own.takeClearance(insert)
            || ids == null
            || storeReceipts(schema, List.of(Announcement.of(range, ids, inserts)), mayYield) == 1;
    lastIsAnnounced = announced && inserts.size() == 1;
    return announced;
  }

  /** Returns how many of the inserts come before the first that has a rival. */
  private int storeReceipts(Schema schema, List<Announcement> inserts, boolean asks) {
    ReplaySearch current = search;
    AtomicInteger unrivalled = new AtomicInteger(inserts.size());
    if (current != null && !denied && !inserts.get(0).listed().isEmpty()) {
      attempt(
          () -> {
            long startedAt = services.clock().nanos();
            boolean isNew = !own.renew(inserts.get(0).id());
            if (isNew) {
              own.announce(current.log(), schema, inserts);
            }
            Stream<Announcement> clear =
                inserts.stream()
                    .takeWhile(
                        insert -> !asks || !current.hasRival(insert, isNew ? startedAt : null));
            unrivalled.set((int) clear.count());
          });
    }
    return unrivalled.get();
  }

  /** Hears how an attempt has ended, unless it has stored the insert. */
  public void attempted(Insert insert, Outcome outcome) {
    lastIsAnnounced = false;
    if (outcome instanceof Outcome.Checked
        || (outcome instanceof Outcome.Failed failed
            && failed.leftRows()
            && failed.fault().code() != 0)) {
      own.mark(insert.id(), State.INTERRUPTED);
      try {
        writePending();
      } catch (CdcException e) {
        // It goes with the next attempt, if there is one.
      }
    }
  }

  public void stored(Insert insert) {
    lastIsAnnounced = false;
    unproven.clear();
    own.mark(insert.id(), State.STORED);
  }

  /** Later receipts must not give the table's former size, or it would seem to have lost rows. */
  public void truncated() {
    own.forgetSize();
  }

  /** Comes when smaller inserts take its place. */
  public void withdraw(Insert insert) {
    own.mark(insert.id(), State.WITHDRAWN);
  }

  /** Comes when the table stops, as what waits is then encoded again. It does no I/O. */
  public void stopped() {
    own.withdrawUnsent();
    expected.withdraw();
  }

  /** Notes a range's replayed changes, so that an equal change which follows is taken as new. */
  public void delivered(ChangeRange range) {
    ChangeIds ids = range.ids();
    ReplaySearch current = search;
    unproven.clear();
    letters.saved(range);
    if (ids == null || current == null || denied) {
      return;
    }
    current.delivered(range.size());
    if (range.replayed().length == 0) {
      return;
    }
    events.warn(
        "{}: skipping changes that are stored already. To load them again all the same, first run {}",
        "ALTER TABLE %s DELETE WHERE table_name = %s"
            .formatted(table.name().sql(), Sql.text(current.log().name())));
    if (LetterRuns.startsWithLetter(range)) {
      return; // Their run ends here.
    }
    ReceiptLog log = current.log();
    UUID id = UUID.randomUUID();
    for (Span.Listed some : ids.list(range.replayed())) {
      Receipt receipt =
          new Receipt(
              log.table(), log.name(), some.span(), id, log.run(), State.SKIPPED, false, 0, 0);
      own.add(new Receipt.Entry(receipt, some.hashes()));
    }
  }

  /**
   * Stores the states of receipts before batches settle, since the evidence for an open one fades.
   */
  public void save() {
    // While inserts follow one another, the next receipt takes them along.
    if (!own.awaitsSending()) {
      attempt(this::writePending);
    }
    ReplaySearch current = search;
    if (own.hasWritten()
        && current != null
        && services.clock().nanos() - prunedAt >= PRUNE_INTERVAL) {
      prunedAt = services.clock().nanos();
      try {
        current.log().keepLastDays(DAYS_KEPT);
      } catch (CdcException e) {
        events.warn("{}: its old receipts stay for now: {}", String.valueOf(e.getMessage()));
      }
    }
  }

  private void writePending() {
    if (!denied) {
      own.writePending();
    }
  }

  private void attempt(Runnable work) {
    String failure = "Cannot use " + table.name();
    try {
      work.run();
    } catch (ServerFault fault) {
      if (fault.isDenied() && !own.hasWritten()) {
        doWithout(fault);
      } else if (fault.mayPass() || fault.isDenied() || fault.isBadLogin()) {
        throw fault.in(failure);
      } else {
        // As it is, it could be taken for a fault of the batch.
        throw fault.in(failure).passingFor(UNEXPECTED_FAULTS);
      }
    } catch (Stop refusal) {
      if (own.hasWritten()
          || (refusal.getCause() instanceof ServerFault fault && fault.isBadLogin())) {
        throw new Stop(failure + ": " + refusal.getMessage(), refusal);
      }
      doWithout(refusal);
    }
  }

  private void doWithout(CdcException cause) {
    denied = true;
    doubts.noReceipts(table.name(), cause);
  }
}
