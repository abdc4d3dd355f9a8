package io.cdcwriter.internal.transport;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One row of a result, with the values that the codec decodes. */
public record Row(List<@Nullable Object> values) {
  public String text(int column) {
    return String.valueOf(values.get(column));
  }

  public long number(int column) {
    return ((Number) Objects.requireNonNull(values.get(column))).longValue();
  }

  public List<String> texts(int column) {
    List<?> texts = (List<?>) Objects.requireNonNull(values.get(column));
    return texts.stream().map(String::valueOf).toList();
  }
}
