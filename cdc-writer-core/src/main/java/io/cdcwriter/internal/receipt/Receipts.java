package io.cdcwriter.internal.receipt;

import io.cdcwriter.CdcException;
import io.cdcwriter.Change;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeIds;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.Outcome;
import io.cdcwriter.internal.receipt.Receipt.State;
import io.cdcwriter.internal.receipt.ReplaySearch.Unproven;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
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
  private volatile @Nullable ReplaySearch search;

  /** The latest search that was not for letters. What it has learnt must outlast their replay. */
  private volatile @Nullable ReplaySearch ofSource;

  private Occurrences letters = new Occurrences(UUID.randomUUID());
  private volatile boolean denied;

  /** Whether the insert that is being sent has its receipt, and is the last of its batch. */
  private volatile boolean lastIsAnnounced;

  private List<Unproven> unproven = List.of();
  private long prunedAt;

  public Receipts(Services services, ReceiptTable table, TableName target, TableEvents events) {
    this.services = services;
    this.table = table;
    this.events = events;
    doubts = new Doubts(target, events);
    own = new OwnReceipts(services, table);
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
    ChangeIds ids = new ChangeIds(encoder.range(), RowVersions.of(encoder));
    encoder.range().identify(ids, new int[0]);
    return current.hasGivenUp()
        || !current.isNeeded(Span.of(Span.list(ids, encoder.range().included())));
  }

  /** Gives a range its ids, and leaves out the changes that another run has stored. */
  public void identify(RowEncoder encoder, UUID run) {
    unproven = List.of();
    // An insert that was announced and is not stored by now is being encoded again.
    own.withdrawAll();
    if (!apply(encoder.binding())) {
      return;
    }
    ReplaySearch current = searchOf(encoder.binding().schema(), run);
    search = current;
    ChangeRange range = encoder.range();
    boolean ofLetters = LetterRuns.startsWithLetter(range);
    ofSource = ofLetters ? ofSource : current;
    ChangeIds ids = new ChangeIds(range, RowVersions.of(encoder));
    int[] changes = range.included();
    List<Span.Listed> listed = Span.list(ids, changes);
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
                    changes,
                    listed,
                    ofLetters ? new Occurrences(run) : lettersOf(run));
            range.identify(ids, result.replayed().stream().toArray());
            result.proven().forEach(receipt -> own.add(receipt.mark(State.STORED)));
            unproven = result.unproven();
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
        && (buffer.versioned() > 0 || buffer.hasStreams() || RowVersions.exist(binding));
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
    int[] included = unproven.isEmpty() ? new int[0] : range.included();
    return unproven.stream()
        .filter(insert -> insert.whole() && included.length > 0)
        .map(Unproven::changes)
        .flatMapToInt(changes -> IntStream.of(changes.nextSetBit(0), changes.length()))
        .filter(at -> included[0] < at && at <= included[included.length - 1])
        .min();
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
    for (Unproven earlier : unproven) {
      if (earlier.whole()
          && inserts.size() == 1
          && Arrays.equals(changes(inserts), earlier.changes().stream().toArray())) {
        Insert insert = inserts.get(0);
        return List.of(
            new Insert(
                earlier.id(),
                insert.rows(),
                insert.block(),
                insert.bytes(),
                insert.keysSeldomRepeat()));
      }
    }
    return inserts;
  }

  /** Announces a range's first insert while the one before it is sent. It never fails. */
  public void announceAhead(Schema schema, ChangeRange range, List<Insert> inserts) {
    // A receipt gives the table's size with all earlier inserts, so it must not overtake theirs.
    if (!lastIsAnnounced || inserts.isEmpty() || range.ids() == null) {
      return;
    }
    long startedAt = services.clock().nanos();
    try {
      if (isUnrivalled(schema, range, inserts, true)) {
        own.clear(inserts.get(0).id(), startedAt);
      }
    } catch (CdcException e) {
      // It is announced again in its turn, where a fault can be dealt with.
    }
  }

  /**
   * Comes before each attempt at the first of a range's remaining inserts.
   *
   * @param mayYield whether nothing of the range is stored, so that it can be encoded again
   * @return false if it has to be, because another writer is storing the same changes
   */
  public boolean announce(
      Schema schema, ChangeRange range, List<Insert> inserts, boolean mayYield) {
    UUID insert = inserts.get(0).id();
    for (Unproven earlier : unproven) {
      if (!earlier.id().equals(insert)) {
        earlier.receipts().forEach(receipt -> own.add(receipt.mark(State.WITHDRAWN)));
        if (!earlier.absent()) {
          doubts.unprovenInsert(earlier.receipts());
        }
      }
    }
    unproven = List.of();
    boolean announced = own.takeClearance(insert) || isUnrivalled(schema, range, inserts, mayYield);
    lastIsAnnounced = announced && inserts.size() == 1;
    return announced;
  }

  private boolean isUnrivalled(
      Schema schema, ChangeRange range, List<Insert> inserts, boolean asks) {
    ChangeIds ids = range.ids();
    ReplaySearch current = search;
    List<Span.Listed> listed = ids == null || denied ? List.of() : Span.list(ids, changes(inserts));
    if (ids == null || current == null || listed.isEmpty()) {
      return true;
    }
    Insert insert = inserts.get(0);
    AtomicBoolean rival = new AtomicBoolean();
    attempt(
        () -> {
          long startedAt = services.clock().nanos();
          boolean isNew = own.announce(current.log(), schema, range, insert, listed);
          rival.set(asks && current.hasRival(insert.id(), ids, listed, isNew ? startedAt : null));
        });
    return !rival.get();
  }

  /** Returns the changes of the first insert that do not go on in a later one. */
  private static int[] changes(List<Insert> inserts) {
    if (!inserts.get(0).rows().hasDerivedRows() && inserts.size() == 1) {
      return inserts.get(0).rows().changes();
    }
    BitSet changes = new BitSet();
    for (int i = 0; i < inserts.size(); i++) {
      for (int change : inserts.get(i).rows().changes()) {
        changes.set(change, i == 0);
      }
    }
    return changes.stream().toArray();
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

  /** Notes a range's replayed changes, so that an equal change which follows is taken as new. */
  public void delivered(ChangeRange range) {
    ChangeIds ids = range.ids();
    ReplaySearch current = search;
    unproven = List.of();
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
    for (Span.Listed some : Span.list(ids, range.replayed())) {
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
