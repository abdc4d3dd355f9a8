package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.sql.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Looks at the definitions of all open tables in one query, which the tables share. Nobody tells us
 * about other people's DDL, and DDL during an insert can damage it without an error. Thread-safe.
 */
public final class Fence {
  /** Fingerprints as they were at some moment after {@code since}, a {@link System#nanoTime()}. */
  public record Sighting(long since, Map<Place, Set<String>> fingerprints) {}

  private final Catalog catalog;
  private final Map<TableName, Set<Place>> watched = new ConcurrentHashMap<>();
  private final Map<String, Lookout> byCluster = new ConcurrentHashMap<>();
  private final LongAdder queries = new LongAdder();
  private volatile long latest = System.nanoTime();

  public Fence(Catalog catalog) {
    this.catalog = catalog;
  }

  /** Has later queries cover these places, in place of those given for the table before. */
  public void watch(TableName table, Set<Place> places) {
    watched.put(table, places);
  }

  /** Returns a sighting from no earlier than the given time, and queries only if there is none. */
  public Sighting look(Set<Place> places, long notBefore) {
    Map<Place, Set<String>> fingerprints = new HashMap<>();
    long since = Long.MAX_VALUE;
    for (var group : places.stream().collect(Collectors.groupingBy(Place::cluster)).entrySet()) {
      Sighting sighting =
          byCluster.computeIfAbsent(group.getKey(), Lookout::new).look(group.getValue(), notBefore);
      group.getValue().forEach(place -> fingerprints.put(place, sighting.fingerprints.get(place)));
      since = Math.min(since, sighting.since);
    }
    return new Sighting(since, fingerprints);
  }

  /** Returns when the latest query began. */
  public long latest() {
    return latest;
  }

  public long queries() {
    return queries.sum();
  }

  /** One per cluster, so that a cluster that is down holds up only its own tables. */
  private final class Lookout {
    private final String cluster;
    private final ReentrantLock querying = new ReentrantLock();
    private volatile @Nullable Sighting last;

    Lookout(String cluster) {
      this.cluster = cluster;
    }

    Sighting look(List<Place> places, long notBefore) {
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
        return usable != null ? usable : query(places);
      } finally {
        querying.unlock();
      }
    }

    private @Nullable Sighting usable(List<Place> places, long notBefore) {
      Sighting sighting = last;
      return sighting != null
              && sighting.since - notBefore >= 0
              && sighting.fingerprints.keySet().containsAll(places)
          ? sighting
          : null;
    }

    private Sighting query(List<Place> places) {
      long since = System.nanoTime();
      Set<TableName> names =
          Stream.concat(places.stream(), watched.values().stream().flatMap(Set::stream))
              .filter(place -> place.cluster().equals(cluster))
              .map(Place::name)
              .collect(Collectors.toSet());
      queries.increment();
      latest = since;
      Sighting sighting = new Sighting(since, catalog.fingerprints(cluster, names));
      last = sighting;
      return sighting;
    }
  }
}
