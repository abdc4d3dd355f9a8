package io.cdcwriter.internal.state;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.encode.Screen;
import io.cdcwriter.internal.encode.Versions;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Place;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.stage.Chunk;
import io.cdcwriter.internal.stage.Slice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One table's truncates. Each stores its version as the table's floor, and then writes tombstones
 * for the rows below it. A change below the floor is skipped, in this process or any other.
 */
public final class Truncation {
  private final TruncateLog log;

  private final TruncateStatement sweep;
  private volatile @Nullable Version floor;
  private @Nullable Version sweptTo;

  /** The table, and the fingerprints of the state, for which the floor was read. */
  private @Nullable Schema readFor;

  private @Nullable List<Set<String>> stateSeen;

  public Truncation(TableName table, Ddl ddl, Duration timeout) {
    sweep = new TruncateStatement(ddl.server(), timeout);
    log = TruncateLog.of(table, ddl);
  }

  /** Returns the version of the latest truncate, as far as that has been read. */
  public @Nullable Version floor() {
    return floor;
  }

  private static boolean isPossible(Schema schema) {
    return schema
            .versionColumn()
            .filter(column -> column.isWritable() && column.type().isInteger())
            .isPresent()
        && schema.deleteColumn().filter(Column::isWritable).isPresent();
  }

  /** Returns where the fence can see that a floor may have been added. */
  public Set<Place> places(Schema schema) {
    return isPossible(schema)
        ? log.state().names().stream().map(Place::local).collect(Collectors.toSet())
        : Set.of();
  }

  private List<Set<String>> stateIn(Map<Place, Set<String>> fingerprints) {
    return log.state().names().stream()
        .map(name -> fingerprints.getOrDefault(Place.local(name), Set.of()))
        .toList();
  }

  /** Whether nothing was added to the state table since it was read. */
  public boolean isCurrent(Schema schema, Map<Place, Set<String>> fingerprints) {
    return !isPossible(schema)
        || (readFor != null
            && readFor.identity().equals(schema.identity())
            && stateIn(fingerprints).equals(stateSeen));
  }

  /** Has the floor read again. No fence shows that a table was created anew on its Keeper path. */
  public void expire() {
    stateSeen = null;
  }

  /**
   * Reads the floor if it may have changed, and sweeps if our own rows may have slipped under it.
   */
  public void refresh(
      Schema schema, Map<Place, Set<String>> fingerprints, boolean hasUnsettledRows) {
    if (isCurrent(schema, fingerprints)) {
      return;
    }
    List<Set<String>> seen = stateIn(fingerprints);
    boolean noState =
        seen.stream().allMatch(Set::isEmpty) && !(schema.hasReplicas() && log.state().exists());
    Version stored = noState ? null : log.latest(schema).orElse(null);
    if (isAbove(stored, floor) && hasUnsettledRows) {
      sweep(schema, Objects.requireNonNull(stored));
    } else if (isAbove(floor, stored)
        && readFor != null
        && (noState || !readFor.identity().equals(schema.identity()))
        && log.continues(readFor, schema)) {
      // The table was exchanged under us, but the source is the same.
      stored = Objects.requireNonNull(floor);
      log.add(schema, stored);
    }
    floor = stored;
    readFor = schema;
    stateSeen = seen;
  }

  private static boolean isAbove(@Nullable Version version, @Nullable Version other) {
    return version != null && (other == null || version.compareTo(other) > 0);
  }

  public void apply(Schema schema, Version version) {
    String change = "TRUNCATE at version " + version;
    if (!isPossible(schema)) {
      throw new Stop(
          change + " has to delete rows by an integer version. " + Screen.NEEDS_TOMBSTONES);
    }
    Column column = schema.versionColumn().orElseThrow();
    if (version.toBigInteger().bitLength()
        > column.type().bits() - (column.type().isSigned() ? 1 : 0)) {
      throw new Stop(change + " does not fit the version column, a " + column.type().text());
    }
    if (floor == null || version.compareTo(floor) > 0) {
      log.add(schema, version);
      floor = version;
    }
    sweep(schema, floor);
  }

  /** Returns the changes that lie below the floor. */
  public List<Integer> older(RowEncoder encoder) {
    Version floor = this.floor;
    Slot version = encoder.binding().version();
    if (floor == null || version == null) {
      return List.of();
    }
    Slice slice = encoder.slice();
    Chunk chunk = slice.chunk();
    Rows rows = Rows.of(slice);
    List<@Nullable Object> inRows =
        encoder.canonical(version, chunk.versioned() < chunk.size() ? rows : new Rows(0));
    List<Integer> older = new ArrayList<>();
    for (int row = 0; row < rows.size(); row++) {
      Version own = chunk.version(rows.change(row));
      if (own != null
          ? own.compareTo(floor) < 0
          : encoder.gives(version, rows, row)
              && Versions.rank(Objects.requireNonNull(inRows.get(row)))
                      .compareTo(Versions.rank(floor))
                  < 0) {
        older.add(rows.change(row));
      }
    }
    return older;
  }

  /** Comes before changes are skipped, as a process that ended early may have stored them. */
  public void sweepOnce(Schema schema) {
    if (floor != null && !floor.equals(sweptTo)) {
      sweep(schema, floor);
    }
  }

  private void sweep(Schema schema, Version below) {
    sweep.run(schema, below);
    sweptTo = below;
  }
}
