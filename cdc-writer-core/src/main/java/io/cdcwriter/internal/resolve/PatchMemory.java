package io.cdcwriter.internal.resolve;

import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What the writer knows of a table's earlier changes, beyond the rows that they left. */
public interface PatchMemory {
  /** Hands over the changes of these keys that were set aside, by any process, latest first. */
  void readSetAside(Supplier<Set<UUID>> keys, Consumer<SetAsideChange> changes);

  /** Whether the table has lost all of these {@linkplain SetAsideChange#parts parts}. */
  boolean wasEmptiedOf(String parts);

  RecentPatches recentPatches();

  /** Tells the user, once, what the writer goes on without. */
  void lacksGrant(String loss, String fix);
}
