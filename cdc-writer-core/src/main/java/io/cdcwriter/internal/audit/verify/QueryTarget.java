package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.jdbc.Target;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.FieldColumns;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Tells a query about the table's columns, and notes what it says of its own.
 *
 * @param spellings gives one spelling to the texts of a column that has several for a value
 * @param unsent the fields that have no column because Debezium does not send their type
 */
record QueryTarget(
    FieldColumns fields, Map<Column, UnaryOperator<String>> spellings, List<String> unsent)
    implements Target {

  @Override
  public boolean isText(String field) {
    return leaf(field).filter(StorageType.Text.class::isInstance).isPresent();
  }

  @Override
  public boolean hasElement(String field, String element) {
    return leaf(field).orElse(null) instanceof StorageType.Tuple tuple
        && tuple.names().contains(element);
  }

  @Override
  public boolean wantsUnsent(String field) {
    if (!fields.match(field).isEmpty()) {
      return true;
    }
    unsent.add(field);
    return false;
  }

  @Override
  public void spelt(String field, UnaryOperator<String> normal) {
    column(field).filter(c -> isText(field)).ifPresent(column -> spellings.put(column, normal));
  }

  private Optional<StorageType> leaf(String field) {
    return column(field).map(column -> Coercions.leaf(column.type()));
  }

  private Optional<Column> column(String field) {
    return fields.match(field).stream().findFirst().map(fields.columns()::get);
  }
}
