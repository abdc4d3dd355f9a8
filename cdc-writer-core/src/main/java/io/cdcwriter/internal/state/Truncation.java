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
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Grants;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One table's truncates. Each stores its version, and then deletes the rows below it. A change
 * below that version is skipped, in this process or any other.
 */
public final class Truncation {
  private final TruncateLog log;

  private final TruncateStatement statement;
  private volatile @Nullable Version truncateVersion;
  private @Nullable Version deletedBelow;

  /** Whether the version has no parts yet to mark it. */
  private boolean isUnmarked;

  /** The identity of the table that was read, and the entries that it left in other databases. */
  private @Nullable String readFor;

  private List<TruncateEntry> elsewhere = List.of();

  /** The fingerprints of the state when it was read. */
  private @Nullable List<Set<String>> stateSeen;

  public Truncation(TableName table, Ddl ddl, Duration timeout) {
    statement = new TruncateStatement(ddl.server(), timeout);
    log = TruncateLog.of(table, ddl);
  }

  /** Returns the version of the latest truncate, as far as that has been read. */
  public @Nullable Version truncateVersion() {
    return truncateVersion;
  }

  /** Returns where the fence can see that a truncate version may have been added. */
  public Set<TableLocation> locations(Schema schema) {
    return TruncateStatement.isPossible(schema)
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
    return !TruncateStatement.isPossible(schema)
        || (schema.identity().equals(readFor) && stateIn(fingerprints).equals(stateSeen));
  }

  /** Has the truncate version read again. No fence shows that a table was emptied. */
  public void expire() {
    stateSeen = null;
  }

  /** Reads the truncate version before the first insert, whose rows could pass for its marks. */
  public void open(Schema schema) {
    if (TruncateStatement.isPossible(schema)) {
      AllStateTables all = readElsewhere(schema);
      truncateVersion = read(schema, all.hasOneIn(schema.name().database()));
    }
  }

  /**
   * Reads the truncate version if it may have changed, and deletes our own rows below a new one.
   */
  public void refresh(
      Schema schema, Map<TableLocation, Set<String>> fingerprints, boolean hasUnsettledRows) {
    if (!TruncateStatement.isPossible(schema)) {
      truncateVersion = null;
      expire();
      return;
    }
    if (isCurrent(schema, fingerprints) && !(isUnmarked && hasUnsettledRows)) {
      return;
    }
    expire();
    if (!schema.identity().equals(readFor)) {
      readElsewhere(schema);
    }
    List<Set<String>> seen = stateIn(fingerprints);
    boolean noState =
        seen.stream().allMatch(Set::isEmpty) && !(schema.hasReplicas() && log.state().exists());
    Version stored = read(schema, !noState);
    if (isAbove(stored, truncateVersion) && hasUnsettledRows) {
      delete(schema, Objects.requireNonNull(stored));
    }
    truncateVersion = stored;
    stateSeen = seen;
  }

  private AllStateTables readElsewhere(Schema schema) {
    AllStateTables all = AllStateTables.list(log.server());
    elsewhere = log.entriesElsewhere(schema, all);
    readFor = schema.identity();
    deletedBelow = null;
    return all;
  }

  /** Also stores what it finds out, if the user may. If not, each writer finds it out again. */
  private @Nullable Version read(Schema schema, boolean hasState) {
    TruncateLog.Verdict verdict =
        log.judge(schema, hasState ? log.entries(schema) : List.of(), elsewhere);
    Version version = verdict.version();
    isUnmarked = false;
    if (version == null) {
      deletedBelow = null;
    }
    try {
      Grants.runIfAllowed(
          () -> {
            if (version == null || verdict.isMarked()) {
              log.end(schema, verdict.over());
            } else {
              mark(schema, version, verdict.over());
            }
          });
    } catch (Stop mayNotCreateState) {
      return version;
    }
    return version;
  }

  private void mark(Schema schema, Version version, List<TruncateEntry> over) {
    PartMarks parts = PartMarks.read(log.server(), schema, version);
    if (parts.isEmpty() && statement.markEmptyTable(schema, version)) {
      parts = PartMarks.read(log.server(), schema, version);
    }
    if (!parts.isEmpty() || !over.isEmpty()) {
      log.add(schema, version, parts, over);
    }
    isUnmarked = parts.isEmpty();
  }

  private static boolean isAbove(@Nullable Version version, @Nullable Version other) {
    return version != null && (other == null || version.compareTo(other) > 0);
  }

  public void apply(Schema schema, Version version) {
    String change = "TRUNCATE at version " + version;
    if (!TruncateStatement.isPossible(schema)) {
      if (schema.storage().engine().family() == Engine.Family.APPEND_ONLY) {
        throw new Stop(change + " " + AppendOnlyRows.wayOut(schema));
      }
      throw new Stop(
          change
              + " has to delete rows by an integer version. "
              + ChangeValidator.NEEDS_TOMBSTONES);
    }
    Column column = TruncateStatement.version(schema).orElseThrow();
    if (!TruncateStatement.fits(schema, version)) {
      throw new Stop(change + " does not fit the version column, a " + column.type().text());
    }
    if (truncateVersion == null || version.compareTo(truncateVersion) > 0) {
      if (!schema.isKeyed()) {
        statement.appendOnly(schema).requireVersions(change);
      }
      log.add(schema, version, PartMarks.NONE, List.of());
      truncateVersion = version;
      isUnmarked = true;
    }
    delete(schema, truncateVersion);
    if (isUnmarked) {
      mark(schema, truncateVersion, List.of());
    }
  }

  /** Returns the changes that lie below the truncate version. */
  public List<Integer> older(RowEncoder encoder) {
    Version truncateVersion = this.truncateVersion;
    Slot version = encoder.binding().version();
    if (truncateVersion == null) {
      return List.of();
    }
    ChangeRange range = encoder.range();
    ChangeBuffer buffer = range.buffer();
    Rows rows = Rows.of(range);
    List<@Nullable Object> inRows =
        version == null || buffer.versioned() == buffer.size()
            ? new ArrayList<>()
            : encoder.canonical(version, rows);
    List<Integer> older = new ArrayList<>();
    for (int row = 0; row < rows.size(); row++) {
      Version own = buffer.version(rows.change(row));
      if (own != null
          ? own.compareTo(truncateVersion) < 0
          : version != null
              && encoder.gives(version, rows, row)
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
