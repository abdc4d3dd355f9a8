package io.cdcwriter.internal.audit.table;

import io.cdcwriter.internal.guard.OtherLayout;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Schema;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The column by which another writer marks deleted rows that FINAL still shows. */
public record DeleteMarker(Column column, OtherLayout layout) {

  /** A column that the source sends is an ordinary one, whatever its name. */
  public static Optional<DeleteMarker> of(Schema schema, Set<Column> sent) {
    return OtherLayout.of(schema.storage())
        .filter(layout -> schema.deleteColumn().isEmpty())
        .flatMap(
            layout ->
                Optional.ofNullable(schema.columns().get(layout.marker()))
                    .filter(column -> !sent.contains(column))
                    .map(column -> new DeleteMarker(column, layout)));
  }

  public long liveValue() {
    return layout.isSign() ? 1 : 0;
  }

  public boolean isDeleted(@Nullable Object value) {
    return value instanceof Number number
        ? (layout.isSign() ? number.longValue() == -1 : number.longValue() != 0)
        : Boolean.TRUE.equals(value);
  }
}
