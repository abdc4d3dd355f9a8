package io.cdcwriter.internal.schema;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.cdcwriter.internal.sql.TableName;
import java.util.Collection;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * Holds one schema per table, and the fields that a re-read has proven to have no column.
 *
 * <p>Without those proofs, a field with no column would look like a stale cache on every batch.
 * Each belongs to one version of a schema, so none outlives the DDL that adds its column.
 * Thread-safe.
 */
public final class SchemaCache {
  private static final int MAX_PROOFS = 100_000;

  /** A version is unique across tables, so it names the table too. */
  private record Absence(long version, String field) {
    static Absence of(Schema schema, String field) {
      return new Absence(schema.version(), field.toLowerCase(Locale.ROOT));
    }
  }

  private final Function<TableName, Schema> loader;
  private final AtomicLong versions = new AtomicLong();
  private final Cache<TableName, Schema> schemas = Caffeine.newBuilder().build();
  private final Cache<Absence, Boolean> absences =
      Caffeine.newBuilder().maximumSize(MAX_PROOFS).executor(Runnable::run).build();

  public SchemaCache(Function<TableName, Schema> loader) {
    this.loader = loader;
  }

  /** Concurrent misses cause one load. A load that fails leaves nothing behind. */
  public Schema get(TableName table) {
    return schemas.get(table, name -> loader.apply(name).withVersion(versions.incrementAndGet()));
  }

  /** Reads the schema again. If nothing has changed, it keeps its version and its proofs. */
  public Schema reload(TableName table) {
    Schema loaded = loader.apply(table);
    return schemas
        .asMap()
        .merge(
            table,
            loaded.withVersion(versions.incrementAndGet()),
            (old, fresh) -> old.fingerprints().equals(fresh.fingerprints()) ? old : fresh);
  }

  public void forget(TableName table) {
    schemas.invalidate(table);
  }

  /** Whether a re-read has already been spent on each of these fields under this schema. */
  public boolean isProven(Schema schema, Collection<String> fields) {
    return fields.stream()
        .allMatch(field -> absences.getIfPresent(Absence.of(schema, field)) != null);
  }

  /** Notes that the schema was read after these fields were seen. */
  public void prove(Schema schema, Collection<String> fields) {
    fields.forEach(field -> absences.put(Absence.of(schema, field), true));
  }
}
