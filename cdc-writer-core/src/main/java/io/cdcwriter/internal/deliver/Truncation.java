package io.cdcwriter.internal.deliver;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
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
import java.math.BigInteger;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One table's truncates. Each stores its version as the table's floor, and then writes tombstones
 * for the rows below it. A change below the floor is skipped, in this process or any other.
 */
public final class Truncation {
  private final StateTable state;
  private final Journal journal;
  private final Sweep sweep;
  private @Nullable Version floor;
  private @Nullable Version sweptTo;
  private String key = "";
  private Set<String> stateSeen = Set.of();

  Truncation(TableName table, Ddl ddl, Journal journal, Settings settings) {
    // A sweep reads the whole table, so it gets as long as a request with all its retries.
    sweep = new Sweep(ddl, settings.retry().limit().plus(settings.connection().requestTimeout()));
    this.state = new StateTable(table.database(), ddl);
    this.journal = journal;
  }

  /**
   * Returns the key of a table's floors in the state table. It holds the table's identity, so that
   * a new table of the same name does not inherit them. Users store it, so it must not change.
   */
  public static String key(Schema schema) {
    return "truncate " + schema.name() + " " + schema.identity();
  }

  /** Returns the version of the table's latest truncate, by any process. */
  public static Optional<Version> storedFloor(StateTable state, Schema schema) {
    return state.values(key(schema)).stream()
        .map(value -> Version.of(new BigInteger(value)))
        .max(Comparator.naturalOrder());
  }

  private static boolean isPossible(Schema schema) {
    return schema
            .versionColumn()
            .filter(column -> column.isWritable() && column.type().isInteger())
            .isPresent()
        && schema.deleteColumn().filter(Column::isWritable).isPresent();
  }

  /** Returns where the fence can see that a floor may have been added. */
  Set<Place> places(Schema schema) {
    return isPossible(schema) ? Set.of(Place.local(state.name())) : Set.of();
  }

  /** Whether nothing was added to the state table since it was read. */
  boolean isCurrent(Schema schema, Map<Place, Set<String>> fingerprints) {
    return !isPossible(schema)
        || (key(schema).equals(key)
            && stateSeen.equals(fingerprints.get(Place.local(state.name()))));
  }

  /**
   * Reads the floor if it may have changed, and sweeps if our own rows may have slipped under it.
   */
  void refresh(Schema schema, Map<Place, Set<String>> fingerprints, boolean hasUnsettledRows) {
    if (isCurrent(schema, fingerprints)) {
      return;
    }
    Set<String> seen = fingerprints.getOrDefault(Place.local(state.name()), Set.of());
    Version stored = seen.isEmpty() ? null : storedFloor(state, schema).orElse(null);
    if (stored != null && (floor == null || stored.compareTo(floor) > 0)) {
      floor = stored;
      if (hasUnsettledRows) {
        sweep(schema, stored);
      }
    } else if (floor != null && !floor.equals(stored)) {
      // The table was exchanged under us, but the source is the same.
      state.add(key(schema), floor.toString());
    }
    key = key(schema);
    stateSeen = seen;
  }

  void apply(Schema schema, Version version) {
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
      state.add(key(schema), version.toString());
      floor = version;
    }
    sweep(schema, floor);
  }

  /** Leaves out the changes below the floor, and returns how many. */
  int skipOlder(RowEncoder encoder) {
    Binding binding = encoder.binding();
    Slot version = binding.version();
    if (floor == null || version == null) {
      return 0;
    }
    Slice slice = encoder.slice();
    Chunk chunk = slice.chunk();
    Rows rows = Rows.of(slice);
    List<@Nullable Object> inRows =
        encoder.canonical(version, chunk.versioned() < chunk.size() ? rows : new Rows(0));
    int skipped = 0;
    for (int row = 0; row < rows.size(); row++) {
      Version own = chunk.version(rows.change(row));
      if (own != null
          ? own.compareTo(floor) < 0
          : encoder.gives(version, rows, row)
              && Versions.rank(Objects.requireNonNull(inRows.get(row)))
                      .compareTo(Versions.rank(floor))
                  < 0) {
        slice.skip(rows.change(row));
        skipped++;
      }
    }
    if (skipped > 0) {
      journal.warn("{}: skipping changes that are older than its truncate at version {}", floor);
      // A process that ended before its fence may have stored these very changes.
      if (!floor.equals(sweptTo)) {
        sweep(binding.schema(), floor);
      }
    }
    return skipped;
  }

  private void sweep(Schema schema, Version below) {
    sweep.run(schema, below);
    sweptTo = below;
  }
}
