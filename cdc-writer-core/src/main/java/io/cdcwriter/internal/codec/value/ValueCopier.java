package io.cdcwriter.internal.codec.value;

import io.cdcwriter.Version;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Fields;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.type.TypedValue;
import io.cdcwriter.internal.objects.Adapter;
import io.cdcwriter.internal.objects.Adapters;
import io.cdcwriter.internal.objects.JavaBeans;
import io.cdcwriter.internal.objects.Members;
import io.cdcwriter.internal.objects.ProtobufEnums;
import io.cdcwriter.internal.objects.Unreadable;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes private copies of a caller's values, so that later changes to them cannot reach a batch,
 * and estimates the heap that they keep. Not thread-safe.
 */
public final class ValueCopier {
  private static final int SMALL_OBJECT = 24;
  private static final int OBJECT = 48;
  private static final int REFERENCE = 8;

  private final long maxBytes;
  private final Predicate<String> converted;
  private long bytes;
  private boolean leavesBeans;
  private boolean adapting;

  public ValueCopier(long maxBytes) {
    this(maxBytes, field -> false);
  }

  /**
   * @param converted the fields whose column has a converter, which says what their JavaBeans mean
   */
  public ValueCopier(long maxBytes, Predicate<String> converted) {
    this.maxBytes = maxBytes;
    this.converted = converted;
  }

  public boolean isConverted(String field) {
    return converted.test(field);
  }

  /** Copies as {@link #copy(Object)} does, but leaves JavaBeans as they are. */
  public @Nullable Object copyForConverter(@Nullable Object value) throws BadValueException {
    leavesBeans = true;
    try {
      return copy(value);
    } finally {
      leavesBeans = false;
    }
  }

  public void reset() {
    bytes = 0;
  }

  /** Returns the estimated heap that the values copied since the last reset keep. */
  public long bytes() {
    return bytes;
  }

  /**
   * Returns an immutable value, or one of an unknown class, as it is, and a deep copy of any other.
   * JDBC's handles to arrays and large objects are read, because they end with their result set. An
   * object that has an {@link Adapter} becomes the plain value that it stands for.
   *
   * @throws BadValueException the value is nested too deeply, or takes the total past the limit
   */
  public @Nullable Object copy(@Nullable Object value) throws BadValueException {
    if (value == null) {
      return null;
    }
    if (value instanceof String text) {
      charge(OBJECT + (long) text.length());
      return value;
    }
    if (value instanceof Long || value instanceof Integer || value instanceof Double) {
      charge(SMALL_OBJECT);
      return value;
    }
    try {
      return copy(value, 0);
    } catch (SQLException | RuntimeException e) {
      throw BadValueException.failed("reading the value", e);
    }
  }

  private @Nullable Object copy(@Nullable Object value, int depth)
      throws BadValueException, SQLException {
    if (value == null) {
      return null;
    }
    if (isSmallAndImmutable(value)) {
      charge(OBJECT);
      return value;
    }
    if (value instanceof String text) {
      charge(OBJECT + (long) text.length());
      return value;
    }
    if (value instanceof BigDecimal number) {
      charge(OBJECT + (long) number.precision() / 2);
      return value;
    }
    charge(OBJECT);
    if (value instanceof Enum<?> constant) {
      return ProtobufEnums.read(constant);
    }
    Limits.checkNesting(depth);
    // Avro's arrays are collections too, but their schema says what the elements mean.
    Adapter adapter = value instanceof Record ? null : Adapters.of(value);
    if (adapter != null && !(leavesBeans && JavaBeans.areReadBy(adapter))) {
      return copyAdapted(value, adapter, depth);
    }
    if (value instanceof Collection<?> collection) {
      return copyCollection(collection, depth + 1);
    }
    if (value instanceof Fields fields) {
      return copyRecord(fields, fields, depth + 1);
    }
    if (value instanceof Map<?, ?> map) {
      return copyMap(map, depth + 1);
    }
    if (value.getClass().isArray()) {
      return copyArray(value, depth + 1);
    }
    if (value instanceof Map.Entry<?, ?> pair) {
      return new AbstractMap.SimpleImmutableEntry<@Nullable Object, @Nullable Object>(
          copy(pair.getKey(), depth + 1), copy(pair.getValue(), depth + 1));
    }
    if (value instanceof TypedValue typed) {
      return new TypedValue(typed.type(), Objects.requireNonNull(copy(typed.value(), depth + 1)));
    }
    if (value instanceof Record record) {
      return copyRecord(record, Objects.requireNonNull(Containers.fields(record)), depth + 1);
    }
    if (value instanceof java.sql.Array array) {
      return copy(array.getArray(), depth + 1);
    }
    return copyLeaf(value);
  }

  /** A failure is left for the value's column to report, since its field may be excluded. */
  private @Nullable Object copyAdapted(Object value, Adapter adapter, int depth)
      throws BadValueException, SQLException {
    boolean outermost = !adapting;
    adapting = true;
    try {
      Object read = adapter.read(value);
      if (read instanceof Members members && members.isOrdered()) {
        return copyRecord(null, members, depth + 1);
      }
      // Only a wrapper around another such object counts as a level, so that a loop of them ends.
      return copy(read, read != null && Adapters.of(read) != null ? depth + 1 : depth);
    } catch (BadValueException | RuntimeException e) {
      if (!outermost || bytes > maxBytes) {
        throw e;
      }
      BadValueException failure =
          e instanceof BadValueException bad
              ? bad
              : BadValueException.failed("reading a " + value.getClass().getName(), e);
      return new Unreadable(value, String.valueOf(failure.getMessage()));
    } finally {
      adapting = !outermost;
    }
  }

