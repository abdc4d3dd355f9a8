package io.cdcwriter.internal.codec.value;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Fields;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.text.LegacyTimes;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the encoders see in a value, for a store that must hand it back with the same meaning. */
public final class ValueKinds {
  public static final int MAX_NESTING = Limits.NESTING;

  private ValueKinds() {}

  /** Returns the components of a record or of a record's copy, and null for anything else. */
  public static @Nullable Map<?, ?> components(Object value) throws BadValueException {
    return value instanceof Record || value instanceof Fields ? Containers.fields(value) : null;
  }

  /** Returns a map that the encoders take for a record with these components. */
  public static Map<String, @Nullable Object> record(
      List<Map.Entry<String, @Nullable Object>> components) {
    return new Fields(components, true);
  }

  /** Returns the {@code java.time} value that a JDBC date or time stands for in this JVM's zone. */
  public static Object modern(Date value) throws BadValueException {
    return Objects.requireNonNull(LegacyTimes.modern(value));
  }
}
