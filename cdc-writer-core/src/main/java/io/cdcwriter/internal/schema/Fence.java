package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Server;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Looks at the definitions of all open tables in one check, which the tables share. Nobody tells us
 * about other people's DDL, and DDL during an insert can damage it without an error. Thread-safe.
 *
 * <p>DDL that is done and undone between two checks is not seen.
 */
public final class Fence {
  /** Fingerprints as they were at some moment after {@code since}, a time of the clock. */
  public record Sighting(long since, Map<TableLocation, Set<String>> fingerprints) {}

  private final Catalog catalog;
  private final StoredTruncates truncates;
  private final Map<TableName, Set<TableLocation>> watched = new ConcurrentHashMap<>();
  private final Map<Object, Lookout> lookouts = new ConcurrentHashMap<>();
  private final LongAdder queries = new LongAdder();
  private final Clock clock;
  private volatile long latest;

  public Fence(Server server, Catalog catalog, Topology topology, Clock clock) {
    this.catalog = catalog;
    truncates = new StoredTruncates(server, topology);
    this.clock = clock;
    latest = clock.nanos();
  }

  /** Has later queries cover these places, in place of those given for the table before. */
  public void watch(TableName table, Set<TableLocation> places) {
    watched.put(table, places);
  }

  public void forget(TableName table) {
    watched.remove(table);
  }

  /** Returns a sighting from no earlier than the given time, and queries only if there is none. */
  public Sighting look(Set<TableLocation> places, long notBefore) {
    Map<TableLocation, Set<String>> fingerprints = new HashMap<>();
    long since = Long.MAX_VALUE;
    for (var group :
        places.stream().collect(Collectors.groupingBy(TableLocation::cluster)).entrySet()) {
      Sighting sighting = lookout(group.getKey()).look(group.getValue(), notBefore, this::query);
      group.getValue().forEach(place -> fingerprints.put(place, sighting.fingerprints.get(place)));
      since = Math.min(since, sighting.since);
    }
    for (TableLocation place : places) {
      Set<String> state = fingerprints.getOrDefault(place, Set.of());
      if (Catalog.isState(place.name()) && !state.isEmpty()) {
        String found = state.iterator().next();
        String engine = Engine.hasReplicas(found) ? found : "MergeTree";
        if (Engine.hasReplicas(engine)) {
          Sighting size =
              lookout(place).look(List.of(place), notBefore, all -> size(place, engine));
          state = size.fingerprints.getOrDefault(place, Set.of());
          since = Math.min(since, size.since);
        }
        fingerprints.put(place, truncates.fingerprint(place, engine, state));
      }
    }
    return new Sighting(since, fingerprints);
  }

  private Lookout lookout(Object subject) {
    return lookouts.computeIfAbsent(subject, unused -> new Lookout());
  }

  private Sighting query(List<TableLocation> places) {
    long since = clock.nanos();
    String cluster = places.get(0).cluster();
    Set<TableName> names =
        Stream.concat(places.stream(), watched.values().stream().flatMap(Set::stream))
            .filter(place -> place.cluster().equals(cluster))
            .map(TableLocation::name)
            .collect(Collectors.toSet());
    queries.increment();
    latest = since;
    return new Sighting(since, catalog.fingerprints(cluster, names));
  }

  private Sighting size(TableLocation state, String engine) {
    long since = clock.nanos();
    long rows = catalog.stateRows(state.name(), engine);
    return new Sighting(since, Map.of(state, Set.of(Long.toString(rows))));
  }

  /** Returns when the latest query began. */
  public long latest() {
    return latest;
  }

  public long queries() {
    return queries.sum();
  }

  /**
   * One for each cluster and each state table with replicas, so that trouble with either holds up
   * only its own tables.
   */
  private static final class Lookout {
    private final ReentrantLock querying = new ReentrantLock();
    private volatile @Nullable Sighting last;

    Sighting look(
        List<TableLocation> places, long notBefore, Function<List<TableLocation>, Sighting> query) {
      Sighting usable = usable(places, notBefore);
      if (usable != null) {
        return usable;
      }
      try {
        querying.lockInterruptibly();
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
      try {
        usable = usable(places, notBefore);
        if (usable == null) {
          usable = query.apply(places);
          last = usable;
        }
        return usable;
      } finally {
        querying.unlock();
      }
    }

    private @Nullable Sighting usable(List<TableLocation> places, long notBefore) {
      Sighting sighting = last;
      return sighting != null
              && sighting.since - notBefore >= 0
              && sighting.fingerprints.keySet().containsAll(places)
          ? sighting
          : null;
    }
  }
}
