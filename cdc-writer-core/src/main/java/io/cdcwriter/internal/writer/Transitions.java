package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.InsertPolicy;
import io.cdcwriter.internal.insert.InsertState;
import io.cdcwriter.internal.insert.Outcome;
import io.cdcwriter.internal.resolve.StoredRows;
import io.cdcwriter.internal.transport.Backoff;
import io.cdcwriter.internal.transport.ErrorRules.Action;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.writer.Batch.Delivery;
import io.cdcwriter.internal.writer.Batch.History;
import io.cdcwriter.internal.writer.BatchState.Acknowledged;
import io.cdcwriter.internal.writer.BatchState.Altering;
import io.cdcwriter.internal.writer.BatchState.Blaming;
import io.cdcwriter.internal.writer.BatchState.Encoded;
import io.cdcwriter.internal.writer.BatchState.Open;
import io.cdcwriter.internal.writer.BatchState.Ready;
import io.cdcwriter.internal.writer.BatchState.Sending;
import io.cdcwriter.internal.writer.BatchState.SettingAside;
import io.cdcwriter.internal.writer.BatchState.Splitting;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Moves a batch from state to state. Pure functions, whose time and chance are arguments. */
class Transitions {
  private static final int MAX_REPEATS = 4;
  private static final int MAX_DELIVERIES = 6;

  /**
   * What an event leads to.
   *
   * @param batches what takes the batch's place: one, or two if it is split
   * @param retried the fault that leads to another attempt
   * @param stop why the table stops; it resumes from these batches
   */
  record Step(List<Batch> batches, @Nullable ServerFault retried, @Nullable Stop stop) {
    static Step to(Batch... batches) {
      return new Step(List.of(batches), null, null);
    }

    static Step stop(Batch batch, Stop stop) {
      return new Step(List.of(batch), null, stop);
    }
  }

  /** When an event comes, with a random number from 0 to 1. */
  record Moment(long now, double jitter) {}

  private final Retry retry;

  /** Whether a replica may still lack DDL that the others have. */
  private final boolean hasReplicas;

  Transitions(Retry retry, boolean hasReplicas) {
    this.retry = retry;
    this.hasReplicas = hasReplicas;
  }

  /** Returns a batch that takes no more changes. */
  Batch seal(Batch open) {
    Batch batch = open.range(0, open.changes().size());
    return batch.in(ready(batch));
  }

  private static Ready ready(Batch batch) {
    if (batch.isTruncate()) {
      return new Ready(Command.CHECK_TRUNCATES, Set.of());
    }
    return batch.buildsOnEarlierRows() ? new Ready(Command.CHECK_BASE, Set.of()) : Ready.NEW;
  }

  /** Answers an event of a command that ran for the batch. */
  Step next(Batch batch, Command command, Event event, Moment moment) {
    BatchState state = batch.state() instanceof Encoded encoded ? encoded.start() : batch.state();
    if (event instanceof Event.Failed failed) {
      return failed(batch, command, failed.cause(), moment);
    } else if (event instanceof Event.Confirmed) {
      return confirmed(batch, command, moment);
    } else if (event instanceof Event.Attempted attempt && state instanceof Sending sending) {
      return attempted(batch, sending, attempt, moment);
    } else if (event instanceof Event.Split split && state instanceof Splitting splitting) {
      Sending sending = splitting.sending();
      List<Insert> inserts = new ArrayList<>(split.inserts());
      inserts.addAll(rest(sending));
      return Step.to(batch.in(send(sending.encoding(), inserts, sending.stored())));
    } else if (event instanceof Event.Delivered) {
      return Step.to(delivered(batch).in(new Acknowledged(moment.now)));
    } else if (event instanceof Event.Needs needs) {
      Set<Command> checked = state instanceof Ready ready ? ready.checked() : Set.of();
      return Step.to(batch.in(new Ready(needs.command(), checked)));
    } else if (event instanceof Event.Blamed blamed && state instanceof Ready ready) {
      return ready.checked().contains(Command.CHECK_BLAME)
          ? next(batch, command, blamed.finding(), moment)
          : Step.to(batch.in(new Blaming(ready, blamed.finding())));
    } else if (event instanceof Event.Encoded encoded) {
      return Step.to(
          batch.in(
              encoded.inserts().isEmpty()
                  ? new SettingAside(encoded.encoding(), 0)
                  : new Encoded(encoded.encoding(), encoded.inserts())));
    } else if (event instanceof Event.NeedsDdl ddl) {
      return mayRepeat(batch, moment)
          ? Step.to(repeat(batch.in(new Altering(ddl.alterer())), moment))
          : Step.stop(batch, new Stop("its columns keep changing back after they are altered"));
    } else if (event instanceof Event.SplitAt split) {
      return split(batch, split.change());
    } else if (event instanceof Event.Rejected rejected) {
      return Step.to(batch.with(batch.history().withRejected(rejected.reasons())));
    }
    throw new IllegalStateException(event.getClass() + " in " + state.getClass());
  }

