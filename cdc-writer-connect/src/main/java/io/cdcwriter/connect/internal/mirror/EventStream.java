package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.Change;
import io.cdcwriter.Version;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.position.StreamContext;
import io.cdcwriter.connect.internal.position.VersionBits;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One ordered stream of events, and what lets the writer recognise those that come again. */
public final class EventStream {
  private record Latest(Event event, Version version) {}

  private final StreamContext context;
  private final String name;
  private final String offsetsName;
  private final String unrepeatable = UUID.randomUUID().toString();
  private final Map<String, Latest> latestByServer = new HashMap<>();
  private long compressed;

  /** Takes the name of a Kafka partition, or an empty text for all that a connector sends. */
  public EventStream(String partition) {
    context = new StreamContext(partition);
    name = partition;
    offsetsName = partition + " offsets";
  }

  StreamContext context() {
    return context;
  }

  /**
   * Whether the connector has started again, from an earlier place in its log or with a snapshot.
   */
  boolean goesBack(Event event, Version version) {
    if (event.op() == Event.Op.READ) {
      return event.text("snapshot").equals("first");
    }
    Latest latest = latestByServer.get(event.table().server());
    int order = latest == null ? 1 : version.compareTo(latest.version);
    return order < 0
        || (order == 0 && latest != null && latest.event.isLike(event) && isUnique(event, version));
  }

  void passed(Event event, Version version) {
    context.passed(event, version);
    if (event.op() != Event.Op.READ) {
      latestByServer.put(event.table().server(), new Latest(event, version));
    }
  }

  /**
   * A version is the better position, since the connector's own replay repeats it too.
   *
   * @param offset tells the event from others at its version, if anything does
   */
  Change withPosition(Change change, Event event, Version version, @Nullable Version offset) {
    if (offset != null && !isUnique(event, version)) {
      return change.withPosition(offsetsName, offset);
    }
    if (isCompressed(event, version)) {
      // The connector may resume between two equal changes, so neither may pass for the other.
      return change.withPosition(unrepeatable, Version.of(++compressed));
    }
    return name.isEmpty() ? change : change.withPosition(name, version);
  }

  /**
   * Whether no other change can have this version and these values. Without a key, that fails for
   * the rows of a snapshot or of PostgreSQL's COPY. It fails for any in a compressed binlog.
   */
  private static boolean isUnique(Event event, Version version) {
    return isFromBinlog(event) ? !isCompressed(event, version) : !event.key().isEmpty();
  }

  private static boolean isFromBinlog(Event event) {
    return event.hasBinlog() && event.op() != Event.Op.READ;
  }

  private static boolean isCompressed(Event event, Version version) {
    return isFromBinlog(event) && VersionBits.hasLastMysqlStep(version);
  }
}
