package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceState;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Names;
import io.cdcwriter.connect.internal.evolution.Targets;
import io.cdcwriter.connect.internal.position.TableHistory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Knows which mirror each source table has. A name, once claimed, stays with its table. */
final class MirrorNames implements Targets {
  private final CdcWriter cdc;
  private final SourceState state;
  private final MirrorSettings settings;
  private final Map<String, Mirror> mirrors = new HashMap<>();
  private final Map<SourceTable, String> claimed = new HashMap<>();

  /** The names of tables that had no mirror when the present event came. */
  private final Map<SourceTable, Optional<String>> unclaimed = new HashMap<>();

  MirrorNames(CdcWriter cdc, SourceState state, MirrorSettings settings) {
    this.cdc = cdc;
    this.state = state;
    this.settings = settings;
  }

  Mirror mirror(String name) {
    return mirrors.computeIfAbsent(name, unused -> new Mirror(name, cdc, state, settings));
  }

  Collection<Mirror> all() {
    return mirrors.values();
  }

  @Override
  public Optional<String> existing(SourceTable table) {
    return name(table)
        .filter(name -> claimed.containsKey(table) && mirror(name).history().key().isPresent());
  }

  @Override
  public Optional<String> name(SourceTable table) {
    String known = claimed.get(table);
    if (known != null) {
      return Optional.of(known);
    }
    return unclaimed.computeIfAbsent(
        table,
        unused ->
            Optional.ofNullable(settings.tableNames().apply(table)).map(name -> find(table, name)));
  }

  /** Comes before each event, as any writer may since have claimed a name. */
  void forgetUnclaimed() {
    unclaimed.clear();
  }

  private String find(SourceTable table, String wanted) {
    String free = null;
    for (String name : candidates(table, wanted)) {
      SourceTable owner = mirror(name).history().owner().orElse(null);
      if (table.equals(owner)) {
        claimed.put(table, name);
        return name;
      }
      if (name.equals(wanted) && (owner == null || !mayTakeLongerName(table, wanted, owner))) {
        return name;
      }
      free = free == null && owner == null ? name : free;
    }
    return free == null ? wanted : free;
  }

  /**
   * Not if a person has given two tables one name. Nor if only the server differs, as that may be a
   * connector with a new prefix, whose mirror would then silently fall behind.
   */
  private static boolean mayTakeLongerName(SourceTable table, String wanted, SourceTable owner) {
    return owner.table().equals(table.table())
        ? differ(owner.database(), table.database()) || differ(owner.schema(), table.schema())
        : wanted.equals(table.table());
  }

  /** A flattened event may leave a name out. */
  private static boolean differ(String one, String other) {
    return !one.isEmpty() && !other.isEmpty() && !one.equals(other);
  }

  /** Returns the name, and then the same after its schema, its database and its server. */
  private static List<String> candidates(SourceTable table, String wanted) {
    List<String> names = new ArrayList<>(List.of(wanted));
    for (String part : List.of(table.schema(), table.database(), table.server())) {
      if (!part.isEmpty()) {
        names.add(part + "_" + names.get(names.size() - 1));
      }
    }
    return names;
  }

  @Override
  public boolean isNameOf(SourceTable table, String mirror) {
    return mirror(mirror)
        .history()
        .owner()
        .map(table::equals)
        .orElseGet(() -> name(table).equals(Optional.of(mirror)));
  }

  @Override
  public List<SourceTable> tablesOf(SourceTable database) {
    return TableHistory.tables(state).stream()
        .flatMap(name -> mirror(name).history().owner().stream())
        .filter(table -> table.server().equals(database.server()))
        .filter(table -> table.database().equals(database.database()))
        .distinct()
        .toList();
  }

  @Override
  public List<String> key(String mirror) {
    return mirror(mirror).history().key().orElse(List.of());
  }

  @Override
  public boolean beginsEpoch(SourceTable table, Version version) {
    return existing(table).filter(name -> mirror(name).history().beginsEpoch(version)).isPresent();
  }

  @Override
  public boolean hasSnapshotAfter(SourceTable table, Version version) {
    return settings.sweep()
        && existing(table)
            .filter(name -> mirror(name).history().hasSnapshotAfter(version))
            .isPresent();
  }

  @Override
  public String database() {
    return settings.database();
  }

  @Override
  public void claim(String mirror, SourceTable table, List<String> key, Version version) {
    mirror(mirror).history().claim(table, key, version, 0);
    forgetUnclaimed();
  }

  @Override
  public TableEditor editor(String mirror, @Nullable SourceSchema schema) {
    return mirror(mirror).editor(schema);
  }

  @Override
  public void truncate(String mirror, Version version) {
    mirror(mirror).truncateIfKnown(version);
    // Only for its wait: it flushes this table, and no other that may have stopped.
    editor(mirror).describe();
  }

  @Override
  public TableStoppedException stop(String mirror, String message) {
    return new TableStoppedException(
        Names.table(settings.database(), mirror), message, false, null, null);
  }
}
