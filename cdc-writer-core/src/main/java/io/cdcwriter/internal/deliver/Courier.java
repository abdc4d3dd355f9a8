package io.cdcwriter.internal.deliver;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.clickhouse.ErrorClassifier.Action;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Alterer;
import io.cdcwriter.internal.bind.ColumnAction;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.bind.Plan;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.resolve.ReadBack;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.stage.Chunk;
import io.cdcwriter.internal.stage.Slice;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * Delivers one table's chunks in order, a step at a time. Whatever it throws stops the table. It is
 * used by one thread at a time.
 *
 * <p>A step that learns something new, such as another schema, just returns. The next step then
 * starts the first job afresh, which may by now be an earlier one that has to be written again.
 */
public final class Courier {
  public static final long FENCE_INTERVAL = TimeUnit.SECONDS.toNanos(1);

  private static final int MAX_REFRESHES = 4;

  private final Services services;
  private final TableConfig config;
  private final Journal journal;
  private final Ddl ddl;
  private final Retry retry;
  private final Truncation truncation;
  private final Backlog backlog;
  private final BadRows badRows;
  private final Window window;
  private final Lookahead lookahead;
  private final Host host;

  /** What a courier needs of the table that runs it. */
  public interface Host extends Executor {
    /** Hears that the oldest chunk is stored for certain. */
    void settleOldest();

    /** Has the courier {@link #accept} the next chunk, if that is full. */
    void offerFullChunk();
  }

  /** Inspects the table. */
  public Courier(Services services, Schema schema, TableConfig config, Journal journal, Host host) {
    this.host = host;
    this.services = services;
    this.config = config;
    this.journal = journal;
    retry = services.settings().retry().observedBy(journal::retrying);
    ddl = services.ddl(retry, journal::ranDdl);
    truncation = new Truncation(schema.name(), ddl, journal, services.settings());
    backlog = new Backlog(services, schema, config, retry, journal, truncation, host::settleOldest);
    badRows = new BadRows(schema.name(), services, journal);
    window = new Window(services.server());
    lookahead = new Lookahead(services, config, host);
  }

  public void accept(Chunk chunk) {
    backlog.todo.addLast(new Job(chunk, 0, chunk.size()));
  }

  /** Returns the first chunk that is not wholly sent. */
  public Optional<Chunk> unsent() {
    return Optional.ofNullable(backlog.todo.peekFirst()).map(job -> job.chunk);
  }

  /** Returns when the oldest insert that awaits a fence was acknowledged. */
  public OptionalLong oldestUnconfirmed() {
    return backlog.sent.isEmpty()
        ? OptionalLong.empty()
        : OptionalLong.of(backlog.sent.getFirst().sentAt);
  }

  /** Settles the oldest insert, and any others that the same fence covers. */
  public void confirmOldest() {
    backlog.confirm(backlog.sent.getFirst().sentAt);
    journal.progressed();
  }

  public void confirmAll() {
    backlog.confirm(backlog.sent.getLast().sentAt);
    journal.progressed();
  }

  /** Settles what can be settled at once. */
  public void salvage() {
    backlog.salvage();
  }

  /** A replay would build on a damaged patched row, so one that awaits its rewrite is in doubt. */
  public Stop withDoubts(Stop stop) {
    Job job = backlog.todo.peekFirst();
    return job == null || job.builtOn == null
        ? stop
        : stop.doubting(
            job.toString(), "DDL ran while they were written, and they were not written again");
  }

  /** Forgets all work. */
  public void abandon() {
    lookahead.discard();
    backlog.clear();
  }

  /** Takes one step towards sending the first unsent chunk. */
  public void step() {
    Job job = backlog.todo.getFirst();
    boolean builds = buildsOnEarlierRows(job.chunk);
    long recently = System.nanoTime() - (builds ? 0 : FENCE_INTERVAL);
    if (backlog.confirmedAt() - recently < 0 && !job.checked) {
      job.checked = true;
      if (job.chunk.operation(job.from) == Operation.TRUNCATE) {
        truncation.expire();
      }
      backlog.confirm(recently);
    } else if (builds && !backlog.sent.isEmpty()) {
      confirmAll();
    } else {
      attempt(job);
    }
    journal.progressed();
  }

  /**
   * That needs a fence first. Damage to those rows would spread to the new ones, and a column that
   * the schema lacks would not be carried over.
   */
  private static boolean buildsOnEarlierRows(Chunk chunk) {
    return ReadBack.carriesValues(chunk) || chunk.operations().contains(Operation.TRUNCATE);
  }

  private void attempt(Job job) {
    try {
      if (job.chunk.operation(job.from) == Operation.TRUNCATE) {
        truncation.apply(backlog.schema(), Objects.requireNonNull(job.chunk.version(job.from)));
        backlog.markSent(job, job.usage);
      } else {
        deliver(job);
      }
    } catch (RowEncoder.TooLarge e) {
      halve(job, new Stop(job + " cannot be encoded within the memory budget"));
    } catch (ServerFault fault) {
      recover(job, fault);
    }
  }

