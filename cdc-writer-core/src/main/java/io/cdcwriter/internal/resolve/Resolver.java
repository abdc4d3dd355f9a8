package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.transport.Server;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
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
   * @param refused the reason for each change that cannot be applied to the rows as they are
   * @param superseded how many changes were skipped for a newer one, or because their row has
   *     expired
   */
  public record Resolution(
      Rows rows, Map<Integer, String> refused, int superseded, PatchOrder order) {}

  private final RowEncoder encoder;
  private final Binding binding;
  private final PatchMemory memory;
  private final Function<Rows, List<Long>> sortingKeyHashes;
  private final Answers answers;
  private final List<Edit> edits;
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
   * @param sortingKeyHashes has the server compute the sorting key of rows
   */
  public Resolver(
      RowEncoder encoder,
      ReadBack readBack,
      PatchMemory memory,
      @Nullable StoredRows earlier,
      Function<Rows, List<Long>> sortingKeyHashes) {
    this.encoder = encoder;
    this.memory = memory;
    this.sortingKeyHashes = sortingKeyHashes;
    binding = encoder.binding();
    setAside = new Staleness.Earlier(memory);
    Server server = readBack.server();
    answers =
        new Answers(
            new Partitions(encoder, server),
            new Defaults(encoder, server),
            new TombstoneTimes(encoder, server),
            new Expiry(encoder, new DryRun(server, binding.schema())));
    // First, so that no bad value spreads to the patches that would build on it.
    encoder.check(Rows.of(encoder.range()));
    edits = Edit.all(encoder);
    stored = earlier != null ? earlier : readBack.read(encoder, included(), memory);
    readSetAside();
  }

  private void readSetAside() {
    Set<UUID> keys =
        included().stream()
            .filter(
                edit -> edit.operation() == Operation.PATCH || edit.operation() == Operation.VACATE)
            .map(edit -> edit.from().keyHash())
            .collect(Collectors.toSet());
    Slot version = binding.version();
    if (keys.isEmpty() || version == null) {
      return;
    }
    NavigableSet<BigDecimal> versions = new TreeSet<>();
    edits.forEach(edit -> versions.add(History.rank(edit.version())));
    int column = stored.columns().indexOf(version.name());
    if (column >= 0) {
      stored.rows().forEach(row -> versions.add(History.rank(row.values().get(column))));
    }
    setAside.read(keys, versions);
  }

  public StoredRows stored() {
    return stored;
  }

  /** Notes that a change's optional tombstone was rejected. The next is blank, and then none. */
  public void retreat(int change) {
    rejectedTombstones.merge(change, 1, Integer::sum);
  }

  public Resolution resolve() {
    while (true) {
      Tombstones tombstones = new Tombstones(binding);
      ChangeMerger merger = pass(tombstones);
      if (!answers.fetch()) {
        tombstones.settleVersions(sortingKeyHashes);
        return merger.result();
      }
    }
  }

  private ChangeMerger pass(Tombstones tombstones) {
    Staleness staleness = new Staleness(binding, setAside);
    PatchOrder order = new PatchOrder(binding, memory.recentPatches());
    PendingRows table = new PendingRows(encoder, stored, tombstones, rejectedTombstones, answers);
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
