package io.cdcwriter;

import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One change to a source table.
 *
 * <p>A row is a map or a Java record. Its names match columns exactly, or else ignoring case where
 * that is unambiguous. {@code null} is NULL, never a default. A map is read when the change is
 * written, not before.
 *
 * <p>A change without a version suits an append-only table, or a table whose version column is a
 * field of the row. That is the only way to fill a version column of a time type.
 */
public final class Change {
  /** What a change does; each is described at its factory method. */
  public enum Operation {
    UPSERT,
    UPDATE,
    PATCH,
    DELETE,
    VACATE,
    TRUNCATE
  }

  private final Operation operation;
  private final @Nullable Version version;
  private final Map<String, ? extends @Nullable Object> row;
  private final @Nullable Map<String, ? extends @Nullable Object> before;
  private final @Nullable SourceSchema schema;
  private final @Nullable Object origin;
  private final @Nullable String stream;
  private final @Nullable Version position;

  private Change(
      Operation operation,
      @Nullable Version version,
      Map<String, ? extends @Nullable Object> row,
      @Nullable Map<String, ? extends @Nullable Object> before,
      @Nullable SourceSchema schema,
      @Nullable Object origin,
      @Nullable String stream,
      @Nullable Version position) {
    this.operation = operation;
    this.version = version;
    this.row = Objects.requireNonNull(row, "row");
    this.before = before;
    this.schema = schema;
    this.origin = origin;
    this.stream = stream;
    this.position = position;
  }

  /**
   * Builds a change from its parts, as a store that reads one back has them.
   *
   * @throws IllegalArgumentException the parts do not suit the operation
   */
  public static Change of(
      Operation operation,
      @Nullable Version version,
      @Nullable Map<String, ? extends @Nullable Object> before,
      Map<String, ? extends @Nullable Object> row) {
    if (operation == Operation.TRUNCATE && version == null) {
      throw new IllegalArgumentException("A truncate needs a version");
    }
    if (operation != Operation.PATCH && (before != null) != (operation == Operation.UPDATE)) {
      throw new IllegalArgumentException(
          "An update needs an old image; only a patch may have one too");
    }
    return new Change(operation, version, row, before, null, null, null, null);
  }

  private static Change ofRecord(
      Operation operation, @Nullable Version version, @Nullable Record before, Record row) {
    RecordRow old = before == null ? null : new RecordRow(before);
    RecordRow fields = new RecordRow(row);
    return of(operation, version, old, fields).withSchema(fields.schema());
  }

  /** The whole row. A column left out gets its default, as in SQL. */
  public static Change upsert(Version version, Map<String, ? extends @Nullable Object> row) {
    return of(Operation.UPSERT, Objects.requireNonNull(version), null, row);
  }

  public static Change upsert(long version, Map<String, ? extends @Nullable Object> row) {
    return upsert(Version.of(version), row);
  }

  public static Change upsert(Map<String, ? extends @Nullable Object> row) {
    return of(Operation.UPSERT, null, null, row);
  }

  /** The whole row. The record declares its schema, so a missing column is added. */
  public static Change upsert(Version version, Record row) {
    return ofRecord(Operation.UPSERT, Objects.requireNonNull(version), null, row);
  }

  public static Change upsert(long version, Record row) {
    return upsert(Version.of(version), row);
  }

  public static Change upsert(Record row) {
    return ofRecord(Operation.UPSERT, null, null, row);
  }

  /**
   * The whole row, which may have moved: if its key, sorting or partition columns differ from those
   * in {@code before}, the old row goes away. {@code before} needs at least the key.
   */
  public static Change update(
      Version version,
      Map<String, ? extends @Nullable Object> before,
      Map<String, ? extends @Nullable Object> after) {
    return of(Operation.UPDATE, Objects.requireNonNull(version), before, after);
  }

  public static Change update(
      long version,
      Map<String, ? extends @Nullable Object> before,
      Map<String, ? extends @Nullable Object> after) {
    return update(Version.of(version), before, after);
  }

  public static Change update(Version version, Record before, Record after) {
    return ofRecord(Operation.UPDATE, Objects.requireNonNull(version), before, after);
  }

  public static Change update(long version, Record before, Record after) {
    return update(Version.of(version), before, after);
  }

