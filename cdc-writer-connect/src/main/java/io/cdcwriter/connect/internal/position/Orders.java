package io.cdcwriter.connect.internal.position;

import io.cdcwriter.Version;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.VersionFunction;
import io.cdcwriter.connect.internal.event.Event;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Picks the order of an event's connector. */
public record Orders(Epochs epochs, @Nullable VersionFunction versions) {

  /**
   * Places an event of a table.
   *
   * @param offset its place in the stream, if that is known; in a Kafka partition, its high half is
   *     the offset
   */
  public SourcePosition place(
      Event event,
      StreamContext stream,
      @Nullable Version offset,
      TableHistory history,
      SourceLog log) {
    int epoch = epochs.of(event);
    if (versions != null) {
      Version position = versions.version(Collections.unmodifiableMap(event.source()));
      if (position == null) {
        throw new RefusedEventException(event.table() + ": the version function found no position");
      }
      Version version = VersionBits.custom(epoch, position);
      return new SourcePosition(version, version, false, List.of());
    }
    return switch (event.connector()) {
      case Event.POSTGRES -> PostgresOrder.place(event, epoch, stream, history);
      case Event.MYSQL, Event.MARIADB -> MysqlOrder.place(event, epoch, stream, log);
      default -> {
        if (offset == null || !stream.isPartition()) {
          throw new RefusedEventException(
              ("%s: the order of the connector \"%s\" is not known. Send its events through the"
                      + " Kafka Connect sink, which orders them by offset, or give a"
                      + " VersionFunction to DebeziumWriter's versions (debezium.version.class in Kafka Connect)%s")
                  .formatted(event.table(), event.connector(), event.schemaHint()));
        }
        yield log.kafkaOrder().place(event, epoch, stream, offset.high());
      }
    };
  }
}
