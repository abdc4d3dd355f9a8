package io.cdcwriter.internal.resolve;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import io.cdcwriter.internal.bind.Binding;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the changes that were set aside between a row's version and a patch's. A later whole row,
 * or the change itself once it is replayed, raises the row's version past them, so nothing has to
 * be cleared.
 *
 * <p>A repair keeps the row's version, and so clears nothing. A patch that gives all the columns of
 * such a change is let through. If one of those has since been renamed or dropped, it has to give
 * every column of the table.
 */
final class Staleness {
  private static final BigDecimal BEFORE_ALL = new BigDecimal("-1e80");

  /** Those of earlier batches. */
  static final class Earlier {
    /** Changes that no version of the batch tells apart. The latest stands for all. */
    private record Kind(
        KeyDigest key,
        @Nullable BigDecimal floor,
        boolean ties,
        boolean wholeRow,
        List<String> columns) {}

    private final PatchMemory memory;
    private final ByKey changes = new ByKey();

    /** What a key's changes may be recorded under, as the table's key may have changed. */
    private final Map<Key, List<KeyDigest>> digests = new HashMap<>();

    /** Those that may just as well be of another row. */
    private final Set<SetAsideChange> ambiguous = new HashSet<>();

    private final Map<String, Boolean> emptied = new HashMap<>();

    Earlier(PatchMemory memory) {
      this.memory = memory;
    }

    /**
     * Rows that were loaded into an emptied table owe nothing to its past. Asks the server once.
     */
    private boolean holds(SetAsideChange change) {
      return change.parts().isEmpty()
          || !emptied.computeIfAbsent(change.parts(), memory::wasEmptiedOf);
    }

    /**
     * Most tables have none, so the arguments are computed only when they are needed.
     *
     * @param ranks the versions of the batch's changes and stored rows
     */
    void read(Binding binding, Supplier<Stream<Key>> keys, Supplier<Stream<BigDecimal>> ranks) {
      KeyLayout now = KeyLayout.of(binding);
      List<Function<Key, List<KeyDigest>>> layouts =
          memory.keyLayouts().stream()
              .map(layout -> layout.hasKeyOf(now) ? now : layout)
              .distinct()
              .map(layout -> layout.digests(binding))
              .toList();
      if (layouts.isEmpty()) {
        return;
      }
      keys.get()
          .forEach(
              key ->
                  digests.put(
                      key, layouts.stream().flatMap(of -> of.apply(key).stream()).toList()));
      NavigableSet<BigDecimal> versions = new TreeSet<>();
      Set<Kind> kinds = new HashSet<>();
      Map<List<Integer>, Set<KeyDigest>> asked =
          digests.values().stream()
              .flatMap(List::stream)
              .collect(groupingBy(KeyDigest::unknown, toSet()));
      for (Map.Entry<List<Integer>, Set<KeyDigest>> group : asked.entrySet()) {
        List<Integer> unknown = group.getKey();
        memory.readSetAside(
            group.getValue(),
            unknown,
            change -> {
              if (versions.isEmpty()) {
                ranks.get().forEach(versions::add);
              }
              KeyDigest key = change.key().without(unknown);
              BigDecimal floor = versions.floor(change.version());
              boolean ties = versions.contains(change.version());
              if (kinds.add(new Kind(key, floor, ties, change.wholeRow(), change.columns()))) {
                changes.add(key, change);
                if (!unknown.isEmpty() && key.knownColumns() < now.key().size()) {
                  ambiguous.add(change);
                }
              }
            });
      }
    }

    private Stream<SetAsideChange> between(Key key, BigDecimal after, BigDecimal upTo) {
      return digests.getOrDefault(key, List.of()).stream()
          .flatMap(name -> changes.of(name).subMap(after, false, upTo, true).values().stream())
          .flatMap(List::stream);
    }
  }

  private static final class ByKey {
    private final Map<KeyDigest, NavigableMap<BigDecimal, List<SetAsideChange>>> all =
        new HashMap<>();

    void add(KeyDigest key, SetAsideChange change) {
      all.computeIfAbsent(key, absent -> new TreeMap<>())
          .computeIfAbsent(change.version(), version -> new ArrayList<>(1))
          .add(change);
    }

    NavigableMap<BigDecimal, List<SetAsideChange>> of(KeyDigest key) {
      return all.getOrDefault(key, Collections.emptyNavigableMap());
    }
  }

  private final Binding binding;
  private final KeyLayout layout;
  private final Earlier earlier;

  /** Their order is known, so they count also where versions tie. */
  private final ByKey inBatch = new ByKey();

  Staleness(Binding binding, Earlier earlier) {
    this.binding = binding;
    this.earlier = earlier;
    layout = KeyLayout.of(binding);
  }

  void setAside(int change) {
    SetAsideChange.of(binding, change).forEach(entry -> inBatch.add(entry.key(), entry));
  }

  /** Notes that a key gets a new row. */
  void written(Position position, @Nullable Object version) {
    if (!inBatch.all.isEmpty()) {
      inBatch.all.computeIfPresent(
          layout.digest(position.key()),
          (key, changes) -> {
            changes.headMap(History.rank(version), true).clear();
            return changes;
          });
    }
  }

  /** Whether any change of its key was set aside before the edit. */
  boolean hasAnyBefore(Edit edit) {
    return between(BEFORE_ALL, edit).findAny().isPresent();
  }

  /** Whether the row of this version lacks any change from before the edit. */
  boolean lacksAny(@Nullable Object rowVersion, Edit edit) {
    return !isEmpty()
        && between(History.rank(rowVersion), edit).filter(earlier::holds).findAny().isPresent();
  }

  /** Returns why the edit must not take over the values of the row of this version. */
  Optional<String> obstacle(@Nullable Object rowVersion, Edit edit) {
    if (isEmpty()) {
      return Optional.empty();
    }
    return between(History.rank(rowVersion), edit)
        .filter(change -> !change.isOverwrittenBy(edit, binding) && earlier.holds(change))
        .findFirst()
        .map(
            change ->
                earlier.ambiguous.contains(change)
                    ? "the table's key has changed since a change became a dead letter, and the stored row may lack that change."
                        + " Have the source send the whole row, or pause it, truncate _cdc_writer_state_set_aside and replay the database's letters in order"
                    : "the stored row lacks an earlier change of its key, which became a dead letter. Replay the"
                        + " letters in order, or have the source send the whole row");
  }

  private boolean isEmpty() {
    return earlier.changes.all.isEmpty() && inBatch.all.isEmpty();
  }

  private Stream<SetAsideChange> between(BigDecimal from, Edit edit) {
    BigDecimal to = History.rank(edit.version());
    if (isEmpty() || from.compareTo(to) > 0) {
      return Stream.empty();
    }
    Key key = edit.from().key();
    // At the edit's own version, a patch may be the letter of the edit itself.
    return Stream.concat(
        earlier
            .between(key, from, to)
            .filter(change -> change.wholeRow() || change.version().compareTo(to) < 0),
        inBatch.of(layout.digest(key)).subMap(from, true, to, true).values().stream()
            .flatMap(List::stream));
  }
}
