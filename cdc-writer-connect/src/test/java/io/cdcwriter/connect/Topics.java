package io.cdcwriter.connect;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.EventReader;
import io.cdcwriter.connect.internal.mirror.EventStream;
import io.cdcwriter.connect.internal.mirror.Mirrors;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Delivers events as a sink task gets them: a topic for each table, and one for statements. */
record Topics(TestDatabase db, JsonEvent startUp) {

  /**
   * Takes each topic as far as it goes, and a stopped one again after the others. Late statements
   * come one at a time.
   *
   * @return the stops that did not pass
   */
  List<String> deliver(List<JsonEvent> events, boolean statementsFirst) {
    EventReader reader = new EventReader();
    String statements = statementsFirst ? "" : "~";
    Map<String, Deque<Event>> topics = new TreeMap<>();
    for (JsonEvent json : events) {
      Event event = reader.read(json);
      String topic = event.op() == Event.Op.DDL ? statements : event.table().table();
      topics.computeIfAbsent(topic, unused -> new ArrayDeque<>()).add(event);
    }
    Map<String, EventStream> streams = new HashMap<>();
    topics.keySet().forEach(topic -> streams.put(topic, new EventStream("src." + topic)));
    List<String> stops = new ArrayList<>();
    Pipeline pipeline = new Pipeline(db);
    try (CdcWriter cdc = pipeline.connect()) {
      Mirrors mirrors = pipeline.mirrors(cdc);
      mirrors.write(reader.read(startUp), streams.get(statements), Version.of(0), null);
      long offset = 0;
      for (long before = -1; before < offset; ) {
        before = offset;
        stops.clear();
        mirrors.resume();
        for (Map.Entry<String, Deque<Event>> topic : topics.entrySet()) {
          Deque<Event> left = topic.getValue();
          try {
            while (!left.isEmpty()) {
              mirrors.write(
                  left.getFirst(), streams.get(topic.getKey()), Version.of(offset + 1), null);
              left.removeFirst();
              offset++;
              if (topic.getKey().equals("~")) {
                break;
              }
            }
          } catch (TableStoppedException e) {
            stops.add(e.getMessage());
          }
        }
      }
    }
    return stops;
  }
}
