package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.dryrun.Probes.Probe;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that make a dry run fail, for one probe after the other.
 *
 * <p>An error says how many rows the server had read. So rows that are sent in small blocks show
 * where the first bad one lies. That is only a hint, as a query may fail after it has read them
 * all. Without one the rows are halved. Either way, a row is blamed only if it fails alone.
 */
public final class BadRowSearch {
  /** A row that fails alone. */
  public record Rejection(int change, @Nullable DerivedRow derived, String reason) {
    public Object lineage() {
      return BadRowSearch.lineage(change, derived);
    }
  }

  /** A row that fails alone with a code that does not say whose fault that is. */
  private record Suspect(int row, ServerFault fault) {}

  /** How long an error may come and go with no row to blame. */
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private static final int MAX_BLOCKS = 1024;
  private static final int MAX_COLUMNS_OF_ALL_BLOCKS = 8 * MAX_BLOCKS;
  private static final int WRONG_HINTS = 2;

  private final DryRun dryRun;
  private final RowEncoder encoder;
  private final Rows rows;
  private final List<Slot> slots;
  private final List<Rejection> found;

  /** For each lineage, its first row that fails. */
  private final Map<Object, Integer> rejected = new HashMap<>();

  private int end;

  /** Takes the list to which rejected rows are added. It gets none if rows fail only together. */
  public BadRowSearch(DryRun dryRun, RowEncoder encoder, Rows failing, List<Rejection> found) {
    this.dryRun = dryRun;
    this.encoder = encoder;
    this.found = found;
    rows = failing;
    end = failing.size();
    List<Slot> listed = encoder.listed(failing);
    Set<String> names = dryRun.columnsRead();
    List<Slot> read = listed.stream().filter(slot -> names.contains(slot.name())).toList();
    slots = read.isEmpty() ? listed.subList(0, 1) : read;
  }

  /**
   * Returns the last change that was searched, or {@link Integer#MAX_VALUE} if all were.
   *
   * @param others the batch's other inserts, which may show that not every row fails
   * @param limit after how many rows a probe ends the search
   */
  public int run(List<NativeBlock> others, int limit) {
    for (Probe probe : dryRun.singleProbes(names())) {
      Scan scan = new Scan(probe);
      scan.run(limit);
      if (!scan.suspects.isEmpty()) {
        scan.judgeSuspects(others);
      }
    }
    return end < rows.size() ? rows.change(end - 1) : Integer.MAX_VALUE;
  }

  private List<String> names() {
    return slots.stream().map(Slot::name).toList();
  }

  private static Object lineage(int change, @Nullable DerivedRow derived) {
    return derived == null ? change : derived.lineage();
  }

  private Object lineage(int row) {
    return lineage(rows.change(row), rows.derived(row));
  }

  /** What builds on a rejected row is about to change, so trying it would tell nothing. */
  private int[] open(int from, int to) {
    return IntStream.range(from, to)
        .filter(row -> row < rejected.getOrDefault(lineage(row), Integer.MAX_VALUE))
        .toArray();
  }

  /** The search for the rows that one probe rejects. Earlier probes have passed them. */
  private final class Scan {
    private final Probe probe;
    private final List<Suspect> suspects = new ArrayList<>();
    private int[] passing = {};
    private int failures;

    /** How many rows the probe reads of other tables, as in a join. */
    private long otherRows;

    private int wrongHintsLeft = WRONG_HINTS;
    private boolean hintWasRight;

    Scan(Probe probe) {
      this.probe = probe;
    }

    void run(int limit) {
      int[] all = open(0, end);
      // Small blocks are slow, and most probes pass.
      if (all.length == 0 || (all.length > 1 && attempt(all, all.length) == null)) {
        return;
      }
      int from = 0;
      for (long window = end; from < end && failures < limit; ) {
        int before = failures;
        from = next(from, (int) Math.min(end, from + window), from == 0 && window == end);
        // A hint is best from rows that surely hold a bad one, and halving from the fewest.
        long gap = from / Math.max(1, failures);
        window = failures == before ? 2 * window : wrongHintsLeft > 0 ? 8 * gap : gap;
      }
      end = from;
    }

