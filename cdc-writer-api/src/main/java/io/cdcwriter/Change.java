package io.cdcwriter;

import io.cdcwriter.internal.objects.Adapter;
import io.cdcwriter.internal.objects.Adapters;
import io.cdcwriter.internal.objects.JavaBeans;
import io.cdcwriter.internal.objects.Members;
import io.cdcwriter.internal.objects.Unreadable;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One change to a source table.
 *
 * <p>A row is a map, a Java record, a JavaBean, a Jackson object node, an Avro record or a Protobuf
 * message. Any other object is refused with an {@link IllegalArgumentException}. A map is read when
 * the change is written. The fields of another row are read when the change is made, and what they
 * refer to is copied when it is written.
 *
 * <p>A field goes to the column of its exact name. Failing that, it goes to the one column whose
 * name differs only in case, or else only as camelCase does from snake_case. {@code null} and an
 * empty {@code Optional} are NULL, never a default.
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

  /**
   * Tells a dead letter's change from equal ones. The writer gives it, and a store of letters only
   * has to keep it. Copies of one letter then count once, and equal changes each count.
   *
   * @param run the same for all that one writer was sent, until its source went back
   * @param number from 1, among the equal changes of that run that became letters
   * @param original a hash of the {@linkplain #withOriginal original's} values, or 0 without one
   */
  public record Occurrence(UUID run, int number, long original) {
    public Occurrence {
      Objects.requireNonNull(run, "run");
      if (number < 1) {
        throw new IllegalArgumentException("Occurrences are numbered from 1");
      }
    }
  }

  private final Operation operation;
  private final @Nullable Version version;
  private final Map<String, ? extends @Nullable Object> row;
  private final @Nullable Map<String, ? extends @Nullable Object> before;
  private final @Nullable SourceSchema schema;
  private final @Nullable Object origin;
  private final @Nullable String stream;
  private final @Nullable Version position;
  private final @Nullable Occurrence occurrence;
  private final @Nullable Change original;

  private Change(
      Operation operation,
      @Nullable Version version,
      Map<String, ? extends @Nullable Object> row,
      @Nullable Map<String, ? extends @Nullable Object> before,
      @Nullable SourceSchema schema,
      @Nullable Object origin,
      @Nullable String stream,
      @Nullable Version position,
      @Nullable Occurrence occurrence,
      @Nullable Change original) {
    this.operation = operation;
    this.version = version;
    this.row = Objects.requireNonNull(row, "row");
    this.before = before;
    this.schema = schema;
    this.origin = origin;
    this.stream = stream;
    this.position = position;
    this.occurrence = occurrence;
    this.original = original;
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
    return new Change(operation, version, row, before, null, null, null, null, null, null);
  }

  private static Change ofObject(
      Operation operation, @Nullable Version version, @Nullable Object before, Object row) {
    Adapter adapter = Adapters.of(Objects.requireNonNull(row, "row"));
    Map<String, ? extends @Nullable Object> old =
        before == null ? null : fields(before, Adapters.of(before));
    Map<String, ? extends @Nullable Object> fields = fields(row, adapter);
    // A delete has no values for a new column.
    SourceSchema schema =
        adapter == null || operation == Operation.DELETE ? null : adapter.schema(row);
    return new Change(operation, version, fields, old, schema, null, null, null, null, null);
  }

  @SuppressWarnings("unchecked") // The keys are checked.
  private static Map<String, ? extends @Nullable Object> fields(
      Object row, @Nullable Adapter adapter) {
    Object read = adapter == null ? row : adapter.read(row);
    if (read instanceof Members members) {
      return members;
    }
    if (read instanceof Unreadable unreadable) {
      throw new IllegalArgumentException(
          "A %s is not a row: %s".formatted(row.getClass().getTypeName(), unreadable.reason()));
    }
    if (read instanceof Map<?, ?> map && map.keySet().stream().allMatch(String.class::isInstance)) {
      return (Map<String, ? extends @Nullable Object>) map;
    }
    throw new IllegalArgumentException(
        "A %s is not a row. Send a Map with String keys, a record, a JavaBean, a JSON object node, an Avro record or a Protobuf message%s"
            .formatted(
                row.getClass().getTypeName(),
                adapter == null ? JavaBeans.advice(row.getClass()) : ""));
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
    return upsert(version, (Object) row);
  }

  public static Change upsert(long version, Record row) {
    return upsert(Version.of(version), row);
  }

  public static Change upsert(Record row) {
    return upsert((Object) row);
  }

  /** The whole row, of any kind. All but a map and a JSON node declare their schema. */
  public static Change upsert(Version version, Object row) {
    return ofObject(Operation.UPSERT, Objects.requireNonNull(version), null, row);
  }

  public static Change upsert(long version, Object row) {
    return upsert(Version.of(version), row);
  }

  public static Change upsert(Object row) {
    return ofObject(Operation.UPSERT, null, null, row);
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
    return update(version, (Object) before, (Object) after);
  }

  public static Change update(long version, Record before, Record after) {
    return update(Version.of(version), before, after);
  }

  public static Change update(Version version, Object before, Object after) {
    return ofObject(
        Operation.UPDATE, Objects.requireNonNull(version), Objects.requireNonNull(before), after);
  }

  public static Change update(long version, Object before, Object after) {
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
    return patch(version, (Object) fields);
  }

  public static Change patch(long version, Record fields) {
    return patch(Version.of(version), fields);
  }

  /** Sets every field that the object has. One that is null or not set becomes NULL. */
  public static Change patch(Version version, Object fields) {
    return ofObject(Operation.PATCH, Objects.requireNonNull(version), null, fields);
  }

  public static Change patch(long version, Object fields) {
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

  public static Change patch(Version version, Object oldKey, Object fields) {
    return ofObject(
        Operation.PATCH, Objects.requireNonNull(version), Objects.requireNonNull(oldKey), fields);
  }

  public static Change patch(long version, Object oldKey, Object fields) {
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
    return delete(version, (Object) key);
  }

  public static Change delete(long version, Record key) {
    return delete(Version.of(version), key);
  }

  public static Change delete(Version version, Object key) {
    return ofObject(Operation.DELETE, Objects.requireNonNull(version), null, key);
  }

  public static Change delete(long version, Object key) {
    return delete(Version.of(version), key);
  }

  public static Change delete(Object keyAndVersion) {
    return ofObject(Operation.DELETE, null, null, keyAndVersion);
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
    return new Change(
        operation, version, row, before, schema, origin, stream, position, occurrence, original);
  }

  /**
   * Returns this change with a note of where it came from, such as a line number, which a {@link
   * DeadLetter} hands back. It is held until the change settles and is not counted in the budget.
   */
  public Change withOrigin(Object origin) {
    return new Change(
        operation, version, row, before, schema, origin, stream, position, occurrence, original);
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
        Objects.requireNonNull(position),
        occurrence,
        original);
  }

  public Change withPosition(String stream, long position) {
    return withPosition(stream, Version.of(position));
  }

  /**
   * Returns this change with the one that it was converted from. A replay is then recognised by the
   * original's values, so give it where a replay may be converted in another way.
   */
  public Change withOriginal(Change original) {
    return new Change(
        operation, version, row, before, schema, origin, stream, position, occurrence, original);
  }

  /**
   * Is for a store of dead letters, to give a change back the {@link #occurrence()} that it had.
   */
  public Change withOccurrence(Occurrence occurrence) {
    return new Change(
        operation, version, row, before, schema, origin, stream, position, occurrence, original);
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

  public @Nullable Change original() {
    return original;
  }

  /** Returns null unless this is a dead letter's change, and its table would count a repeat. */
  public @Nullable Occurrence occurrence() {
    return occurrence;
  }

  /**
   * Names the operation, the version, the stream and the position, of which one with two parts is
   * shown as {@code high:low}. Values are left out, so it is safe to log.
   */
  @Override
  public String toString() {
    String change = version == null ? operation.toString() : operation + " at version " + version;
    // The writer makes up such a stream for a letter that had none, and it leads to no record.
    if (stream == null || position == null || stream.startsWith("dead letters ")) {
      return change;
    }
    return change
        + " (stream "
        + stream
        + (position.equals(version) ? "" : ", position " + parts(position))
        + ")";
  }

  /**
   * A Kafka offset of 0 with its timestamp keeps both parts, or the time would pass for the offset.
   */
  private static String parts(Version position) {
    String low = Long.toUnsignedString(position.low());
    return position.high() == 0 && position.low() >>> 40 == 0
        ? low
        : Long.toUnsignedString(position.high()) + ":" + low;
  }
}
