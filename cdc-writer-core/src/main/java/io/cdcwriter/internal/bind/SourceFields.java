package io.cdcwriter.internal.bind;

import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.FieldVector;
import io.cdcwriter.internal.buffer.Fields;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.schema.Schema;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What the source shows of its fields, by which two that have matching names are kept apart.
 *
 * @param images the new or the old images of the buffer's changes
 */
record SourceFields(
    Schema schema, List<SourceSchema> declared, ChangeBuffer buffer, Fields images) {

  /** Returns the names that are sent or declared. */
  Set<String> names() {
    Set<String> names = new HashSet<>();
    images.all().forEach(field -> names.add(field.name()));
    declared.forEach(source -> names.addAll(namesIn(source)));
    return names;
  }

  private static Set<String> namesIn(SourceSchema source) {
    return source.fields().stream().map(Field::name).collect(Collectors.toSet());
  }

  /** Whether a column is not this field's, although its name matches. */
  boolean isAnothers(FieldColumns fields, Column column, FieldVector field) {
    String name = field.name();
    String own = fields.nameOf(column);
    boolean isWriters = fields.fieldOf(column.name()).isEmpty();
    if (name.equals(own) && !isWriters) {
      return false;
    }
    // The field of a Nested structure's column goes by what precedes the member's name.
    String holder = NestedMember.structure(own, name).orElse(own);
    boolean respelled = Names.areRespelled(name, holder);
    for (SourceSchema source : declared) {
      Field shape =
          source.fields().stream().filter(f -> f.name().equals(name)).findAny().orElse(null);
      if (shape == null) {
        continue;
      }
      // A Java type says nothing of the source's own names and types.
      boolean isSources = !source.fields().stream().allMatch(Field::inferred);
      if (isSources && respelled && (schema.storage().isCreatedByWriter() || isEngines(column))) {
        // Our own table has the source's spellings, so another spelling is another field.
        return true;
      }
      if (isWriters
          ? isSources
              && !ColumnPolicy.declaredType(shape).equals(column.type())
              && any(change -> field.has(change) && buffer.hasVersion(change))
          : hasCloser(own, name, source) || hasCloser(holder, name, source)) {
        return true;
      }
    }
    return respelled
        && images.all().stream()
            .filter(other -> other.name().equalsIgnoreCase(holder))
            .anyMatch(other -> any(change -> field.has(change) && other.has(change)));
  }

  private static boolean hasCloser(String holder, String name, SourceSchema source) {
    List<String> closest = Names.match(holder, namesIn(source));
    return !closest.isEmpty() && !closest.contains(name);
  }

  /** A change fills these by itself. */
  private boolean isEngines(Column column) {
    return schema.versionColumn().filter(column::equals).isPresent()
        || schema.deleteColumn().filter(column::equals).isPresent();
  }

  private boolean any(IntPredicate test) {
    return IntStream.range(0, buffer.size()).anyMatch(test);
  }
}
