package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.TableEditor;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.RowType;
import io.cdcwriter.connect.internal.event.Schemaless;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One mirror's columns, by which events without a schema are read. */
final class MirrorColumns {
  private final CdcWriter cdc;
  private final String table;
  private TableEditor.@Nullable Description known;

  MirrorColumns(CdcWriter cdc, String table) {
    this.cdc = cdc;
    this.table = table;
  }

  /** Returns nothing for a tombstone whose mirror the first row has yet to create. */
  Optional<RowType> typeOf(Event event) {
    if (known != null) {
      try {
        return Optional.of(Schemaless.type(event, known));
      } catch (CdcException e) {
        known = null; // The table may have been changed for this event.
      }
    }
    known = cdc.editor(table, options -> {}).describe().orElse(null);
    if (known == null && !event.isTombstone()) {
      throw Schemaless.noMirror(event, table);
    }
    return Optional.ofNullable(known).map(columns -> Schemaless.type(event, columns));
  }
}
