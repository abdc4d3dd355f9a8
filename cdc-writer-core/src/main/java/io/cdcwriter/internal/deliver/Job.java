package io.cdcwriter.internal.deliver;

import io.cdcwriter.internal.resolve.StoredRows;
import io.cdcwriter.internal.stage.Chunk;
import io.cdcwriter.internal.stage.Slice;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A range of a chunk on its way to being settled, and what earlier attempts have learnt of it. */
final class Job {
  final Chunk chunk;
  final int from;
  final int to;

  /** An insert has blamed a row, so the rows are tried first. */
  boolean suspect;

  /** Why an insert of this job's only change was rejected. */
  @Nullable String rejection;

  /** The schema was found to be current after a row was blamed. */
  boolean blameChecked;

  /** The schema was seen to be recent before the first attempt. */
  boolean checked;

  /** The schema was read again for fields that have no column. */
  boolean reread;

  /** Its last delivery took more than one insert. */
  boolean severalInserts;

  /** The floor was read again before any change was skipped for it. */
  boolean floorChecked;

  final long createdAt = System.nanoTime();
  int refreshes;
  int alters;
  int deliveries;
  long sentAt;
  Impact.Usage usage = new Impact.Usage(List.of(), List.of());

  /** The bad rows of the first delivery, which are in the dead-letter store. */
  Set<Integer> setAside = Set.of();

  /**
   * What its patches built on. A rewrite cannot read that again: it would find the damaged rows.
   */
  @Nullable StoredRows builtOn;

  Job(Chunk chunk, int from, int to) {
    this.chunk = chunk;
    this.from = from;
    this.to = to;
  }

  Slice newSlice() {
    Slice slice = new Slice(chunk, from, to, setAside);
    if (rejection != null) {
      slice.refuse(from, rejection);
    }
    return slice;
  }

  /** Prepares for another delivery, under another schema. */
  void startOver() {
    blameChecked = false;
    reread = false;
    refreshes = 0;
    alters = 0;
  }

  Job part(int start, int end) {
    Job part = new Job(chunk, start, end);
    part.suspect = suspect;
    part.deliveries = deliveries;
    part.setAside = setAside;
    return part;
  }

  @Override
  public String toString() {
    return newSlice().toString();
  }
}
