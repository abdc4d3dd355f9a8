package io.cdcwriter.internal.resolve;

import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** What the writer knows of a table's earlier changes, beyond the rows that they left. */
public interface PatchMemory {
  /** Returns those under which any process has set changes aside. */
  Set<KeyLayout> keyLayouts();

  /** Hands over, latest first, the changes that have these keys but for the unknown parts. */
  void readSetAside(Set<KeyDigest> keys, List<Integer> unknown, Consumer<SetAsideChange> changes);

  /** Whether the table has lost all of these {@linkplain SetAsideChange#parts parts}. */
  boolean wasEmptiedOf(String parts);

  RecentPatches recentPatches();

  /** Tells the user, once, what the writer goes on without. */
  void lacksGrant(String loss, String fix);
}
