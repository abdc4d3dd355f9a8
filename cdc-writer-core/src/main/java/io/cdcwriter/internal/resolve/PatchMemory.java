package io.cdcwriter.internal.resolve;

import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;

/** What the writer knows of a table's earlier changes, beyond the rows that they left. */
public interface PatchMemory {
  /** Hands over the changes of these keys that were set aside, by any process. */
  void readSetAside(Set<UUID> keys, Consumer<SetAsideChange> changes);

  RecentPatches recentPatches();
}
