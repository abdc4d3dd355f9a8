package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Server;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
  public record Result(long since, Map<TableLocation, Set<String>> fingerprints) {}

  private final Catalog catalog;
  private final StoredTruncates truncates;
  private final Map<TableName, Set<TableLocation>> watched = new ConcurrentHashMap<>();
  private final Map<Object, SharedQuery> shared = new ConcurrentHashMap<>();
  private final LongAdder queries = new LongAdder();
  private final Clock clock;
  private volatile long latest;

  public Fence(Server server, Catalog catalog, Topology topology, Clock clock) {
    this.catalog = catalog;
    truncates = new StoredTruncates(server, topology);
    this.clock = clock;
    latest = clock.nanos();
  }

  /** Has later queries cover these locations, instead of those given for the table before. */
  public void watch(TableName table, Set<TableLocation> locations) {
    watched.put(table, locations);
  }

  public void forget(TableName table) {
    watched.remove(table);
  }

  /** Returns a result from no earlier than the given time, and queries only if there is none. */
  public Result look(Set<TableLocation> locations, long notBefore) {
    Map<TableLocation, Set<String>> fingerprints = new HashMap<>();
    long since = Long.MAX_VALUE;
    for (List<TableLocation> group :
        locations.stream().collect(Collectors.groupingBy(TableLocation::cluster)).values()) {
      Result result = sharedQuery(group.get(0).cluster()).look(group, notBefore, this::query);
      group.forEach(location -> fingerprints.put(location, result.fingerprints.get(location)));
      since = Math.min(since, result.since);
    }
    for (TableLocation location : locations) {
      Set<String> state = fingerprints.getOrDefault(location, Set.of());
      if (!Catalog.isState(location.name()) || state.isEmpty()) {
        continue;
      }
      Optional<String> replicated = Listed.engineToCount(state.iterator().next());
      if (replicated.isPresent()) {
        Result size =
            sharedQuery(location)
                .look(List.of(location), notBefore, all -> size(location, replicated.get()));
        state = size.fingerprints.getOrDefault(location, Set.of());
        since = Math.min(since, size.since);
      }
      fingerprints.put(
          location, truncates.fingerprint(location, replicated.orElse("MergeTree"), state));
    }
    return new Result(since, fingerprints);
  }

  private SharedQuery sharedQuery(Object subject) {
    return shared.computeIfAbsent(subject, unused -> new SharedQuery());
  }

  private Result query(List<TableLocation> locations) {
    long since = clock.nanos();
    String cluster = locations.get(0).cluster();
    Set<TableName> names =
        Stream.concat(locations.stream(), watched.values().stream().flatMap(Set::stream))
            .filter(location -> location.cluster().equals(cluster))
            .map(TableLocation::name)
            .collect(Collectors.toSet());
    queries.increment();
    latest = since;
    return new Result(since, catalog.fingerprints(cluster, names));
  }

  private Result size(TableLocation state, String engine) {
    long since = clock.nanos();
    long rows = catalog.stateRows(state.name(), engine);
    return new Result(since, Map.of(state, Set.of(Long.toString(rows))));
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
  private static final class SharedQuery {
    private final ReentrantLock querying = new ReentrantLock();
    private volatile @Nullable Result last;

    Result look(
        List<TableLocation> locations,
        long notBefore,
        Function<List<TableLocation>, Result> query) {
      Result usable = usable(locations, notBefore);
      if (usable != null) {
        return usable;
      }
      try {
        querying.lockInterruptibly();
      } catch (InterruptedException e) {
        throw Threads.interrupted();
      }
      try {
        usable = usable(locations, notBefore);
        if (usable == null) {
          usable = query.apply(locations);
          last = usable;
        }
        return usable;
      } finally {
        querying.unlock();
      }
    }

    private @Nullable Result usable(List<TableLocation> locations, long notBefore) {
      Result result = last;
      return result != null
              && result.since - notBefore >= 0
              && result.fingerprints.keySet().containsAll(locations)
          ? result
          : null;
    }
  }
}
