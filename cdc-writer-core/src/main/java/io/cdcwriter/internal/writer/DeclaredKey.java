package io.cdcwriter.internal.writer;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.schema.Schema;
import java.util.List;

/**
 * Makes the key that a table's changes declare count as if the caller had named it. It holds for
 * later changes too, since a delete seldom declares one. It is not stored, because nothing would
 * show that it is outdated, and a key that is too narrow deletes rows. One command uses it at a
 * time.
 */
final class DeclaredKey {
  private final Services services;
  private final TableConfig opened;
  private final TableEvents events;
  private List<String> key = List.of();

  /** The schema's version and the key that the guard has last passed. */
  private List<Object> passed = List.of();

  DeclaredKey(Services services, TableConfig opened, TableEvents events) {
    this.services = services;
    this.opened = opened;
    this.events = events;
  }

  /**
   * Returns the first change that declares another key than those before it in the range, or -1.
   */
  static int firstOther(ChangeRange range) {
    List<String> first = firstIn(range);
    return first.isEmpty()
        ? -1
        : range.first(
            change -> {
              List<String> own = of(range, change);
              return !own.isEmpty() && !own.equals(first);
            });
  }

  private static List<String> firstIn(ChangeRange range) {
    int change = range.first(each -> !of(range, each).isEmpty());
    return change < 0 ? List.of() : of(range, change);
  }

  private static List<String> of(ChangeRange range, int change) {
    SourceSchema schema = range.buffer().schema(change);
    return schema == null ? List.of() : schema.key();
  }

  /**
   * Returns the caller's choices with the key for this range.
   *
   * @throws UnsafeTableException the table cannot tell rows apart by that key
   */
  TableConfig configFor(Schema schema, ChangeRange range) {
    List<String> first = firstIn(range);
    List<String> declared = first.isEmpty() ? key : first;
    if (declared.isEmpty() || !schema.isKeyed()) {
      return opened;
    }
    TableConfig config = opened.withKeyOfChanges(declared);
    List<String> columns = config.keyColumns(schema);
    List<Object> subject = List.of(schema.version(), columns);
    if (!subject.equals(passed)
        && !columns.equals(opened.keyColumns(schema))
        && !columns.equals(schema.storage().sortingKey())) {
      services.inspector().requireSafe(schema, config).forEach(events::found);
      passed = subject;
    }
    key = declared;
    return config;
  }
}