  private void deliver(Job job) {
    Slice slice = job.newSlice();
    Plan plan = Plan.of(backlog.schema(), config, slice);
    List<String> unplaced = plan.unplaced();
    if (!services.schemas().isProven(plan.schema(), unplaced) && !job.reread) {
      job.reread = true;
      services.schemas().prove(backlog.reload(), unplaced);
      return;
    }
    if (!plan.isReady()) {
      // A bad row must cause no DDL and no stop, so the rows are checked against the table to be.
      RowEncoder trial = services.screen(plan, slice);
      trial.check(Rows.of(slice));
      plan = Plan.of(plan.schema(), config, slice);
      if (!plan.isReady() && badRows.tolerates(slice)) {
        alter(job, plan);
        return;
      }
    }
    if (plan.isReady()) {
      write(job, plan, slice);
    } else if (isBlameSound(job, plan.schema())) {
      stopAtBadRow(job, slice);
    }
  }

  private void alter(Job job, Plan plan) {
    if (!backlog.sent.isEmpty()) {
      confirmAll();
      return;
    }
    Optional<ColumnAction.Halt> halt = plan.halt();
    if (halt.isPresent()) {
      if (isBlameSound(job, plan.schema())) {
        throw new Stop(halt.get().reason());
      }
    } else if (!mayRepeat(job, job.alters++)) {
      throw new Stop("its columns keep changing back after they are altered");
    } else {
      new Alterer(plan, ddl).run(backlog::reload, journal::found);
    }
  }

  private void write(Job job, Plan plan, Slice slice) {
    RowEncoder encoder = services.screen(plan, slice);
    List<Integer> truncated = truncation.older(encoder);
    if (!truncated.isEmpty() && !job.floorChecked) {
      job.floorChecked = true;
      truncation.expire();
      backlog.confirm(System.nanoTime());
      return;
    }
    truncation.skip(encoder, truncated);
    Rehearsal rehearsal = backlog.rehearsal();
    try (Batch batch =
        new Preparer(services, retry, job, encoder, badRows, rehearsal)
            .run(lookahead.take(job, encoder))
            .orElse(null)) {
      if (!slice.bad().isEmpty() && !isBlameSound(job, plan.schema())) {
        return;
      }
      if (batch == null || (job.deliveries > 0 && !slice.bad().isEmpty())) {
        stopAtBadRow(job, slice);
        return;
      }
      send(new Sender(services.server(), retry, journal, window, rehearsal, encoder, batch), slice);
      if (job.deliveries == 0) {
        badRows.setAside(slice);
        job.setAside = slice.bad().keySet();
        journal.delivered(batch.superseded + truncated.size(), batch.changedValues);
      }
      job.severalInserts = batch.pieces().size() > 1;
      if (batch.builtOn != null) {
        backlog.keepStoredRows(job, batch.builtOn);
      }
      backlog.markSent(job, new Impact.Usage(plan.fields(), batch.columns()));
    }
  }

  private void send(Sender sender, Slice slice) {
    if (backlog.todo.size() == 1) {
      host.offerFullChunk();
    }
    // After a bad row another is likely, which would waste the draft.
    Optional<Job> next = backlog.todo.stream().skip(1).findFirst();
    if (next.isPresent() && slice.bad().isEmpty()) {
      lookahead.draftDuring(sender::run, next.get(), backlog.schema());
    } else {
      sender.run();
    }
  }

  /** Nothing is blamed on the word of a stale schema. It is checked once, so that this ends. */
  private boolean isBlameSound(Job job, Schema used) {
    if (!job.blameChecked) {
      job.blameChecked = true;
      backlog.confirm(System.nanoTime());
    }
    return backlog.schema().version() == used.version() && backlog.todo.getFirst() == job;
  }

  private void stopAtBadRow(Job job, Slice slice) {
    int first = slice.bad().firstKey();
    if (job.deliveries > 0) {
      throw Stop.inDoubt(
          job.toString(),
          "DDL ran while they were written, and the table now refuses %s: %s"
              .formatted(job.chunk.change(first), slice.bad().get(first)),
          null);
    }
    if (badRows.hasSink() || first == job.from) {
      throw badRows.refusal(slice);
    }
    backlog.split(first);
  }

  private void recover(Job job, ServerFault fault) {
    if (fault.action() == Action.REFRESH && mayRepeat(job, job.refreshes)) {
      journal.retrying(fault);
      if (job.refreshes++ > 0) {
        retry.pause(job.refreshes);
      }
      backlog.reload();
    } else if (fault.action() == Action.SPLIT) {
      halve(job, fault);
    } else if (fault.action() != Action.ISOLATE
        || job.chunk.operation(job.from) == Operation.TRUNCATE) {
      throw fault;
    } else if (!job.suspect) {
      job.suspect = true;
      backlog.confirm(System.nanoTime());
    } else if (job.to - job.from > 1) {
      // The dry run does not find the row, but these inserts store nothing when they fail.
      halve(job, fault);
    } else {
      job.rejection = "the table rejects the row (" + fault.getMessage() + ")";
    }
  }

  /** Replicas disagree for as long as one of them is behind with DDL. */
  private boolean mayRepeat(Job job, int times) {
    return times < MAX_REFRESHES || (backlog.schema().hasReplicas() && retry.lasts(job.createdAt));
  }

  private void halve(Job job, RuntimeException ifSingle) {
    if (job.to - job.from == 1) {
      throw ifSingle;
    }
    backlog.split((job.from + job.to) >>> 1);
  }
}
