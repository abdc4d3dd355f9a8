package io.cdcwriter.internal.deliver;

import io.cdcwriter.internal.rehearse.DryRun;
import org.jspecify.annotations.Nullable;

/** One schema's limits and dry run, and whether that works, which is asked once. */
final class Rehearsal {
  private final Limits limits;
  private final DryRun dryRun;
  private final ViewSession views;
  private @Nullable Boolean possible;

  Rehearsal(Limits limits, DryRun dryRun, ViewSession views, @Nullable Boolean possible) {
    this.views = views;
    this.limits = limits;
    this.dryRun = dryRun;
    this.possible = possible;
  }

  Limits limits() {
    return limits;
  }

  ViewSession views() {
    return views;
  }

  DryRun dryRun() {
    return dryRun;
  }

  boolean isPossible() {
    if (possible == null) {
      possible = dryRun.obstacle().isEmpty();
    }
    return possible;
  }
}
