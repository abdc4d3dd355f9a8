package io.cdcwriter.internal.codec;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The components of a record or the members of a JSON object, in their order. Unlike other maps it
 * keeps a name that is repeated, so that whoever reads it can keep or refuse both values.
 */
public final class Fields extends AbstractMap<String, @Nullable Object> {
  private final List<Map.Entry<String, @Nullable Object>> entries;
  private final boolean ordered;

  public Fields(List<Map.Entry<String, @Nullable Object>> entries, boolean ordered) {
    this.entries = List.copyOf(entries);
    this.ordered = ordered;
  }

  /** Whether the order has a meaning, as a record's has. */
  public boolean isOrdered() {
    return ordered;
  }

  @Override
  public Set<Map.Entry<String, @Nullable Object>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public Iterator<Map.Entry<String, @Nullable Object>> iterator() {
        return entries.iterator();
      }

      @Override
      public int size() {
        return entries.size();
      }
    };
  }
}