  /** A check answers only the question that it was started for. */
  private Step confirmed(Batch batch, Command check, Moment moment) {
    BatchState state = batch.state();
    if (state.command() != check) {
      return Step.to(batch);
    }
    if (state instanceof Blaming blaming) {
      return next(batch.in(blaming.from().after(check)), check, blaming.finding(), moment);
    }
    return Step.to(batch.in(state instanceof Ready ready ? ready.after(check) : state));
  }

  private Step attempted(Batch batch, Sending was, Event.Attempted attempt, Moment moment) {
    Encoding encoding = was.encoding();
    InsertPolicy policy = encoding.policy();
    InsertState first =
        was.first().after(attempt.outcome(), attempt.startedAt(), policy.duplicatesMatter());
    if (first instanceof InsertState.Stored) {
      return Step.to(batch.in(send(encoding, rest(was), was.stored() + 1)));
    }
    Sending sending = new Sending(encoding, was.inserts(), first, was.stored());
    if (!(attempt.outcome() instanceof Outcome.Failed failed)) {
      return Step.to(batch.in(sending).waiting(batch.backoff()));
    }
    ServerFault fault = failed.fault();
    boolean mayBeDoubled = first.mayHaveLanded() && policy.duplicatesMatter();
    if (fault.action() == Action.SPLIT && !mayBeDoubled && was.inserts().get(0).rows().size() > 1) {
      Splitting splitting = new Splitting(sending, fault.isTooManyPartitions());
      return new Step(List.of(batch.in(splitting)), fault, null);
    }
    BatchState state = sending.mayHaveLanded() ? sending : new Encoded(encoding, was.inserts());
    return failed(batch.in(state).waiting(batch.backoff()), Command.SEND, fault, moment);
  }

  private static BatchState send(Encoding encoding, List<Insert> inserts, int stored) {
    return inserts.isEmpty()
        ? new SettingAside(encoding, stored)
        : new Sending(encoding, inserts, InsertState.initial(), stored);
  }

  private static List<Insert> rest(Sending sending) {
    return List.copyOf(sending.inserts().subList(1, sending.inserts().size()));
  }

  private static Batch delivered(Batch batch) {
    Delivery earlier = batch.history().delivery();
    int count = earlier == null ? 1 : earlier.count() + 1;
    Delivery delivery = new Delivery(count, Impact.Usage.NONE, false, Set.of(), null);
    if (batch.state() instanceof SettingAside state) {
      Encoding encoding = state.encoding();
      Set<Integer> setAside =
          earlier == null ? encoding.changes().bad().keySet() : earlier.setAside();
      delivery =
          new Delivery(count, encoding.usage(), state.stored() > 1, setAside, encoding.builtOn());
    }
    return batch.with(batch.history().withDelivery(delivery));
  }

