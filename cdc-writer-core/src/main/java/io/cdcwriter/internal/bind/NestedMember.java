package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.codec.BadValueException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One member of a list of maps, which is one Array column of a Nested structure. */
record NestedMember(Cells lists, String member, Set<String> members) implements Cells {
  @Override
  public boolean has(int change) {
    return lists.has(change);
  }

  @Override
  public Object get(int change) throws BadValueException {
    if (!(lists.get(change) instanceof Collection<?> elements)) {
      throw new BadValueException("a Nested structure takes a list of maps");
    }
    List<@Nullable Object> values = new ArrayList<>(elements.size());
    for (Object element : elements) {
      if (!(element instanceof Map<?, ?> map)) {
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
