package io.cdcwriter.connect;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The facts under one key of the source state, as of the last refresh. Other writers add more. */
final class Ledger {
  private final SourceState state;
  private final String key;
  private final Set<String> known = new HashSet<>();
  private final Map<String, Map<String, List<Fact>>> byKindAndSubject = new HashMap<>();

  Ledger(SourceState state, String key) {
    this.state = state;
    this.key = key;
  }

  void refresh() {
    for (String json : state.values(key)) {
      if (!known.contains(json)) {
        remember(json, parse(json));
      }
    }
  }

  /** Stores the fact before it returns. */
  void add(Fact fact) {
    String json = fact.toJson();
    if (!known.contains(json)) {
      state.add(key, json);
      remember(json, fact);
    }
  }

  List<Fact> facts(String kind, String subject) {
    return byKindAndSubject.getOrDefault(kind, Map.of()).getOrDefault(subject, List.of());
  }

  private void remember(String json, Fact fact) {
    known.add(json);
    byKindAndSubject
        .computeIfAbsent(fact.kind(), kind -> new HashMap<>())
        .computeIfAbsent(fact.subject(), subject -> new ArrayList<>())
        .add(fact);
  }

  private Fact parse(String json) {
    try {
      return Fact.parse(json);
    } catch (RefusedEventException | IllegalArgumentException e) {
      throw new CdcException("_cdc_writer_state has a damaged value under " + key + ": " + json, e);
    }
  }
}
