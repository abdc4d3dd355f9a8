package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.resolve.RecentPatches.RowVersion;
import io.cdcwriter.internal.resolve.RecentPatches.Step;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A range's patches on top of the recent ones. It tells a late patch from a replayed one. */
public final class PatchOrder {
  /** Keeps the replay of one key's many patches from taking quadratic time. */
  private static final int MAX_STEPS_BACK = 1000;

  private final Binding binding;
  private final RecentPatches recent;

  /** Empty for a row that is no longer a patch's. */
  private final Map<RowVersion, Optional<Step>> steps = new LinkedHashMap<>();

  private final Map<Set<String>, Set<String>> sharedColumns = new HashMap<>();

  PatchOrder(Binding binding, RecentPatches recent) {
    this.binding = binding;
    this.recent = recent;
  }

  Map<RowVersion, Optional<Step>> steps() {
    return steps;
  }

  private Optional<Step> step(RowVersion row) {
    return steps.getOrDefault(row, Optional.ofNullable(recent.get(row)));
  }

  /** Notes that a patch is laid over the row of this version. */
  void patched(Edit patch, @Nullable Object baseVersion) {
    if (patch.version() == null || baseVersion == null) {
      return;
    }
    RowVersion row = id(patch);
    BigDecimal base = History.rank(baseVersion);
    steps.put(
        row,
        base.compareTo(row.version()) < 0
            ? Optional.of(new Step(base, columns(patch, Set.of()), false))
            : step(row).map(tie -> new Step(tie.base(), columns(patch, tie.columns()), false)));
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
    RowVersion own = id(patch);
    Set<String> later = new HashSet<>();
    RowVersion row = new RowVersion(own.key(), History.rank(rowVersion));
    for (int i = 0; i < MAX_STEPS_BACK; i++) {
      Step step = step(row).orElse(null);
      if (step == null) {
        break;
      }
      later.addAll(step.columns());
      int order = step.base().compareTo(own.version());
      if (order < 0) {
        steps.put(own, Optional.of(new Step(step.base(), columns(patch, Set.of()), true)));
        steps.put(row, Optional.of(new Step(own.version(), step.columns(), step.late())));
      }
      if (order <= 0) {
        // A late one is merged each time, since its batch may be one that is written again.
        return step(own).filter(Step::late).map(late -> later);
      }
      row = new RowVersion(own.key(), step.base());
    }
    return Optional.empty();
  }

  private static RowVersion id(Edit edit) {
    return new RowVersion(edit.to().keyHash(), History.rank(edit.version()));
  }

  private Set<String> columns(Edit patch, Set<String> more) {
    Set<String> columns = new HashSet<>(more);
    for (Slot slot : binding.slots()) {
      if (slot.inRow(patch.change())) {
        columns.add(slot.name());
      }
    }
    return sharedColumns.computeIfAbsent(columns, Set::copyOf);
  }
}
