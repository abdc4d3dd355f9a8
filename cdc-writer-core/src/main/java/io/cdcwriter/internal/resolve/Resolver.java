package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.Grouping;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Resolves one range, again after each bad row is found, as later changes may have built on it. The
 * table is read once.
 */
public final class Resolver {
  /**
   * The outcome of one pass.
   *
   * @param replaced how many of the rows a later one of them replaces
   * @param refused the reason for each change that cannot be applied to the rows as they are
   * @param superseded how many changes were skipped for a newer one, or because their row has
   *     expired
   */
  public record Resolution(
      Rows rows, int replaced, Map<Integer, String> refused, int superseded, PatchOrder order) {
    /** Returns its rows and the others, in the order of their changes. */
    public Rows among(Rows others) {
      Rows all = new Rows(rows.size() + others.size());
      for (int own = 0, other = 0; own < rows.size() || other < others.size(); ) {
        if (other == others.size()
            || (own < rows.size() && rows.change(own) < others.change(other))) {
          all.addFrom(rows, own++);
        } else {
          all.addFrom(others, other++);
        }
      }
      return all;
    }
  }

  /** The objects that resolving makes for each change: its edit, positions, history and images. */
  private static final int CHANGE_BYTES = 1024;

  /** What a column takes in those images. */
  private static final int CELL_BYTES = 16;

  /** What a patch's value takes once it is an object again. */
  private static final int VALUE_BYTES = 48;

  private final RowEncoder encoder;
  private final Binding binding;
  private final PatchMemory memory;
  private final DryRun dryRun;
  private final Answers answers;
  private final Selection selection;
  private boolean changesValues;
  private List<Edit> edits = List.of();
  private final StoredRows stored;
  private final Staleness.Earlier setAside;
  private final Map<Integer, Integer> rejectedTombstones = new HashMap<>();

  /** What the passes need the server to compute. */
  record Answers(Partitions partitions, Defaults defaults, TombstoneTimes times, Expiry expiry) {
    /** Returns whether the last pass has lacked any. */
    boolean fetch() {
      return Stream.of(partitions.fetch(), defaults.fetch(), times.fetch(), expiry.fetch())
          .anyMatch(any -> any);
    }
  }

  /**
   * Reads the stored rows, unless they are given from an earlier delivery of the same range.
   *
   * @param maxBytes see {@link #limit}
   */
  public Resolver(
      RowEncoder encoder,
      Server server,
      Grouping.Literals literals,
      PatchMemory memory,
      @Nullable StoredRows earlier,
      long maxBytes) {
    this.encoder = encoder;
    this.memory = memory;

    binding = encoder.binding();
    setAside = new Staleness.Earlier(memory);
    dryRun = new DryRun(server, binding.schema());
    answers =
        new Answers(
            new Partitions(encoder, server),
            new Defaults(encoder, server),
            new TombstoneTimes(encoder, server),
            new Expiry(encoder, dryRun));
    selection = new Selection(encoder);
    // A batch that is written again on the rows that it first read cannot be split.
    long room = earlier == null ? maxBytes : Long.MAX_VALUE;
    readEdits(room, literals);
    stored =
        earlier != null
            ? earlier
            : new ReadBack(server).read(encoder, included(), others(), memory);
    if (selection.pick(stored)) {
      readEdits(room, literals);
    }
    readSetAside();
  }

  private void readEdits(long maxBytes, Grouping.Literals literals) {
    Rows rows = selection.picked();
    limit(rows.size(), maxBytes);
    // First, so that no bad value spreads to the patches that would build on it.
    changesValues = encoder.check(rows) > 0;
    edits = Edit.of(encoder, selection.picked(), literals);
  }

  /**
   * Holds the work to this much heap for its objects, and at most as much each for the stored rows
   * and the inserts.
   *
   * @throws RowEncoder.TooLarge the objects would take more
   */
  private void limit(int changes, long bytes) {
    ChangeBuffer buffer = binding.buffer();
    long values = ReadBack.carriesValues(buffer) ? buffer.after().all().size() : 0;
    long each = CHANGE_BYTES + CELL_BYTES * (long) binding.slots().size() + VALUE_BYTES * values;
    if (changes > 1 && changes * each > bytes) {
      throw new RowEncoder.TooLarge();
    }
    encoder.limitTo(bytes);
  }

  private void readSetAside() {
    List<Edit> builders =
        included().stream()
            .filter(
                edit -> edit.operation() == Operation.PATCH || edit.operation() == Operation.VACATE)
            .toList();
    Slot version = binding.version();
    if (builders.isEmpty() || version == null) {
      return;
    }
    int column = stored.columns().indexOf(version.name());
    List<Row> rows = column < 0 ? List.of() : stored.rows();
    setAside.read(
        binding,
        () -> builders.stream().map(edit -> edit.from().key()).distinct(),
        () ->
            Stream.concat(
                edits.stream().map(edit -> History.rank(edit.version())),
                rows.stream().map(row -> History.rank(row.values().get(column)))));
  }

  /** Returns the rows of the changes that need no resolving. */
  public Rows others() {
    return selection.others();
  }

  /** Whether a policy has changed any value of the changes that it resolves. */
  public boolean changesValues() {
    return changesValues;
  }

  public StoredRows stored() {
    return stored;
  }

  /** Notes that a change's optional tombstone was rejected. The next is blank, and then none. */
  public void tombstoneRejected(int change) {
    rejectedTombstones.merge(change, 1, Integer::sum);
  }

  public Resolution resolve() {
    while (true) {
      Tombstones tombstones = new Tombstones(binding);
      ChangeMerger merger = pass(tombstones);
      if (!answers.fetch()) {
        tombstones.decideVersions(encoder, dryRun);
        return merger.result();
      }
    }
  }

  private ChangeMerger pass(Tombstones tombstones) {
    Staleness staleness = new Staleness(binding, setAside);
    PatchOrder order = new PatchOrder(binding, memory.recentPatches());
    PendingRows table =
        new PendingRows(encoder, edits.size(), stored, tombstones, rejectedTombstones, answers);
    ChangeMerger merger = new ChangeMerger(binding, table, answers, staleness, order);
    Deque<Integer> bad =
        new ArrayDeque<>(
            ReadBack.carriesValues(binding.buffer()) ? encoder.range().bad().keySet() : Set.of());
    List<Edit> included = included();
    Map<Integer, Edit> ties =
        binding.keys().mayRepartition() ? Edit.lastOfTies(included) : Map.of();
    for (Edit edit : included) {
      while (!bad.isEmpty() && bad.getFirst() < edit.change()) {
        staleness.setAside(bad.removeFirst());
      }
      merger.apply(edit, ties.get(edit.change()));
    }
    return merger;
  }

  private List<Edit> included() {
    return edits.stream().filter(edit -> encoder.range().includes(edit.change())).toList();
  }
}
