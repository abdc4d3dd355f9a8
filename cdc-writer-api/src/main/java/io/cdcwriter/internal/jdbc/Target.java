package io.cdcwriter.internal.jdbc;

import java.util.function.UnaryOperator;

/** The table with which a query's rows are compared. The defaults stand for an unknown one. */
public interface Target {
  /** Whether the field's column is a String, or an array of them. */
  default boolean isText(String field) {
    return false;
  }

  /** Whether the field's column is a tuple with this element. */
  default boolean hasElement(String field, String element) {
    return true;
  }

  /** Hears of a field that Debezium leaves out, and says whether to read it all the same. */
  default boolean wantsUnsent(String field) {
    return true;
  }

  /**
   * Hears of a field whose values have several spellings.
   *
   * @param normal gives equal texts for equal values alone, and throws for a text that is no value
   */
  default void spelt(String field, UnaryOperator<String> normal) {}
}
