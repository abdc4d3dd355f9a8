package io.cdcwriter.internal.state;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.encode.ChangeValidator;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.encode.Versions;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.sql.TableName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One table's truncates. Each stores its version, and then writes tombstones for the rows below it.
 * A change below that version is skipped, in this process or any other.
 */
public final class Truncation {
  private final TruncateLog log;

  private final TruncateStatement statement;
  private volatile @Nullable Version truncateVersion;
  private @Nullable Version deletedBelow;

  /** The table, and the fingerprints of the state, for which the truncate version was read. */
  private @Nullable Schema readFor;

  private @Nullable List<Set<String>> stateSeen;

  public Truncation(TableName table, Ddl ddl, Duration timeout) {
    statement = new TruncateStatement(ddl.server(), timeout);
    log = TruncateLog.of(table, ddl);
  }

  /** Returns the version of the latest truncate, as far as that has been read. */
  public @Nullable Version truncateVersion() {
    return truncateVersion;
  }

  private static boolean isPossible(Schema schema) {
    return schema
            .versionColumn()
            .filter(column -> column.isWritable() && column.type().isInteger())
            .isPresent()
        && schema.deleteColumn().filter(Column::isWritable).isPresent();
  }

  /** Returns where the fence can see that a truncate version may have been added. */
  public Set<TableLocation> places(Schema schema) {
    return isPossible(schema)
        ? log.state().names().stream().map(TableLocation::local).collect(Collectors.toSet())
        : Set.of();
  }

  private List<Set<String>> stateIn(Map<TableLocation, Set<String>> fingerprints) {
    return log.state().names().stream()
        .map(name -> fingerprints.getOrDefault(TableLocation.local(name), Set.of()))
        .toList();
  }

  /** Whether nothing was added to the state table since it was read. */
  public boolean isCurrent(Schema schema, Map<TableLocation, Set<String>> fingerprints) {
    return !isPossible(schema)
        || (readFor != null
            && readFor.identity().equals(schema.identity())
            && stateIn(fingerprints).equals(stateSeen));
  }

  /**
   * Has the truncate version read again. No fence shows that a table was created anew on its Keeper
   * path.
   */
  public void expire() {
    stateSeen = null;
  }

  /**
   * Reads the truncate version if it may have changed, and deletes our own rows below a new one.
   */
  public void refresh(
      Schema schema, Map<TableLocation, Set<String>> fingerprints, boolean hasUnsettledRows) {
    if (isCurrent(schema, fingerprints)) {
      return;
    }
    List<Set<String>> seen = stateIn(fingerprints);
    boolean noState =
        seen.stream().allMatch(Set::isEmpty) && !(schema.hasReplicas() && log.state().exists());
    Version stored = noState ? null : log.latest(schema).orElse(null);
    if (isAbove(stored, truncateVersion) && hasUnsettledRows) {
      delete(schema, Objects.requireNonNull(stored));
    } else if (isAbove(truncateVersion, stored)
        && readFor != null
        && (noState || !readFor.identity().equals(schema.identity()))
        && log.continues(readFor, schema)) {
      // The table was exchanged under us, but the source is the same.
      stored = Objects.requireNonNull(truncateVersion);
      log.add(schema, stored);
    }
    truncateVersion = stored;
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
          change
              + " has to delete rows by an integer version. "
              + ChangeValidator.NEEDS_TOMBSTONES);
    }
    Column column = schema.versionColumn().orElseThrow();
    if (version.toBigInteger().bitLength()
        > column.type().bits() - (column.type().isSigned() ? 1 : 0)) {
      throw new Stop(change + " does not fit the version column, a " + column.type().text());
    }
    if (truncateVersion == null || version.compareTo(truncateVersion) > 0) {
      log.add(schema, version);
      truncateVersion = version;
    }
    delete(schema, truncateVersion);
  }

  /** Returns the changes that lie below the truncate version. */
  public List<Integer> older(RowEncoder encoder) {
    Version truncateVersion = this.truncateVersion;
    Slot version = encoder.binding().version();
    if (truncateVersion == null || version == null) {
      return List.of();
    }
    ChangeRange range = encoder.range();
    ChangeBuffer buffer = range.buffer();
    Rows rows = Rows.of(range);
    List<@Nullable Object> inRows =
        encoder.canonical(version, buffer.versioned() < buffer.size() ? rows : new Rows(0));
    List<Integer> older = new ArrayList<>();
    for (int row = 0; row < rows.size(); row++) {
      Version own = buffer.version(rows.change(row));
      if (own != null
          ? own.compareTo(truncateVersion) < 0
          : encoder.gives(version, rows, row)
              && Versions.rank(Objects.requireNonNull(inRows.get(row)))
                      .compareTo(Versions.rank(truncateVersion))
                  < 0) {
        older.add(rows.change(row));
      }
    }
    return older;
  }

  /** Comes before changes are skipped, as a process that ended early may have stored them. */
  public void deleteOnce(Schema schema) {
    if (truncateVersion != null && !truncateVersion.equals(deletedBelow)) {
      delete(schema, truncateVersion);
    }
  }

  private void delete(Schema schema, Version below) {
    statement.run(schema, below);
    deletedBelow = below;
  }
}
