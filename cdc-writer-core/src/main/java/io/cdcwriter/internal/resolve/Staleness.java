package io.cdcwriter.internal.resolve;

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
import java.util.UUID;
import java.util.function.Consumer;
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
        UUID key,
        @Nullable BigDecimal floor,
        boolean ties,
        boolean wholeRow,
        List<String> columns) {}

    private final PatchMemory memory;
    private final ByKey changes = new ByKey();

    /** What else a key's changes may be recorded under, since the table's key has changed. */
    private final Map<UUID, Set<UUID>> formerKeys = new HashMap<>();

    private final Set<UUID> anyKeys = new HashSet<>();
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
      NavigableSet<BigDecimal> versions = new TreeSet<>();
      Set<Kind> kinds = new HashSet<>();
      Set<KeyLayout> layouts = new HashSet<>();
      Consumer<SetAsideChange> keep =
          change -> {
            if (change.key().equals(SetAsideChange.LAYOUTS)) {
              // One that stands in for forgotten changes comes for every key that is asked for.
              if (!change.columns().equals(SetAsideChange.ALL)) {
                layouts.add(KeyLayout.parse(change.columns()));
              }
              return;
            }
            if (versions.isEmpty()) {
              ranks.get().forEach(versions::add);
            }
            BigDecimal floor = versions.floor(change.version());
            boolean ties = versions.contains(change.version());
            if (kinds.add(
                new Kind(change.key(), floor, ties, change.wholeRow(), change.columns()))) {
              changes.add(change);
            }
          };
      memory.readSetAside(
          () ->
              Stream.concat(Stream.of(SetAsideChange.LAYOUTS), keys.get().map(Key::digest))
                  .collect(toSet()),
          keep);
      layouts.stream()
          .filter(layout -> !layout.hasKeyOf(KeyLayout.of(binding)))
          .forEach(layout -> addFormerKeys(layout, binding, keys.get()));
      if (!formerKeys.isEmpty()) {
        memory.readSetAside(
            () -> formerKeys.values().stream().flatMap(Set::stream).collect(toSet()), keep);
      }
    }

    private void addFormerKeys(KeyLayout layout, Binding binding, Stream<Key> keys) {
      Function<Key, List<UUID>> digests = layout.digests(binding);
      anyKeys.add(layout.anyKey());
      keys.forEach(
          key -> {
            for (UUID former : digests.apply(key)) {
              if (!former.equals(key.digest())) {
                formerKeys.computeIfAbsent(key.digest(), own -> new HashSet<>()).add(former);
              }
            }
          });
    }

    private Stream<SetAsideChange> between(UUID key, BigDecimal after, BigDecimal upTo) {
      return Stream.concat(Stream.of(key), formerKeys.getOrDefault(key, Set.of()).stream())
          .flatMap(name -> changes.of(name).subMap(after, false, upTo, true).values().stream())
          .flatMap(List::stream);
    }
  }

  private static final class ByKey {
    private final Map<UUID, NavigableMap<BigDecimal, List<SetAsideChange>>> all = new HashMap<>();

    void add(SetAsideChange change) {
      all.computeIfAbsent(change.key(), key -> new TreeMap<>())
          .computeIfAbsent(change.version(), version -> new ArrayList<>(1))
          .add(change);
    }

    NavigableMap<BigDecimal, List<SetAsideChange>> of(UUID key) {
      return all.getOrDefault(key, Collections.emptyNavigableMap());
    }
  }

  private final Binding binding;
  private final Earlier earlier;

  /** Their order is known, so they count also where versions tie. */
  private final ByKey inBatch = new ByKey();

  Staleness(Binding binding, Earlier earlier) {
    this.binding = binding;
    this.earlier = earlier;
  }

  void setAside(int change) {
    SetAsideChange.byKey(binding, change).forEach(inBatch::add);
  }

  /** Notes that a key gets a new row. */
  void written(Position position, @Nullable Object version) {
    if (!inBatch.all.isEmpty()) {
      inBatch.all.computeIfPresent(
          position.key().digest(),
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
                earlier.anyKeys.contains(change.key())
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
    UUID key = edit.from().key().digest();
    // At the edit's own version, a patch may be the letter of the edit itself.
    return Stream.concat(
        earlier
            .between(key, from, to)
            .filter(change -> change.wholeRow() || change.version().compareTo(to) < 0),
        inBatch.of(key).subMap(from, true, to, true).values().stream().flatMap(List::stream));
  }
}
