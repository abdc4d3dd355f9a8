package io.cdcwriter.connect.internal.position;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceState;
import io.cdcwriter.connect.RefusedEventException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The entries under one key of the source state, as of the last refresh. Other writers add more.
 */
public final class StateEntries {
  private final SourceState state;
  private final String key;
  private final Set<String> known = new HashSet<>();
  private final Map<String, Map<String, List<StateEntry>>> byKindAndSubject = new HashMap<>();

  public StateEntries(SourceState state, String key) {
    this.state = state;
    this.key = key;
  }

  public void refresh() {
    for (String json : state.values(key)) {
      if (!known.contains(json)) {
        remember(json, parse(json));
      }
    }
  }

  /** Stores the entry before it returns. */
  public void add(StateEntry entry) {
    String json = entry.toJson();
    if (!known.contains(json)) {
      state.add(key, json);
      remember(json, entry);
    }
  }

  public List<StateEntry> find(String kind, String subject) {
    return byKindAndSubject.getOrDefault(kind, Map.of()).getOrDefault(subject, List.of());
  }

  private void remember(String json, StateEntry entry) {
    known.add(json);
    byKindAndSubject
        .computeIfAbsent(entry.kind(), kind -> new HashMap<>())
        .computeIfAbsent(entry.subject(), subject -> new ArrayList<>())
        .add(entry);
  }

  private StateEntry parse(String json) {
    try {
      return StateEntry.parse(json);
    } catch (RefusedEventException | IllegalArgumentException e) {
      throw new CdcException("_cdc_writer_state has a damaged value under " + key + ": " + json, e);
    }
  }
}