    /** Searches up to the first row that fails alone, and returns the row to go on from. */
    private int next(int from, int to, boolean knownToFail) {
      int[] tried = open(from, to);
      if (tried.length == 0) {
        return to;
      }
      int before = failures;
      int blocks = Math.min(MAX_BLOCKS, 1 + MAX_COLUMNS_OF_ALL_BLOCKS / slots.size());
      int step = wrongHintsLeft > 0 ? (tried.length + blocks - 1) / blocks : tried.length;
      if (!knownToFail || step < tried.length || tried.length == 1) {
        ServerFault fault = attempt(tried, step);
        if (fault == null) {
          return to;
        }
        if (tried.length == 1) {
          failsAlone(tried[0], fault);
          return to;
        }
        if (step < tried.length) {
          int next = follow(tried, step, fault.rowsRead() - otherRows);
          if (failures > before) {
            return next;
          }
          wrongHintsLeft--;
        }
      }
      int middle = tried[tried.length / 2];
      int next = next(from, middle, false);
      return failures > before ? next : next(middle, to, true);
    }

    /** Searches the block that was read last. */
    private int follow(int[] tried, int step, long read) {
      if (read < 1 || read > tried.length || (read == tried.length && !hintWasRight)) {
        return 0;
      }
      int before = failures;
      int first = tried[(int) (read - 1) / step * step];
      int after = tried[(int) read - 1] + 1;
      // Were the hint to pass over a bad row, one that builds on it would be blamed.
      if (rows.range(first, after).hasDerivedRows()) {
        int next = next(tried[0], first, false);
        if (failures > before) {
          return next;
        }
      }
      int next = next(first, after, false);
      if (failures > before) {
        hintWasRight = true;
        wrongHintsLeft = WRONG_HINTS;
      }
      return next;
    }

    private void failsAlone(int row, ServerFault fault) {
      failures++;
      rejected.put(lineage(row), row);
      if (fault.rowsRead() - 1 > otherRows) {
        otherRows = fault.rowsRead() - 1;
        wrongHintsLeft = WRONG_HINTS;
      }
      if (fault.mayBeFromRow()) {
        suspects.add(new Suspect(row, fault));
      } else {
        reject(row, fault);
      }
    }

    /** A suspect is to blame if it fails both before and after some other row passes. */
    void judgeSuspects(List<NativeBlock> others) {
      ServerFault first = suspects.get(0).fault();
      int[] sound = passing.length > 0 ? passing : open(0, end);
      if ((sound.length == 0 || attempt(sound, sound.length) != null)
          && others.stream().allMatch(block -> dryRun.run(block).rejection() != null)
          && !dryRun.passesOnStoredRow(names())) {
        throw new Stop("no row passes, so none is blamed: " + first.getMessage(), first);
      }
      for (Suspect suspect : suspects) {
        ServerFault fault = attempt(new int[] {suspect.row()}, 1);
        if (fault != null && fault.code() == suspect.fault().code()) {
          reject(suspect.row(), fault);
        }
      }
      if (found.isEmpty()) {
        throw first.passingFor(PATIENCE);
      }
    }

    private void reject(int row, ServerFault fault) {
      found.add(new Rejection(rows.change(row), rows.derived(row), probe.explain(fault)));
    }

    /** Returns why the rows fail, or null. They are sent in blocks of {@code step} rows. */
    private @Nullable ServerFault attempt(int[] tried, int step) {
      List<NativeBlock> blocks = new ArrayList<>();
      try {
        for (int start = 0; start < tried.length; start += step) {
          Rows block = new Rows(step);
          for (int i = start; i < Math.min(tried.length, start + step); i++) {
            block.addFrom(rows, tried[i]);
          }
          blocks.add(encoder.encode(block, slots));
        }
        ServerFault fault = dryRun.runInOrder(probe, blocks);
        passing = fault == null ? tried : passing;
        return fault;
      } finally {
        blocks.forEach(NativeBlock::release);
      }
    }
  }
}
