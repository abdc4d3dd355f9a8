package io.cdcwriter.internal.codec;

import java.util.AbstractMap;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The components of a record, in their order. A copy is not built with the record's constructor,
 * which might change them again.
 */
final class RecordCopy extends AbstractMap<String, @Nullable Object> {
  private final Map<String, @Nullable Object> components;

  RecordCopy(Map<String, @Nullable Object> components) {
    this.components = Collections.unmodifiableMap(components);
  }

  @Override
  public Set<Map.Entry<String, @Nullable Object>> entrySet() {
    return components.entrySet();
  }
}