  private Step failed(Batch batch, Command command, Throwable cause, Moment moment) {
    ServerFault fault = cause instanceof ServerFault refused ? refused : null;
    Optional<Backoff> backoff =
        fault == null
            ? Optional.empty()
            : retry.after(batch.backoff(), fault, moment.now, moment.jitter);
    if (backoff.isPresent()) {
      return new Step(List.of(batch.waiting(backoff.get())), fault, null);
    }
    Optional<String> doubt = doubt(batch.state(), fault);
    if (doubt.isPresent() && !(cause instanceof Stop)) {
      return Step.stop(batch, Stop.inDoubt(batch.toString(), doubt.get() + describe(cause), cause));
    }
    boolean mayStartAfresh =
        !command.isCheck() && command != Command.SET_ASIDE && command != Command.ALTER;
    Optional<Step> mended = mayStartAfresh ? mend(batch, cause, moment) : Optional.empty();
    return mended.orElseGet(() -> Step.stop(batch, explain(batch, cause, moment)));
  }

  /** Returns why the batch cannot be encoded again, if some of it may be stored for good. */
  Optional<String> doubt(BatchState state, @Nullable ServerFault fault) {
    if (!((state instanceof Splitting split ? split.sending() : state)
        instanceof Sending sending)) {
      return Optional.empty();
    }
    InsertPolicy policy = sending.encoding().policy();
    boolean leftBadRow =
        fault != null
            && (fault.action() == Action.ISOLATE || fault.mayBeFromExpression())
            && policy.hasViews();
    if (sending.first().mayHaveLanded() && (policy.duplicatesMatter() || leftBadRow)) {
      return Optional.of("their insert may have been stored, wholly or in part, and then came ");
    }
    return Optional.of("some were stored, and then came ")
        .filter(reason -> sending.stored() > 0 && policy.duplicatesMatter());
  }

  /** Returns a way to encode the batch differently, if the failure calls for one. */
  private Optional<Step> mend(Batch batch, Throwable cause, Moment moment) {
    ServerFault fault = cause instanceof ServerFault refused ? refused : null;
    Action action = fault == null ? Action.STOP : fault.action();
    History history = batch.history();
    if (fault != null && action == Action.REFRESH && mayRepeat(batch, moment)) {
      Batch again = batch.in(new Ready(Command.CHECK_COLUMNS, Set.of()));
      long pause = history.repeats() == 0 ? 0 : retry.delayNanos(history.repeats(), moment.jitter);
      Backoff backoff = new Backoff(fault, 0, 0, moment.now, moment.now, moment.now + pause);
      return Optional.of(new Step(List.of(repeat(again, moment).waiting(backoff)), fault, null));
    }
    boolean blamesRow = action == Action.ISOLATE && !batch.isTruncate();
    // Only the dry run may blame a row for an unlisted code, since it compares rows.
    boolean suspectsRow =
        blamesRow || (fault != null && fault.mayBeFromExpression() && !batch.isTruncate());
    if (suspectsRow && !history.suspect()) {
      History suspect = new History(true, Map.of(), 0, 0, history.delivery());
      return Optional.of(Step.to(batch.with(suspect).in(new Ready(Command.CHECK_BLAME, Set.of()))));
    }
    // Where the dry run does not find the row, these inserts store nothing when they fail.
    boolean halves = blamesRow || action == Action.SPLIT || cause instanceof RowEncoder.TooLarge;
    if (halves && batch.size() > 1) {
      return Optional.of(split(batch, (batch.from() + batch.to()) >>> 1));
    }
    if (blamesRow) {
      String reason = "the table rejects the row (" + cause.getMessage() + ")";
      History rejected = history.withRejected(Map.of(batch.from(), reason));
      return Optional.of(Step.to(batch.with(rejected).in(ready(batch))));
    }
    return Optional.empty();
  }

  private boolean mayRepeat(Batch batch, Moment moment) {
    History history = batch.history();
    long patience = Math.min(retry.limit().toNanos(), ServerFault.DDL_DELAY.toNanos());
    return history.repeats() < MAX_REPEATS
        || (hasReplicas && moment.now - history.firstRepeatAt() < patience);
  }

