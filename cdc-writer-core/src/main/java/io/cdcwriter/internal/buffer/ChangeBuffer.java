package io.cdcwriter.internal.buffer;

import io.cdcwriter.Change;
import io.cdcwriter.Change.Occurrence;
import io.cdcwriter.Change.Operation;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.codec.value.ValueHashes;
import io.cdcwriter.internal.memory.ArrayPool;
import io.cdcwriter.internal.sql.Sql;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive changes to one table, before any schema is applied, so that they can be encoded again
 * after DDL. It is filled under a lock, and then only read.
 */
public final class ChangeBuffer {
  private static final int MAX_FIELDS = 10_000;

  /** From this size on, G1 may give an object whole regions, which can double what it takes. */
  private static final int HUMONGOUS = 512 * 1024;

  private static final int OCCURRENCE_BYTES = 56;
  private static final Operation[] OPERATIONS = Operation.values();
  private static final int OPERATION_MASK = 7;
  private static final int HAS_VERSION = 8;
  private static final int HAS_HIGH_BITS = 16;
  private static final int HAS_BEFORE = 32;
  private static final int HAS_ORIGINAL = 64;

  private final ArrayPool pool;
  private final ValueCopier snapshot;
  private final long maxBytes;
  private final Fields after;
  private final Fields before;
  private final Set<Operation> operations = EnumSet.noneOf(Operation.class);
  private final Map<Integer, Refused> refused = new HashMap<>();
  private byte[] flags = {};
  private long[] lowBits = {};
  private long[] highBits = {};

  /** The high and the low bits of each. */
  private long[] positions = {};

  /** A hash of the values of each change that one was converted from. */
  private long[] originals = {};

  private @Nullable Object[] schemas = {};
  private @Nullable Object[] origins = {};
  private @Nullable Object[] streams = {};
  private @Nullable Object[] occurrences = {};
  private int size;
  private int versioned;
  private long bytes;

  /** A change that could not be copied. It keeps its place, to be reported in stream order. */
  public record Refused(Change change, String reason) {}

  /** Ends the copying of a row. */
  static final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    Refusal(String reason) {
      super(reason, null, false, false);
    }

