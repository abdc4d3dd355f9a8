package io.cdcwriter.internal.objects;

import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** An object's fields as an immutable map. A writer only visits them, which needs no hash table. */
public final class Members extends AbstractMap<String, @Nullable Object> {
  private final String[] names;
  private final @Nullable Object[] values;
  private final boolean ordered;

  /** Keeps the arrays. */
  public Members(String[] names, @Nullable Object[] values, boolean ordered) {
    this.names = names;
    this.values = values;
    this.ordered = ordered;
  }

  /** Whether the order is declared, as a record's is and a JavaBean's is not. */
  public boolean isOrdered() {
    return ordered;
  }

  @Override
  public int size() {
    return values.length;
  }

  @Override
  public void forEach(BiConsumer<? super String, ? super @Nullable Object> action) {
    for (int i = 0; i < values.length; i++) {
      action.accept(names[i], values[i]);
    }
  }

  @Override
  public Set<Entry<String, @Nullable Object>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public Iterator<Entry<String, @Nullable Object>> iterator() {
        return new Entries();
      }

      @Override
      public int size() {
        return values.length;
      }
    };
  }

  private final class Entries implements Iterator<Entry<String, @Nullable Object>> {
    private int next;

    @Override
    public boolean hasNext() {
      return next < values.length;
    }

    @Override
    public Entry<String, @Nullable Object> next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      int index = next++;
      return new SimpleImmutableEntry<String, @Nullable Object>(names[index], values[index]);
    }
  }
}
