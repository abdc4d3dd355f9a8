package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.codec.value.Containers;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One member of a list of maps, which is one Array column of a Nested structure. */
public record NestedMember(Cells lists, String member, Set<String> members) implements Cells {
  /** Returns the part of a column's name, before a dot, that the field's name matches. */
  public static Optional<String> structure(String column, String field) {
    for (int dot = column.indexOf('.'); dot >= 0; dot = column.indexOf('.', dot + 1)) {
      String structure = column.substring(0, dot);
      if (!Names.match(field, List.of(structure)).isEmpty()) {
        return Optional.of(structure);
      }
    }
    return Optional.empty();
  }

  @Override
  public boolean has(int change) {
    return lists.has(change);
  }

  @Override
  public Object get(int change) throws BadValueException {
    Object list = lists.get(change);
    if (!Containers.isList(list)) {
      throw new BadValueException("a Nested structure takes a list of maps");
    }
    Collection<?> elements = Containers.elements(list, "a list");
    List<@Nullable Object> values = new ArrayList<>(elements.size());
    for (Object element : elements) {
      Map<?, ?> map = Containers.fields(element);
      if (map == null) {
        throw new BadValueException("a Nested structure takes a list of maps");
      }
      values.add(memberOf(map));
    }
    return values;
  }

  private @Nullable Object memberOf(Map<?, ?> element) throws BadValueException {
    Object value = null;
    int found = 0;
    for (Map.Entry<?, ?> entry : element.entrySet()) {
      List<String> matches =
          entry.getKey() instanceof String key ? Names.match(key, members) : List.of();
      if (matches.size() != 1) {
        throw new BadValueException("an element has a member that the Nested structure lacks");
      }
      if (matches.get(0).equals(member)) {
        value = entry.getValue();
        found++;
      }
    }
    if (found > 1) {
      throw new BadValueException("two members of an element name this column");
    }
    return value;
  }
}
