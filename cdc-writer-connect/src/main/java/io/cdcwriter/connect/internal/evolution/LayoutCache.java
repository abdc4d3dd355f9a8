package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.RowType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Spares all but the first event of a shape any look at the state. */
final class LayoutCache {
  /** A few, as a snapshot's rows or a lagging partition's alternate with others. */
  private static final int FOR_EACH_TABLE = 8;

  /** Holds for events of one shape, from one step or shape until just before the next. */
  private record Entry(
      RowType type,
      Set<String> key,
      boolean snapshot,
      boolean declared,
      Version from,
      @Nullable Version until,
      int bounds,
      Layout layout) {

    boolean holdsFor(Event event, Version version) {
      return from.compareTo(version) <= 0
          && (until == null || version.compareTo(until) < 0)
          && snapshot == (event.op() == Event.Op.READ)
          && declared == event.declared()
          && key.equals(event.key().keySet())
          && isLike(event.type());
    }

    /** A transformation may build an equal schema for each record. */
    private boolean isLike(RowType other) {
      return type.equals(other)
          || List.copyOf(type.fields().entrySet()).equals(List.copyOf(other.fields().entrySet()));
    }
  }

  private final SchemaLog log;
  private final Map<SourceTable, List<Entry>> entries = new HashMap<>();
  private int logSize;

  LayoutCache(SchemaLog log) {
    this.log = log;
  }

  @Nullable Layout get(Event event, Version version) {
    for (Entry entry : of(event.table())) {
      if (entry.holdsFor(event, version)) {
        return entry.layout;
      }
    }
    return null;
  }

  void put(Event event, Version version, Layout layout) {
    TreeSet<Version> bounds = new TreeSet<>(Set.of(Version.of(0)));
    log.steps(event.table()).forEach(step -> bounds.add(step.version()));
    log.shapes(event.table()).forEach(shape -> bounds.add(shape.version()));
    if (event.declared()
        && bounds.higher(version) == null
        && !layout.keyed(event).key().keySet().equals(event.key().keySet())) {
      // The same key may be a real change once the replay has ended.
      return;
    }
    Version from = Objects.requireNonNull(bounds.floor(version));
    List<Entry> own = of(event.table());
    // Those that were made before a shape was known may not convert to it.
    own.removeIf(entry -> entry.bounds != bounds.size());
    own.add(
        0,
        new Entry(
            event.type(),
            Set.copyOf(event.key().keySet()),
            event.op() == Event.Op.READ,
            event.declared(),
            from,
            bounds.higher(version),
            bounds.size(),
            layout));
    own.subList(Math.min(own.size(), FOR_EACH_TABLE), own.size()).clear();
  }

  void forget(SourceTable table) {
    entries.remove(table);
  }

  private List<Entry> of(SourceTable table) {
    if (log.size() != logSize) {
      entries.clear();
      logSize = log.size();
    }
    return entries.computeIfAbsent(table, unused -> new ArrayList<>());
  }
}
