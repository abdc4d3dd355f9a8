package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableEditor;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.internal.codec.Names;
import java.util.List;
import java.util.Optional;

/**
 * Follows fields into columns that spell their names otherwise. Any mirror ignores case, and one
 * that a person has made also takes {@code fooBar} for {@code foo_bar}.
 */
record Spellings(Targets targets, SourceTable table, Past past) {

  /** Returns the earlier fields whose columns a new one would be given, once they are dropped. */
  List<String> namesakes(String field) {
    return past.everSent().contains(field)
        ? List.of()
        : past.everSent().stream()
            .filter(
                old ->
                    old.equalsIgnoreCase(field)
                        || (Names.areRespelled(old, field)
                            && targets.existing(table).flatMap(this::madeByPerson).isPresent()))
            .toList();
  }

  /** Returns the name by which the mirror's editor knows a field. */
  String columnOf(String field, String mirror) {
    List<String> columns =
        madeByPerson(mirror).stream()
            .flatMap(description -> description.columns().stream().map(Field::name))
            .toList();
    List<String> matches = Names.match(field, columns);
    // The source may have both spellings, and then the column is the other field's.
    return matches.size() == 1
            && past.everSent().contains(field)
            && past.everSent().stream().noneMatch(matches.get(0)::equalsIgnoreCase)
        ? matches.get(0)
        : field;
  }

  private Optional<TableEditor.Description> madeByPerson(String mirror) {
    return targets.editor(mirror).describe().filter(found -> !found.createdByWriter());
  }
}