  private static Batch repeat(Batch batch, Moment moment) {
    History was = batch.history();
    long since = was.repeats() == 0 ? moment.now : was.firstRepeatAt();
    return batch.with(
        new History(was.suspect(), was.rejected(), was.repeats() + 1, since, was.delivery()));
  }

  private static Step split(Batch batch, int at) {
    if (batch.builtOn() != null) {
      String reason =
          "DDL ran while they were written, and they cannot be written again as one batch";
      return Step.stop(batch, Stop.inDoubt(batch.toString(), reason, null));
    }
    Batch whole = batch.in(ready(batch));
    return Step.to(whole.range(batch.from(), at), whole.range(at, batch.to()));
  }

  private Stop explain(Batch batch, Throwable cause, Moment moment) {
    if (cause instanceof Stop stop) {
      return stop;
    }
    if (cause instanceof RowEncoder.TooLarge) {
      return new Stop(batch + " cannot be encoded within the memory budget");
    }
    if (cause instanceof ServerFault fault && fault.isRetriable()) {
      Backoff backoff = batch.backoff();
      long tried =
          Math.min(retry.limit().toNanos(), backoff == null ? 0 : moment.now - backoff.since());
      return new Stop(
          "retries for %s ms did not get past: %s".formatted(tried / 1_000_000, fault.getMessage()),
          fault);
    }
    return new Stop(describe(cause), cause);
  }

  /** Another exception's message may quote a row. */
  private static String describe(Throwable cause) {
    return cause instanceof CdcException
        ? String.valueOf(cause.getMessage())
        : "an unexpected " + cause.getClass().getName();
  }

  /** Answers a change of the table, for a batch of which nothing has been sent. */
  Batch afterChange(Batch batch) {
    Batch fresh = batch.with(batch.history().withRejected(Map.of()));
    if (batch.state() instanceof Blaming blaming) {
      return fresh.in(blaming.from().after(Command.CHECK_BLAME));
    }
    return batch.state() instanceof Encoded ? fresh.in(ready(batch)) : fresh;
  }

  /** Returns why an acknowledged batch that DDL may have damaged cannot be written again. */
  Optional<Stop> refuseRewrite(Batch first, Event.Changed change, String rows, String damage) {
    if (change.duplicatesMatter()) {
      String reason = damage + " while they were written, and writing them again could double them";
      return Optional.of(Stop.inDoubt(rows, reason, null).forGood());
    }
    String reason = "the table changed each time that they were written; this time " + damage;
    return Objects.requireNonNull(first.history().delivery()).count() < MAX_DELIVERIES
        ? Optional.empty()
        : Optional.of(Stop.inDoubt(rows, reason, null));
  }

  /** Returns an acknowledged batch that has to be written again. */
  Batch rewrite(Batch batch, Event.Changed change, boolean isLast) {
    Delivery was = Objects.requireNonNull(batch.history().delivery());
    // The new table's rows count, unless a later insert of ours may have covered them up.
    boolean straddles = (was.severalInserts() || !isLast) && change.sameColumns();
    StoredRows builtOn = change.replaced() && !straddles ? null : was.builtOn();
    Delivery kept = new Delivery(was.count(), was.usage(), false, was.setAside(), builtOn);
    return batch.with(batch.history().withDelivery(kept)).in(ready(batch));
  }

  /** Returns a batch as it waits for a resume. Bytes that may have landed stay as they are. */
  Batch stopped(Batch batch) {
    BatchState state = batch.state();
    boolean stays =
        (state instanceof Splitting split ? split.sending() : state) instanceof Sending sending
            ? sending.mayHaveLanded()
            : state instanceof Open
                || state instanceof SettingAside
                || state instanceof Acknowledged;
    History history = batch.history().withDelivery(batch.history().delivery());
    return batch.with(history).in(stays ? state : ready(batch));
  }
}