    Refusal(String field, BadValueException cause) {
      this("field " + Sql.name(field) + ": " + cause.getMessage());
    }
  }

  public ChangeBuffer(ArrayPool pool, ValueCopier snapshot, long maxBytes) {
    this.pool = pool;
    this.snapshot = snapshot;
    this.maxBytes = maxBytes;
    after = new Fields(this, snapshot);
    before = new Fields(this, snapshot);
  }

  /** Copies a change in. */
  public void add(Change change) {
    Map<String, ? extends @Nullable Object> old = change.before();
    snapshot.reset();
    try {
      if (change.row().size() > MAX_FIELDS || (old != null && old.size() > MAX_FIELDS)) {
        throw new Refusal("the row has more than " + MAX_FIELDS + " fields");
      }
      after.copy(change.row());
      if (old != null) {
        before.copy(old);
      }
    } catch (RuntimeException e) {
      undo(e, change);
      return;
    }
    annotate(change);
    commit(change.operation(), change.version(), old != null);
    long original = hashOriginal(change);
    if (original != 0) {
      int last = size - 1;
      originals = last < originals.length ? originals : grow(originals, last);
      originals[last] = original;
      flags[last] |= HAS_ORIGINAL;
    }
  }

  private long hashOriginal(Change change) {
    if (change.original() == null) {
      return change.occurrence() == null ? 0 : change.occurrence().original();
    }
    ChangeBuffer alone = new ChangeBuffer(pool, snapshot, maxBytes);
    alone.add(change.original());
    long hash =
        alone.refused.isEmpty() ? ChangeIds.ofValues(new ChangeRange(alone, 0, 1, Set.of()))[0] : 0;
    alone.release();
    return hash;
  }

  /** Keeps what a change has beside its version and its values. */
  private void annotate(Change change) {
    if (change.schema() != null) {
      schemas = size < schemas.length ? schemas : grow(schemas, size);
      schemas[size] = change.schema();
    }
    if (change.origin() != null) {
      origins = size < origins.length ? origins : grow(origins, size);
      origins[size] = change.origin();
    }
    if (change.stream() != null) {
      streams = size < streams.length ? streams : grow(streams, size);
      positions = 2 * size < positions.length ? positions : grow(positions, 2 * size + 1);
      // Callers may build the name anew for each change.
      boolean repeats = size > 0 && change.stream().equals(streams[size - 1]);
      streams[size] = repeats ? streams[size - 1] : change.stream();
      Version position = Objects.requireNonNull(change.position());
      positions[2 * size] = position.high();
      positions[2 * size + 1] = position.low();
      bytes += repeats ? 0 : change.stream().length();
    }
    if (change.occurrence() != null) {
      occurrences = size < occurrences.length ? occurrences : grow(occurrences, size);
      occurrences[size] = change.occurrence();
      bytes += OCCURRENCE_BYTES;
    }
  }

  /** Copies a typed row in, as {@link #add(Change)} does. */
  public void add(TypedRow row) {
    snapshot.reset();
    try {
      row.copyTo(after);
    } catch (RuntimeException e) {
      undo(e, row.toChange());
      return;
    }
    commit(row.operation, row.hasVersion, row.high, row.low, false);
  }

  private void undo(RuntimeException failure, Change change) {
    forEachField(FieldVector::undo);
    if (!(failure instanceof Refusal)) {
      throw failure;
    }
    String reason = String.valueOf(failure.getMessage());
    Map<String, ? extends @Nullable Object> old = change.before();
    Change copy =
        Change.of(
            change.operation(),
            change.version(),
            old == null ? null : new LinkedHashMap<>(old),
            new LinkedHashMap<>(change.row()));
    annotate(change);
    refused.put(size, new Refused(annotated(copy, size), reason));
    snapshot.reset();
    commit(change.operation(), change.version(), false);
  }

  private void commit(Operation operation, @Nullable Version version, boolean hasBefore) {
    if (version == null) {
      commit(operation, false, 0, 0, hasBefore);
    } else {
      commit(operation, true, version.high(), version.low(), hasBefore);
    }
  }

  @SuppressWarnings("EnumOrdinal") // It never leaves this object.
  private void commit(
      Operation operation, boolean hasVersion, long high, long low, boolean hasBefore) {
    if (size >= flags.length) {
      flags = grow(flags, size);
      lowBits = grow(lowBits, size);
    }
    if (high != 0) {
      highBits = size < highBits.length ? highBits : grow(highBits, size);
      highBits[size] = high;
    }
    lowBits[size] = low;
    flags[size] =
        (byte)
            (operation.ordinal()
                | (hasVersion ? HAS_VERSION : 0)
                | (high != 0 ? HAS_HIGH_BITS : 0)
                | (hasBefore ? HAS_BEFORE : 0));
    operations.add(operation);
    versioned += hasVersion ? 1 : 0;
    bytes += snapshot.bytes() < HUMONGOUS ? snapshot.bytes() : 2 * snapshot.bytes();
    if (++size % FieldVector.MOVE_EVERY == 0) {
      forEachField(this::moveNewest);
    }
  }

  /** Each field may need a page, so a row of many could take far more than the limit. */
  private void moveNewest(FieldVector field) {
    if (bytes < maxBytes) {
      field.moveNewest();
    }
  }

  private void forEachField(Consumer<FieldVector> action) {
    after.all().forEach(action);
    before.all().forEach(action);
  }

  void charge(long more) {
    bytes += more;
  }

  byte[] grow(byte[] array, int index) {
    byte[] larger = pool.bytes(index + 1);
    System.arraycopy(array, 0, larger, 0, array.length);
    bytes += larger.length - array.length;
    pool.recycle(array);
    return larger;
  }

  long[] grow(long[] array, int index) {
    long[] larger = pool.longs(index + 1);
    System.arraycopy(array, 0, larger, 0, array.length);
    bytes += 8L * (larger.length - array.length);
    pool.recycle(array);
    return larger;
  }

  @Nullable Object[] grow(@Nullable Object[] array, int index) {
    @Nullable Object[] larger = pool.objects(index + 1);
    System.arraycopy(array, 0, larger, 0, array.length);
    bytes += 4L * (larger.length - array.length);
    pool.recycle(array);
    return larger;
  }

  public int size() {
    return size;
  }

  /** Returns an estimate of the heap that it holds. */
  public long bytes() {
    return bytes;
  }

  public boolean isFull() {
    return bytes >= maxBytes;
  }

  public Fields after() {
    return after;
  }

  public Fields before() {
    return before;
  }

  public Map<Integer, Refused> refused() {
    return refused;
  }

  public Set<Operation> operations() {
    return operations;
  }

  public Operation operation(int change) {
    return OPERATIONS[flags[change] & OPERATION_MASK];
  }

  public boolean isDelete(int change) {
    Operation operation = operation(change);
    return operation == Operation.DELETE || operation == Operation.VACATE;
  }

  public boolean hasDeletes() {
    return operations.contains(Operation.DELETE) || operations.contains(Operation.VACATE);
  }

  public boolean hasBefore(int change) {
    return (flags[change] & HAS_BEFORE) != 0;
  }

  public boolean hasVersion(int change) {
    return (flags[change] & HAS_VERSION) != 0;
  }

  /** Returns how many changes have a version of their own, beside their row. */
  public int versioned() {
    return versioned;
  }

  public @Nullable Version version(int change) {
    return hasVersion(change) ? new Version(high(change), lowBits[change]) : null;
  }

  /** Takes the hashes of the values, and makes them those of the changes. */
  void completeHashes(int from, long[] hashes) {
    long[] ofOperations = Arrays.stream(OPERATIONS).mapToLong(ValueHashes::of).toArray();
    for (int i = 0; i < hashes.length; i++) {
      int change = from + i;
      long ofValues = (flags[change] & HAS_ORIGINAL) == 0 ? hashes[i] : originals[change];
      long hash = ofValues + ofOperations[flags[change] & OPERATION_MASK];
      hashes[i] = ChangeIds.with(hash, high(change), lowBits[change]);
    }
  }

  private long high(int change) {
    return (flags[change] & HAS_HIGH_BITS) != 0 ? highBits[change] : 0;
  }

  public int compareVersions(int first, int second) {
    int order = Long.compareUnsigned(high(first), high(second));
    return order != 0 ? order : Long.compareUnsigned(lowBits[first], lowBits[second]);
  }

  public void encodeVersion(int change, ColumnEncoder out) throws BadValueException {
    if (high(change) == 0 && lowBits[change] >= 0) {
      out.appendLong(lowBits[change]);
    } else {
      out.append(version(change));
    }
  }

  /** Whether any change has a position or a version beside its row. */
  public boolean namesPositions() {
    return versioned > 0 || hasStreams();
  }

  /** Whether any change names its stream. */
  public boolean hasStreams() {
    return streams.length > 0;
  }

  @Nullable String stream(int change) {
    return change < streams.length ? (String) streams[change] : null;
  }

  /** Takes a change that names its stream. */
  Version positionInStream(int change) {
    return new Version(positions[2 * change], positions[2 * change + 1]);
  }

  public @Nullable SourceSchema schema(int change) {
    return change < schemas.length ? (SourceSchema) schemas[change] : null;
  }

  /** Returns a hash of the values of the change that it was converted from, or 0. */
  public long original(int change) {
    return (flags[change] & HAS_ORIGINAL) == 0 ? 0 : originals[change];
  }

  /** Whether any change is a dead letter's. */
  public boolean hasOccurrences() {
    return occurrences.length > 0;
  }

  public @Nullable Occurrence occurrence(int change) {
    return change < occurrences.length ? (Occurrence) occurrences[change] : null;
  }

  /** Returns the change as the source sent it. */
  public Change change(int change) {
    Refused original = refused.get(change);
    if (original != null) {
      return original.change();
    }
    Map<String, @Nullable Object> old = hasBefore(change) ? before.row(change) : null;
    return annotated(Change.of(operation(change), version(change), old, after.row(change)), change);
  }

  private Change annotated(Change bare, int index) {
    SourceSchema schema = schema(index);
    Object origin = index < origins.length ? origins[index] : null;
    String stream = stream(index);
    Occurrence occurrence = occurrence(index);
    Change change = schema == null ? bare : bare.withSchema(schema);
    change = origin == null ? change : change.withOrigin(origin);
    change = stream == null ? change : change.withPosition(stream, positionInStream(index));
    return occurrence == null ? change : change.withOccurrence(occurrence);
  }

  /** Gives its arrays back to the pool. It must not be read afterwards. */
  public void release() {
    forEachField(field -> field.release(pool));
    refused.clear();
    pool.recycle(flags);
    pool.recycle(lowBits);
    pool.recycle(highBits);
    pool.recycle(schemas);
    pool.recycle(origins);
    pool.recycle(streams);
    pool.recycle(positions);
    pool.recycle(originals);
    pool.recycle(occurrences);
    flags = new byte[0];
    lowBits = new long[0];
    highBits = lowBits;
    positions = lowBits;
    originals = lowBits;
    schemas = new Object[0];
    origins = schemas;
    streams = schemas;
    occurrences = schemas;
  }
}
