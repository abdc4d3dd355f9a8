package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableWriter;
import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.RowType;
import io.cdcwriter.connect.internal.position.SourcePosition;
import io.cdcwriter.connect.internal.position.TableHistory;
import io.cdcwriter.connect.internal.position.VersionBits;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One target table, which is opened when an event first names its key. */
final class Mirror {
  interface Opener {
    /** Opens the table, and creates it if it is missing and a schema is given. */
    TableWriter open(List<String> key, @Nullable SourceSchema schema);
  }

  private record Owner(SourceTable table, List<String> key, int epoch) {}

  private final TableHistory history;
  private final Opener opener;
  private final DoubtfulNulls doubtfulNulls = new DoubtfulNulls();
  private @Nullable TableWriter writer;
  private @Nullable Owner owner;
  private @Nullable RowType type;
  private @Nullable SourceSchema schema;
  private @Nullable Version earlyCut;
  private @Nullable Version sweptFor;

  /** Whether this writer found the table unclaimed, and has yet to apply an early truncate. */
  private boolean unclaimed;

  Mirror(TableHistory history, Opener opener) {
    this.history = history;
    this.opener = opener;
  }

  TableHistory history() {
    return history;
  }

  void write(Event event, SourcePosition place, Change change) {
    List<String> key = List.copyOf(event.key().keySet());
    if (schema == null || !event.type().equals(type) || !schema.key().equals(key)) {
      schema = event.type().declare(key, event.hasBinlog());
      type = event.type();
    }
    doubtfulNulls.warn(event);
    Owner claimant = new Owner(event.table(), key, VersionBits.epoch(place.position()));
    if (writer == null || !claimant.equals(owner)) {
      history.requireOwner(event, key, place.position());
      if (writer == null) {
        writer = opener.open(key, schema);
      }
      unclaimed |= history.key().isEmpty();
      history.claim(event, key, place.position());
      earlyCut = history.latestCut().orElse(null);
      if (unclaimed) {
        applyEarlyCut(writer);
        unclaimed = false;
      }
      owner = claimant;
    }
    if (earlyCut != null
        && place.version().compareTo(earlyCut) < 0
        && history.precedesCut(event, earlyCut)) {
      applyEarlyCut(writer);
    }
    if (sweptFor != null && place.version().compareTo(sweptFor) < 0) {
      // The table may have been emptied for this replay, and the sweep's version has then ended.
      sweptFor = null;
    }
    if (place.startupSnapshot()) {
      history.noteSnapshot(place.position(), event);
    }
    writer.write(change.withSchema(schema));
  }

  void truncate(Event event, SourcePosition place) {
    if (owner == null || !owner.table().equals(event.table())) {
      history.requireOwner(event, List.of(), place.position());
    }
    if (writer == null && history.key().isEmpty()) {
      // The table cannot be opened without its key, so whoever first learns that will truncate it.
      history.noteCut(place.version(), event);
    }
    truncateIfKnown(place.version());
  }

  void resume() {
    if (writer != null) {
      writer.resume();
    }
  }

  void rewind() {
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
    if (below.isPresent() && !history.key().orElse(List.of()).isEmpty()) {
      truncateIfKnown(below.get());
    }
    sweptFor = snapshot;
  }

  private void truncateIfKnown(Version version) {
    if (writer == null) {
      writer = history.key().map(key -> opener.open(key, null)).orElse(null);
    }
    if (writer != null) {
      writer.write(Change.truncate(version));
    }
  }

  private void applyEarlyCut(TableWriter table) {
    if (earlyCut != null) {
      table.write(Change.truncate(earlyCut));
      earlyCut = null;
    }
  }
}