  /**
   * The key and some columns; the others keep their values. With no row to build on it is a bad
   * row. It needs the key's earlier changes to have been written first.
   */
  public static Change patch(Version version, Map<String, ? extends @Nullable Object> fields) {
    return of(Operation.PATCH, Objects.requireNonNull(version), null, fields);
  }

  public static Change patch(long version, Map<String, ? extends @Nullable Object> fields) {
    return patch(Version.of(version), fields);
  }

  public static Change patch(Version version, Record fields) {
    return ofRecord(Operation.PATCH, Objects.requireNonNull(version), null, fields);
  }

  public static Change patch(long version, Record fields) {
    return patch(Version.of(version), fields);
  }

  /**
   * A patch that changes the key: the other columns come from the old key's row, which goes away.
   */
  public static Change patch(
      Version version,
      Map<String, ? extends @Nullable Object> oldKey,
      Map<String, ? extends @Nullable Object> fields) {
    return of(
        Operation.PATCH, Objects.requireNonNull(version), Objects.requireNonNull(oldKey), fields);
  }

  public static Change patch(
      long version,
      Map<String, ? extends @Nullable Object> oldKey,
      Map<String, ? extends @Nullable Object> fields) {
    return patch(Version.of(version), oldKey, fields);
  }

  /** Deletes the row with this key. What else its tombstone needs is read back from the table. */
  public static Change delete(Version version, Map<String, ? extends @Nullable Object> key) {
    return of(Operation.DELETE, Objects.requireNonNull(version), null, key);
  }

  public static Change delete(long version, Map<String, ? extends @Nullable Object> key) {
    return delete(Version.of(version), key);
  }

  /** A delete whose version, such as the time of deletion, is a field beside the key. */
  public static Change delete(Map<String, ? extends @Nullable Object> keyAndVersion) {
    return of(Operation.DELETE, null, null, keyAndVersion);
  }

  public static Change delete(Version version, Record key) {
    return delete(version, new RecordRow(key));
  }

  public static Change delete(long version, Record key) {
    return delete(Version.of(version), key);
  }

  /**
   * The first half of a key change that a source sends as two events: a delete whose tombstone
   * keeps the row's values, for the {@linkplain #patch(Version, Map, Map) patch} of the same
   * version that follows.
   */
  public static Change vacate(Version version, Map<String, ? extends @Nullable Object> key) {
    return of(Operation.VACATE, Objects.requireNonNull(version), null, key);
  }

  /** Deletes every row with a lower version, including those that arrive later. */
  public static Change truncate(Version version) {
    return of(Operation.TRUNCATE, version, null, Map.of());
  }

  public static Change truncate(long version) {
    return truncate(Version.of(version));
  }

  /** Returns this change with the source's declared schema, by which the table may be extended. */
  public Change withSchema(SourceSchema schema) {
    return new Change(operation, version, row, before, schema, origin, stream, position);
  }

  /**
   * Returns this change with a note of where it came from, such as a line number, which a {@link
   * DeadLetter} hands back. It is held until the change settles and is not counted in the budget.
   */
  public Change withOrigin(Object origin) {
    return new Change(operation, version, row, before, schema, origin, stream, position);
  }

  /**
   * Returns this change with its place in one of several streams, such as a Kafka partition and an
   * offset. A replay is then recognised by that place, so give it where changes have no version,
   * where several sources feed a table, or where equal rows can share a version.
   */
  public Change withPosition(String stream, Version position) {
    return new Change(
        operation,
        version,
        row,
        before,
        schema,
        origin,
        Objects.requireNonNull(stream),
        Objects.requireNonNull(position));
  }

  public Change withPosition(String stream, long position) {
    return withPosition(stream, Version.of(position));
  }

  public Operation operation() {
    return operation;
  }

  public @Nullable Version version() {
    return version;
  }

  /** Returns the new image, the patched fields or the deleted key; empty for a truncate. */
  public Map<String, ? extends @Nullable Object> row() {
    return row;
  }

  /** Returns the old image of an update, or the old key of a patch that moves. */
  public @Nullable Map<String, ? extends @Nullable Object> before() {
    return before;
  }

  public @Nullable SourceSchema schema() {
    return schema;
  }

  public @Nullable Object origin() {
    return origin;
  }

  public @Nullable String stream() {
    return stream;
  }

  public @Nullable Version position() {
    return position;
  }

  /** Names the operation and the version. Values are left out, so it is safe to log. */
  @Override
  public String toString() {
    return version == null ? operation.toString() : operation + " at version " + version;
  }
}
