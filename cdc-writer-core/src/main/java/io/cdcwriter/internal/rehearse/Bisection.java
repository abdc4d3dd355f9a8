package io.cdcwriter.internal.rehearse;

import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.encode.Image;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the rows that make a dry run fail, by halving. */
public final class Bisection {
  /** A row that fails alone. */
  public record Rejection(int change, @Nullable Image image, String reason) {
    public Object lineage() {
      return Bisection.lineage(change, image);
    }
  }

  private final DryRun dryRun;
  private final RowEncoder encoder;
  private final List<Slot> slots;
  private final int limit;
  private final List<Rejection> found;
  private final Set<Object> rejected = new HashSet<>();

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
   */
  public static void search(
      DryRun dryRun, RowEncoder encoder, Rows failing, int limit, List<Rejection> found) {
    List<Slot> listed = encoder.listed(failing);
    List<Slot> read = listed.stream().filter(slot -> dryRun.reads(slot.name())).toList();
    Bisection bisection =
        new Bisection(dryRun, encoder, read.isEmpty() ? listed : read, limit, found);
    bisection.search(failing, failing.size() > 1);
  }

  /**
   * Returns whether the rows fail. That need not be tried if the other half of a failure passed.
   */
  private boolean search(Rows range, boolean knownToFail) {
    // What builds on a rejected row is about to change, so trying it would tell nothing.
    Rows rows =
        range.where(row -> !rejected.contains(lineage(range.change(row), range.image(row))));
    boolean fails = knownToFail && rows.size() == range.size() && rows.size() > 1;
    if (rows.size() == 0 || found.size() >= limit || (!fails && passes(rows))) {
      return false;
    }
    if (rows.size() > 1) {
      int middle = rows.size() / 2;
      boolean firstFails = search(rows.range(0, middle), false);
      search(rows.range(middle, rows.size()), !firstFails);
    }
    return true;
  }

  private static Object lineage(int change, @Nullable Image image) {
    return image == null ? change : image.lineage();
  }

  private boolean passes(Rows rows) {
    NativeBlock block = encoder.encode(rows, slots);
    try {
      ServerFault fault = dryRun.run(block).rejection();
      if (fault != null && rows.size() == 1) {
        found.add(new Rejection(rows.change(0), rows.image(0), dryRun.explain(block, fault)));
        rejected.add(lineage(rows.change(0), rows.image(0)));
      }
      return fault == null;
    } finally {
      block.release();
    }
  }
}
