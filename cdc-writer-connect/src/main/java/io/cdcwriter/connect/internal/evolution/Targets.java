package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The mirrors, as far as changes of schema need them. */
public interface Targets {

  String database();

  /** Returns the name of the table's mirror, if any writer has given it one. */
  Optional<String> existing(SourceTable table);

  /** Returns the name that its mirror has or would get, or nothing if the table is left out. */
  Optional<String> name(SourceTable table);

  /** Whether this mirror is the table's, even for a writer that names its tables otherwise. */
  boolean isNameOf(SourceTable table, String mirror);

  /** Returns the tables of this database that have a mirror. */
  List<SourceTable> tablesOf(SourceTable database);

  /** Returns the key that the mirror was last opened with, which is empty if it has none. */
  List<String> key(String mirror);

  /** Whether the table's mirror has been written only in other epochs than this version's. */
  boolean beginsEpoch(SourceTable table, Version version);

  /** Whether a later start-up snapshot has sent all the table's rows. */
  boolean hasSnapshotAfter(SourceTable table, Version version);

  /** Returns the highest version in the table's mirror, if it has one. */
  default Optional<Version> highestVersion(SourceTable table) {
    return existing(table).flatMap(mirror -> editor(mirror).highestVersion());
  }

  /** Compares the mirror's highest version with this one. An empty mirror is below any. */
  default int compareHighest(String mirror, Version version) {
    return editor(mirror).highestVersion().map(last -> last.compareTo(version)).orElse(-1);
  }

  default boolean hasChangesAfter(SourceTable table, Version version) {
    return existing(table).filter(mirror -> compareHighest(mirror, version) > 0).isPresent();
  }

  /** Notes that the mirror belongs to the table, with this key. */
  void claim(String mirror, SourceTable table, List<String> key, Version version);

  /** Returns the mirror's editor, which creates a missing table if a schema is given. */
  TableEditor editor(String mirror, @Nullable SourceSchema schema);

  default TableEditor editor(String mirror) {
    return editor(mirror, null);
  }

  /** Deletes the mirror's rows below this version, and waits until that is stored. */
  void truncate(String mirror, Version version);

  /** Returns the failure by which this mirror stops. */
  TableStoppedException stop(String mirror, String message);
}
