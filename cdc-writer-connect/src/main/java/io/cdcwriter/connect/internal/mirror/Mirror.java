package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceState;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableOptions;
import io.cdcwriter.TableWriter;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.Names;
import io.cdcwriter.connect.internal.evolution.Evolution;
import io.cdcwriter.connect.internal.evolution.Layout;
import io.cdcwriter.connect.internal.position.SourcePosition;
import io.cdcwriter.connect.internal.position.TableHistory;
import io.cdcwriter.connect.internal.position.VersionBits;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One target table, which is opened when an event first names its key. */
final class Mirror {

  private record Owner(SourceTable table, List<String> key, int epoch) {}

  private final String name;
  private final CdcWriter cdc;
  private final MirrorSettings settings;
  private final TableHistory history;
  private final MirrorColumns columns;
  private final DoubtfulNulls doubtfulNulls = new DoubtfulNulls();
  private @Nullable TableWriter writer;
  private @Nullable Owner owner;
  private @Nullable Version earlyTruncate;
  private @Nullable Version sweptFor;
  private @Nullable Version dropped;
  private boolean edited;

  /** Whether this writer found the table unclaimed, and has yet to apply an early truncate. */
  private boolean unclaimed;

  Mirror(String name, CdcWriter cdc, SourceState state, MirrorSettings settings) {
    this.name = name;
    this.cdc = cdc;
    this.settings = settings;
    history = new TableHistory(settings.database(), name, state);
    columns = new MirrorColumns(cdc, fullName());
  }

  MirrorColumns columns() {
    return columns;
  }

  TableHistory history() {
    return history;
  }

  void write(Event event, Layout layout, SourcePosition place, Change change) {
    forgetClosedWriter();
    doubtfulNulls.warn(event);
    List<String> key = event.declared() ? layout.schema().key() : List.copyOf(event.key().keySet());
    Owner claimant = new Owner(layout.table(), key, VersionBits.epoch(place.position()));
    if (writer == null || !claimant.equals(owner)) {
      if (!claimant.equals(owner)) {
        history.requireOwner(layout.table(), event, place.position());
      }
      if (writer == null) {
        writer = open(key, event.declared() ? layout.schema() : null);
      }
      unclaimed |= history.key().isEmpty();
      if (history.claim(layout.table(), key, place.version(), event.emitted())) {
        history.requireOwner(layout.table(), event, place.position());
      }
      earlyTruncate = history.latestTruncate().orElse(null);
      if (unclaimed) {
        applyEarlyTruncate(writer);
        unclaimed = false;
      }
      if (layout.dropped().isPresent() && !layout.dropped().get().equals(dropped)) {
        // Another task may not yet know of the drop, and still send the old table's rows.
        writer.write(Change.truncate(layout.dropped().get()));
        dropped = layout.dropped().get();
      }
      owner = claimant;
    }
    if (earlyTruncate != null
        && place.version().compareTo(earlyTruncate) < 0
        && history.precedesTruncate(event, earlyTruncate)) {
      applyEarlyTruncate(writer);
    }
    if (sweptFor != null && place.version().compareTo(sweptFor) < 0) {
      // The table may have been emptied for this replay, and the sweep's version has then ended.
      sweptFor = null;
    }
    if (place.startupSnapshot()) {
      history.noteSnapshot(place.position(), event);
    }
    writer.write(change);
  }

  void truncate(Event event, SourceTable source, SourcePosition place) {
    forgetClosedWriter();
    if (owner == null || !owner.table().equals(source)) {
      history.requireOwner(source, event, place.position());
    }
    if (writer == null && history.key().isEmpty()) {
      // The table cannot be opened without its key, so whoever first learns that will truncate it.
      history.noteTruncate(source, place.version(), event);
    }
    truncateIfKnown(place.version());
  }

  void resume() {
    forgetClosedWriter();
    if (writer != null) {
      writer.resume();
    }
  }

  void rewind() {
    forgetClosedWriter();
    if (writer != null) {
      writer.rewind();
    }
  }

  /** Deletes the rows that the snapshot at this position did not send again. */
  void sweep(Version snapshot) {
    if (snapshot.equals(sweptFor)) {
      return;
    }
    Optional<Version> below = history.sweepAfter(snapshot);
    if (below.isPresent() && history.key().filter(this::canBeSwept).isPresent()) {
      truncateIfKnown(below.get());
    }
    sweptFor = snapshot;
  }

  private boolean canBeSwept(List<String> key) {
    return !key.isEmpty()
        || describe(key).filter(TableEditor.Description::keepsVersions).isPresent();
  }

  private Optional<TableEditor.Description> describe(List<String> key) {
    return cdc.editor(fullName(), options(key, null)).describe();
  }

  /** A mirror that has gone with its source table has nothing to delete. */
  void truncateIfKnown(Version version) {
    forgetClosedWriter();
    if (writer == null) {
      writer =
          history
              .key()
              .filter(key -> describe(key).isPresent())
              .map(key -> open(key, null))
              .orElse(null);
    }
    if (writer != null) {
      writer.write(Change.truncate(version));
    }
  }

  private void applyEarlyTruncate(TableWriter table) {
    if (earlyTruncate != null) {
      table.write(Change.truncate(earlyTruncate));
      earlyTruncate = null;
    }
  }

  /** Returns an editor that creates a missing table if a schema is given. */
  TableEditor editor(@Nullable SourceSchema schema) {
    List<String> key = schema != null ? schema.key() : history.key().orElse(List.of());
    edited = true;
    columns.forget();
    return cdc.editor(fullName(), options(key, schema));
  }

  /** An editor closes it only for a real change. An open one must stay, to be resumed. */
  private void forgetClosedWriter() {
    if (edited && !cdc.stats().tables().containsKey(fullName())) {
      writer = null;
    }
    edited = false;
  }

  private TableWriter open(List<String> key, @Nullable SourceSchema schema) {
    try {
      return cdc.table(fullName(), options(key, schema));
    } catch (CdcException e) {
      throw e instanceof UnsafeTableException ? e : FailedOpen.of(fullName(), e);
    }
  }

  private Consumer<TableOptions> options(List<String> key, @Nullable SourceSchema schema) {
    return options -> {
      if (!key.isEmpty()) {
        options.key(key.toArray(String[]::new));
      }
      if (schema != null && key.isEmpty() && settings.appendKeyless()) {
        options.createAppendOnlyIfMissing(schema);
      } else if (schema != null) {
        options.createIfMissing(schema);
      }
      // A replay into a retired mirror must leave out the same fields.
      settings.tableOptions().accept(Evolution.withoutSuffix(name), options);
    };
  }

  private String fullName() {
    return Names.table(settings.database(), name);
  }
}
