package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.Event;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Follows Debezium's ByLogicalTableRouter, which sends several tables to one topic. Where it adds
 * the table's name to the key, the keys may clash, so each table has a mirror of its own. Otherwise
 * they are parts of one table, such as its partitions, and share the mirror that the topic names.
 *
 * <p>A truncate of one part stops the shared mirror, which cannot tell that part's rows from the
 * others.
 */
final class Routes {
  private static final Pattern TOPIC = Pattern.compile("(?s).*\\.([^.]+)\\.(?:Envelope|Value)");
  private static final Pattern NUMBERED = Pattern.compile("(.+?)(?:_[^_]+|\\d+)");

  private record Route(SourceTable table, String envelopeName) {}

  private final MirrorNames names;
  private final MirrorSettings settings;
  private final Map<Route, Optional<SourceTable>> topics = new HashMap<>();
  private final Map<Route, Optional<SourceTable>> wholes = new HashMap<>();

  Routes(MirrorNames names, MirrorSettings settings) {
    this.names = names;
    this.settings = settings;
  }

  /** Returns the event as one of the table whose mirror it belongs to, with that table's key. */
  Event apply(Event event) {
    Route route = new Route(event.table(), event.envelopeName());
    Optional<SourceTable> topic = topics.computeIfAbsent(route, Routes::topic);
    if (topic.isEmpty()) {
      return event;
    }
    Map<String, @Nullable Object> key = new LinkedHashMap<>(event.key());
    if (event.declared()
        ? key.keySet().retainAll(event.type().fields().keySet())
        : key.keySet().remove("__dbz__physicalTableIdentifier")) {
      return event.with(event.table(), key);
    }
    // A truncate has no key to tell, but the table's mirror does.
    Optional<SourceTable> whole =
        event.op() == Event.Op.TRUNCATE
            ? whole(event.table(), topic.get()).filter(table -> names.existing(table).isPresent())
            : wholes.computeIfAbsent(route, unused -> whole(event.table(), topic.get()));
    return whole.map(table -> event.with(table, key)).orElse(event);
  }

  /** Returns the table that the topic names, if that is another than the event's. */
  private static Optional<SourceTable> topic(Route route) {
    SourceTable table = route.table;
    // Avro's names are escaped.
    Matcher topic = TOPIC.matcher(route.envelopeName.replace("_u005f", "_"));
    return topic.matches()
            && !topic.group(1).equals(table.table())
            && table.table().matches("[A-Za-z_]\\w*")
        ? Optional.of(
            new SourceTable(table.server(), table.database(), table.schema(), topic.group(1)))
        : Optional.empty();
  }

  /** One topic may also carry unrelated tables, so the names have to show that it is a part. */
  private Optional<SourceTable> whole(SourceTable part, SourceTable topic) {
    String own = settings.tableNames().apply(part);
    String shared = settings.tableNames().apply(topic);
    boolean namedApart =
        own == null || shared == null || !(own.contains(part.table()) || own.equals(shared));
    if (namedApart || names.existing(part).isPresent()) {
      return Optional.empty();
    }
    Matcher stem = NUMBERED.matcher(part.table());
    boolean isPart =
        part.table().startsWith(topic.table())
            || (stem.matches() && topic.table().startsWith(stem.group(1)))
            || names.existing(topic).isPresent();
    return isPart ? Optional.of(topic) : Optional.empty();
  }
}
