package io.cdcwriter.clickhouse;

import io.cdcwriter.internal.deadletter.UnstoredValues;
import java.util.List;

/** Hands {@link UnstoredValue} to the dead-letter code, which does not import this package. */
final class UnstoredValueAdapter implements UnstoredValues {
  @Override
  public Object of(String className, String text) {
    return new UnstoredValue(className, text);
  }

  @Override
  public List<String> partsOf(Object value) {
    return value instanceof UnstoredValue unstored
        ? List.of(unstored.className(), unstored.text())
        : List.of();
  }
}
