package io.cdcwriter.internal.audit.table;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A caller's choices, as {@link io.cdcwriter.audit.TableAudit} documents them.
 *
 * @param columns empty for all
 */
public record Scope(
    List<String> columns,
    @Nullable Object first,
    @Nullable Object last,
    int listed,
    Duration recheckAfter,
    Consumer<String> progress) {
  public static final Scope WHOLE =
      new Scope(List.of(), null, null, 1000, Duration.ZERO, line -> {});

  public Scope withColumns(List<String> names) {
    return new Scope(names, first, last, listed, recheckAfter, progress);
  }

  public Scope withRange(@Nullable Object from, @Nullable Object to) {
    return new Scope(columns, from, to, listed, recheckAfter, progress);
  }

  public Scope withListed(int differences) {
    return new Scope(columns, first, last, differences, recheckAfter, progress);
  }

  public Scope withRecheckAfter(Duration wait) {
    return new Scope(columns, first, last, listed, wait, progress);
  }

  public Scope withProgress(Consumer<String> listener) {
    return new Scope(columns, first, last, listed, recheckAfter, listener);
  }
}
