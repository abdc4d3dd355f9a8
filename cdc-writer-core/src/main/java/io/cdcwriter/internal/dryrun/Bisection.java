package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Finds the rows that make a dry run fail, by halving. */
public final class Bisection {
  /** A row that fails alone. */
  public record Rejection(int change, @Nullable DerivedRow derived, String reason) {
    public Object lineage() {
      return Bisection.lineage(change, derived);
    }
  }

  /** A row that fails alone with a code that does not say whose fault that is. */
  private record Suspect(Rows row, ServerFault fault) {}

  /** How long an error may come and go with no row to blame. */
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final DryRun dryRun;
  private final RowEncoder encoder;
  private final List<Slot> slots;
  private final int limit;
  private final List<Rejection> found;
  private final Set<Object> rejected = new HashSet<>();
  private final List<Suspect> differingRows = new ArrayList<>();
  private @Nullable Rows passing;

  private Bisection(
      DryRun dryRun, RowEncoder encoder, List<Slot> slots, int limit, List<Rejection> found) {
    this.found = found;
    this.dryRun = dryRun;
    this.encoder = encoder;
    this.slots = slots;
    this.limit = limit;
  }

  /**
   * Adds the first rejected rows to a list, in order. There are none if rows fail only together.
   *
   * @param others the batch's other inserts, which may show that not every row fails
   */
  public static void search(
      DryRun dryRun,
      RowEncoder encoder,
      Rows failing,
      List<NativeBlock> others,
      int limit,
      List<Rejection> found) {
    List<Slot> listed = encoder.listed(failing);
    Set<String> names = dryRun.columnsRead();
    List<Slot> read = listed.stream().filter(slot -> names.contains(slot.name())).toList();
    Bisection bisection =
        new Bisection(dryRun, encoder, read.isEmpty() ? listed : read, limit, found);
    bisection.search(failing, failing.size() > 1);
    if (!bisection.differingRows.isEmpty()) {
      bisection.judgeSuspects(others);
    }
  }

  /** A suspect is to blame if it fails both before and after some other row passes. */
  private void judgeSuspects(List<NativeBlock> others) {
    ServerFault first = differingRows.get(0).fault();
    if (!(passing != null && attempt(passing, (block, fault) -> {}))
        && others.stream().allMatch(block -> dryRun.run(block).rejection() != null)
        && !dryRun.passesOnStoredRow(slots.stream().map(Slot::name).toList())) {
      throw new Stop("no row passes, so none is blamed: " + first.getMessage(), first);
    }
    for (Suspect suspect : differingRows) {
      attempt(
          suspect.row(),
          (block, fault) -> {
            if (fault.code() == suspect.fault().code()) {
              reject(suspect.row(), block, fault);
            }
          });
    }
    if (found.isEmpty()) {
      throw first.passingFor(PATIENCE);
    }
    found.sort(Comparator.comparingInt(Rejection::change));
  }

  /**
   * Returns whether the rows fail. That need not be tried if the other half of a failure passed.
   */
  private boolean search(Rows range, boolean knownToFail) {
    // What builds on a rejected row is about to change, so trying it would tell nothing.
    Rows rows =
        range.where(row -> !rejected.contains(lineage(range.change(row), range.derived(row))));
    boolean fails = knownToFail && rows.size() == range.size() && rows.size() > 1;
    if (rows.size() == 0
        || found.size() + differingRows.size() >= limit
        || (!fails && passes(rows))) {
      return false;
    }
    if (rows.size() > 1) {
      int middle = rows.size() / 2;
      boolean firstFails = search(rows.range(0, middle), false);
      search(rows.range(middle, rows.size()), !firstFails);
    }
    return true;
  }

  private static Object lineage(int change, @Nullable DerivedRow derived) {
    return derived == null ? change : derived.lineage();
  }

  private boolean passes(Rows rows) {
    boolean passes =
        attempt(
            rows,
            (block, fault) -> {
              if (rows.size() > 1) {
                return;
              }
              rejected.add(lineage(rows.change(0), rows.derived(0)));
              if (fault.mayBeFromRow()) {
                differingRows.add(new Suspect(rows, fault));
              } else {
                reject(rows, block, fault);
              }
            });
    passing = passes ? rows : passing;
    return passes;
  }

  private void reject(Rows row, NativeBlock block, ServerFault fault) {
    found.add(new Rejection(row.change(0), row.derived(0), dryRun.explain(block, fault)));
  }

  private boolean attempt(Rows rows, BiConsumer<NativeBlock, ServerFault> onFailure) {
    NativeBlock block = encoder.encode(rows, slots);
    try {
      ServerFault fault = dryRun.run(block).rejection();
      if (fault != null) {
        onFailure.accept(block, fault);
      }
      return fault == null;
    } finally {
      block.release();
    }
  }
}
