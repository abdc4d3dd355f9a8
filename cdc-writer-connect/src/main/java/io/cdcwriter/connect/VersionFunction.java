package io.cdcwriter.connect;

import io.cdcwriter.Version;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Orders a connector's events. PostgreSQL, MySQL and MariaDB need none, nor does the sink. */
@FunctionalInterface
public interface VersionFunction {
  /**
   * Returns the event's place in the source's log. It must rise with each change to a key, be the
   * same on replay, and be below 2<sup>112</sup>.
   *
   * @param source the event's {@code source} block; read its numbers as {@link Number}
   * @return null if the event has no position, which refuses it
   */
  @Nullable Version version(Map<String, @Nullable Object> source);
}
