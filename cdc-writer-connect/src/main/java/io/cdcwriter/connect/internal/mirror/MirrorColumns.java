package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.Schemaless;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** One mirror's columns, by which events without a schema are read. */
final class MirrorColumns {
  private final CdcWriter cdc;
  private final String table;
  private @Nullable Schemaless known;

  MirrorColumns(CdcWriter cdc, String table) {
    this.cdc = cdc;
    this.table = table;
  }

  /** Returns the event with a type, or null for a tombstone whose mirror no row has created yet. */
  @Nullable Event type(Event event) {
    if (known != null) {
      try {
        return typed(event, known);
      } catch (CdcException e) {
        forget(); // The table may have been changed for this event.
      }
    }
    known = cdc.editor(table, options -> {}).describe().map(Schemaless::new).orElse(null);
    if (known == null && !event.isTombstone()) {
      throw stop(Schemaless.NO_MIRROR);
    }
    return known == null ? null : typed(event, known);
  }

  void forget() {
    known = null;
  }

  private Event typed(Event event, Schemaless columns) {
    try {
      return event.with(event.table(), event.key(), columns.type(event));
    } catch (NoSuchElementException e) {
      throw stop(String.valueOf(e.getMessage()));
    }
  }

  private TableStoppedException stop(String reason) {
    return new TableStoppedException(table, table + ": " + reason, false, null, null);
  }
}
