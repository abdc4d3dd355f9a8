package io.cdcwriter.internal.objects;

import org.jspecify.annotations.Nullable;
import org.postgresql.util.PGobject;

/** A {@code PGobject} is the text that PostgreSQL gives its value. */
final class PostgresAdapter implements Adapter {
  @Override
  public @Nullable Object read(Object value) {
    return ((PGobject) value).getValue();
  }
}