  /** Tests for final classes, which is much faster than a test for an interface that fails. */
  private static boolean isSmallAndImmutable(Object value) {
    return value instanceof Instant
        || value instanceof Boolean
        || value instanceof LocalDate
        || value instanceof UUID
        || value instanceof LocalDateTime
        || value instanceof Long
        || value instanceof Integer
        || value instanceof Double
        || value instanceof Float
        || value instanceof Short
        || value instanceof Byte
        || value instanceof Version;
  }

  @SuppressWarnings("JavaUtilDate")
  private Object copyLeaf(Object value) throws BadValueException, SQLException {
    if (value instanceof BigInteger number) {
      charge(number.bitLength() / 8);
    } else if (value instanceof ByteBuffer buffer) {
      charge(buffer.remaining());
      return ByteBuffer.allocate(buffer.remaining()).put(buffer.duplicate()).flip();
    } else if (value instanceof CharSequence text) {
      charge(text.length());
      return text.toString();
    } else if (value instanceof Date date) {
      return date.clone();
    } else if (value instanceof Calendar calendar) {
      charge(10L * OBJECT);
      return calendar.clone();
    } else if (value instanceof AtomicLong || value instanceof AtomicInteger) {
      return ((Number) value).longValue();
    } else if (value instanceof Blob blob) {
      charge(blob.length());
      return blob.length() == 0 ? new byte[0] : blob.getBytes(1, Math.toIntExact(blob.length()));
    } else if (value instanceof Clob clob) {
      charge(clob.length());
      return clob.length() == 0 ? "" : clob.getSubString(1, Math.toIntExact(clob.length()));
    } else if (value instanceof SQLXML xml) {
      String text = xml.getString();
      charge(text.length());
      return text;
    }
    return value;
  }

  private Collection<@Nullable Object> copyCollection(Collection<?> values, int depth)
      throws BadValueException, SQLException {
    charge((long) values.size() * (values instanceof Set ? OBJECT : REFERENCE));
    List<@Nullable Object> copy = new ArrayList<>(values.size());
    for (Object element : values) {
      copy.add(copy(element, depth));
    }
    if (values instanceof Set) {
      Set<@Nullable Object> set = new LinkedHashSet<>(copy);
      // Copies can be equal where the originals were not.
      return set.size() == copy.size() ? set : copy;
    }
    return copy;
  }

  private Object copyMap(Map<?, ?> map, int depth) throws BadValueException, SQLException {
    charge(OBJECT + (long) map.size() * OBJECT);
    Map<@Nullable Object, @Nullable Object> copy = new LinkedHashMap<>();
    for (Map.Entry<?, ?> entry : map.entrySet()) {
      int size = copy.size();
      copy.put(copy(entry.getKey(), depth), copy(entry.getValue(), depth));
      if (copy.size() == size) {
        throw new BadValueException("the map has two equal keys; send a list of pairs");
      }
    }
    return copy;
  }

  private Object copyArray(Object array, int depth) throws BadValueException, SQLException {
    int length = Array.getLength(array);
    Class<?> component = array.getClass().getComponentType();
    charge(component == byte.class ? length : (long) length * REFERENCE);
    if (!(array instanceof Object[] elements)) {
      Object copy = Array.newInstance(component, length);
      System.arraycopy(array, 0, copy, 0, length);
      return copy;
    }
    @Nullable Object[] copy = new @Nullable Object[length];
    boolean sameClass = true;
    for (int i = 0; i < length; i++) {
      copy[i] = copy(elements[i], depth);
      sameClass &= copy[i] == null || component.isInstance(copy[i]);
    }
    return sameClass ? Arrays.copyOf(copy, length, elements.getClass()) : copy;
  }

  /**
   * Keeps a record whose components are immutable. A copy of another is not built with its
   * constructor, which might change the components again.
   */
  private Object copyRecord(@Nullable Object record, Map<?, ?> components, int depth)
      throws BadValueException, SQLException {
    List<Map.Entry<String, @Nullable Object>> copies = new ArrayList<>();
    boolean immutable = record != null;
    for (Map.Entry<?, ?> component : components.entrySet()) {
      Object copy = copy(component.getValue(), depth);
      copies.add(
          new AbstractMap.SimpleImmutableEntry<String, @Nullable Object>(
              (String) component.getKey(), copy));
      immutable &= copy == component.getValue();
    }
    charge((long) copies.size() * (immutable ? REFERENCE : OBJECT));
    return record != null && immutable ? record : new Fields(copies, true);
  }

  private void charge(long more) throws BadValueException {
    bytes += more;
    if (bytes > maxBytes) {
      throw new BadValueException(
          "the row takes more than " + maxBytes + " bytes of memory; raise the memory budget");
    }
  }
}
