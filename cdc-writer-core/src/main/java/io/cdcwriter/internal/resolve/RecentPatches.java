package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.Version;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The patches that this writer has stored last, each with the version that it built on. A change
 * between the two is late. Without that proof it looks just like a replay. Not thread-safe.
 */
public final class RecentPatches {
  /** A row of one key. */
  record RowVersion(UUID key, BigDecimal version) {}

  /**
   * How a patch made its row.
   *
   * @param base the version before it
   * @param late it came after a later patch, whose row it was merged into
   */
  record Step(BigDecimal base, Set<String> columns, boolean late) {}

  private static final BigInteger MAX_VERSION = BigInteger.TWO.pow(128).subtract(BigInteger.ONE);

  private final int limit;
  private final NavigableMap<RowVersion, Step> steps =
      new TreeMap<>(Comparator.comparing(RowVersion::key).thenComparing(RowVersion::version));
  private final Set<RowVersion> oldestFirst = new LinkedHashSet<>();
  private BigDecimal highest = BigDecimal.ZERO;

  public RecentPatches(int limit) {
    this.limit = limit;
  }

  @Nullable Step get(RowVersion row) {
    return steps.get(row);
  }

  /**
   * Takes in a range that is stored, and returns whether it has a whole row that came after a later
   * patch of its key.
   *
   * @param order null if the range needed no resolving
   */
  public boolean add(RowEncoder encoder, @Nullable PatchOrder order) {
    Map<PatchOrder.Id, Optional<Step>> added = order == null ? Map.of() : order.steps();
    if (steps.isEmpty() && added.isEmpty()) {
      return false;
    }
    List<RowVersion> wholeRows = wholeRowsBehind(encoder, order);
    // One that ties with a patch has replaced its row.
    wholeRows.forEach(this::remove);
    long excess = added.values().stream().filter(Optional::isPresent).count() - limit;
    if (excess > 0) {
      steps.clear();
      oldestFirst.clear();
    }
    for (Map.Entry<PatchOrder.Id, Optional<Step>> entry : added.entrySet()) {
      if (entry.getValue().isPresent() && excess-- <= 0) {
        put(entry.getKey().stored(), entry.getValue().get());
      } else if (entry.getValue().isEmpty() && !steps.isEmpty()) {
        remove(entry.getKey().stored());
      }
    }
    return wholeRows.stream().anyMatch(this::wasPassedOver);
  }

  /** Returns those that may be no newer than a patch of their key. */
  private List<RowVersion> wholeRowsBehind(RowEncoder encoder, @Nullable PatchOrder order) {
    ChangeBuffer buffer = encoder.range().buffer();
    Version last = Version.of(highest.toBigInteger().min(MAX_VERSION));
    Rows all = Rows.of(encoder.range());
    Rows rows =
        all.where(
            row -> {
              Operation operation = buffer.operation(all.change(row));
              Version version = buffer.version(all.change(row));
              return (operation == Operation.UPSERT || operation == Operation.UPDATE)
                  && version != null
                  && (version.compareTo(last) <= 0
                      || (order != null && order.hasLost(all.change(row))));
            });
    Keys keys = encoder.binding().keys();
    List<List<@Nullable Object>> columns = new ArrayList<>();
    keys.key().forEach(slot -> columns.add(encoder.canonical(slot, rows)));
    List<RowVersion> ids = new ArrayList<>();
    for (int row = 0; row < rows.size(); row++) {
      List<@Nullable Object> key = new ArrayList<>();
      for (List<@Nullable Object> column : columns) {
        key.add(column.get(row));
      }
      ids.add(
          new RowVersion(
              new Key(keys, key.toArray()).digest(),
              History.rank(buffer.version(rows.change(row)))));
    }
    return ids;
  }

  private boolean wasPassedOver(RowVersion row) {
    Map.Entry<RowVersion, Step> next = steps.higherEntry(row);
    return next != null
        && next.getKey().key().equals(row.key())
        && next.getValue().base().compareTo(row.version()) < 0;
  }

  private void put(RowVersion row, Step step) {
    highest = highest.max(row.version());
    steps.put(row, step);
    oldestFirst.add(row);
    if (oldestFirst.size() > limit) {
      remove(oldestFirst.iterator().next());
    }
  }

  private void remove(RowVersion row) {
    steps.remove(row);
    oldestFirst.remove(row);
  }
}
