package io.cdcwriter.internal.buffer;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.memory.ArrayPool;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One field's values in a buffer. The newest gather in small arrays that stay in the CPU's cache,
 * since adding each to a large one would keep the caller's thread waiting for memory. From there
 * they move to pages, which need not be copied as the buffer grows.
 */
public final class FieldVector implements Cells {
  /** After how many changes the newest values move. It divides a page. */
  static final int MOVE_EVERY = 256;

  private static final int PAGE = 4096;

  private final String name;
  private final ChangeBuffer buffer;
  private final Values newest;

  /** Stands for each page that has no value. */
  private final Values none;

  private Values[] pages = {};

  /** Its place among the buffer's fields, counted from 1. */
  final int index;

  final boolean isConverted;

  /** The change at which {@link #newest} starts. */
  private int split;

  /** How many changes, from the first on, all have this field. */
  private int unbroken;

  FieldVector(String name, int index, boolean isConverted, ChangeBuffer buffer) {
    this.isConverted = isConverted;
    this.name = name;
    this.index = index;
    this.buffer = buffer;
    none = new Values(buffer);
    newest = new Values(buffer);
    split = buffer.size();
  }

  public String name() {
    return name;
  }

  public ChangeBuffer buffer() {
    return buffer;
  }

  /** Returns where to add the value of the change that is being copied. */
  Values next() {
    int change = buffer.size();
    if (change == unbroken) {
      unbroken++;
    }
    newest.resize(change - split);
    return newest;
  }

  /** Forgets what was added for a change that was not accepted after all. */
  void undo() {
    unbroken = Math.min(unbroken, buffer.size());
    newest.undo(buffer.size() - split);
  }

  /** Makes room in the small arrays. */
  void moveNewest() {
    int page = split / PAGE;
    if (!newest.isEmpty()) {
      if (page >= pages.length) {
        int known = pages.length;
        pages = Arrays.copyOf(pages, page + 1);
        Arrays.fill(pages, known, page, none);
        pages[page] = (page == 0 ? none : pages[page - 1]).emptyWithSameRoom();
      }
      pages[page].take(split % PAGE, newest);
    }
    split = buffer.size();
  }

  private Values part(int change) {
    return change >= split ? newest : change / PAGE < pages.length ? pages[change / PAGE] : none;
  }

  private int at(int change) {
    return change >= split ? change - split : change % PAGE;
  }

  /** Whether every change of the buffer has this field. */
  public boolean isInEveryChange() {
    return unbroken == buffer.size();
  }

  @Override
  public boolean has(int change) {
    return change < unbroken || part(change).tag(at(change)) != Values.ABSENT;
  }

  public boolean hasValue(int change) {
    return part(change).tag(at(change)) > Values.NULL;
  }

  @Override
  public @Nullable Object get(int change) {
    return part(change).get(at(change));
  }

  @Override
  public void encode(int change, ColumnEncoder out) throws BadValueException {
    part(change).encode(at(change), out);
  }

  @Override
  public void encode(int from, int to, ColumnEncoder out) throws BadValueException {
    part(from).encode(at(from), at(from) + to - from, out);
  }

  /** Appends a change's value if the column takes it, and returns whether it did. */
  public boolean fits(int change, ColumnEncoder trial) {
    try {
      encode(change, trial);
      return true;
    } catch (BadValueException e) {
      return false;
    }
  }

  /** Whether every value is plainly 0, 1 or a Boolean. */
  public boolean holdsOnlyFlags() {
    return Arrays.stream(pages).allMatch(Values::holdsOnlyFlags) && newest.holdsOnlyFlags();
  }

  /** Returns a hash that agrees with {@link #same}, for a change that has this field. */
  public long hash(int change) {
    return part(change).hash(at(change));
  }

  /** Adds a hash of the name and the value to the sum of each change that has this field. */
  void addHashes(int from, long[] sums) {
    long[] seeds = Values.seeds(name);
    for (int page = from / PAGE; page < pages.length; page++) {
      pages[page].addHashes(seeds, from - page * PAGE, sums);
    }
    newest.addHashes(seeds, from - split, sums);
  }

  /** Whether two values are spelled alike. Other spellings may yet be stored alike. */
  public boolean same(int change, FieldVector other, int otherChange) {
    return part(change).same(at(change), other.part(otherChange), other.at(otherChange));
  }

  void release(ArrayPool pool) {
    Arrays.stream(pages).forEach(page -> page.release(pool));
    newest.release(pool);
    unbroken = 0;
  }
}
