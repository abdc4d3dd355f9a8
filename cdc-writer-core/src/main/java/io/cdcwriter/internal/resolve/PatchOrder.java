package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.resolve.RecentPatches.RowVersion;
import io.cdcwriter.internal.resolve.RecentPatches.Step;
import java.math.BigDecimal;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A range's patches on top of the recent ones. It tells a late patch from a replayed one. */
public final class PatchOrder {
  /** Keeps the replay of one key's many patches from taking quadratic time. */
  private static final int MAX_STEPS_BACK = 1000;

  private final Binding binding;
  private final RecentPatches recent;

  /** Spares most patches the digest of their key. */
  record Id(Key key, BigDecimal version) {
    RowVersion stored() {
      return new RowVersion(key.digest(), version);
    }
  }

  /** Empty for a row that is no longer a patch's. */
  private final Map<Id, Optional<Step>> steps = new LinkedHashMap<>();

  private final Map<BitSet, Set<String>> sharedColumns = new HashMap<>();
  private final BitSet losers = new BitSet();

  PatchOrder(Binding binding, RecentPatches recent) {
    this.binding = binding;
    this.recent = recent;
  }

  Map<Id, Optional<Step>> steps() {
    return steps;
  }

  private Optional<Step> step(Id row) {
    return steps.getOrDefault(row, Optional.ofNullable(recent.get(row.stored())));
  }

  /** Notes that a whole row is older than the one that its key has. */
  void lost(Edit edit) {
    losers.set(edit.change());
  }

  boolean hasLost(int change) {
    return losers.get(change);
  }

  /** Notes that a patch is laid over the row of this version. */
  void patched(Edit patch, @Nullable Object baseVersion) {
    if (patch.version() == null || baseVersion == null) {
      return;
    }
    Id row = id(patch);
    BigDecimal base = History.rank(baseVersion);
    steps.put(
        row,
        base.compareTo(row.version()) < 0
            ? Optional.of(new Step(base, columns(patch), false))
            : step(row)
                .map(tie -> new Step(tie.base(), union(columns(patch), tie.columns()), false)));
  }

  /** Notes that a change replaces the row of its own version. */
  void replaced(Edit edit) {
    steps.put(id(edit), Optional.empty());
  }

  /**
   * Takes a patch that is older than its key's row. If that row is known to lack it, this returns
   * the columns that later patches have set.
   */
  Optional<Set<String>> setSince(Edit patch, @Nullable Object rowVersion) {
    Id own = id(patch);
    Set<String> later = new HashSet<>();
    Id row = new Id(own.key(), History.rank(rowVersion));
    for (int i = 0; i < MAX_STEPS_BACK; i++) {
      Step step = step(row).orElse(null);
      if (step == null) {
        break;
      }
      later.addAll(step.columns());
      int order = step.base().compareTo(own.version());
      if (order < 0) {
        steps.put(own, Optional.of(new Step(step.base(), columns(patch), true)));
        steps.put(row, Optional.of(new Step(own.version(), step.columns(), step.late())));
      }
      if (order <= 0) {
        // A late one is merged each time, since its batch may be one that is written again.
        return step(own).filter(Step::late).map(late -> later);
      }
      row = new Id(own.key(), step.base());
    }
    return Optional.empty();
  }

  private static Id id(Edit edit) {
    return new Id(edit.to().key(), History.rank(edit.version()));
  }

  private Set<String> columns(Edit patch) {
    BitSet given = new BitSet();
    for (Slot slot : binding.slots()) {
      given.set(slot.index(), slot.inRow(patch.change()));
    }
    return sharedColumns.computeIfAbsent(
        given,
        slots -> Set.copyOf(slots.stream().mapToObj(i -> binding.slots().get(i).name()).toList()));
  }

  private static Set<String> union(Set<String> own, Set<String> earlier) {
    return earlier.containsAll(own)
        ? earlier
        : Set.copyOf(Stream.concat(own.stream(), earlier.stream()).toList());
  }
}
