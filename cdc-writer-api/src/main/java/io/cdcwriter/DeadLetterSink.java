package io.cdcwriter;

import java.io.IOException;
import java.util.List;

/** Keeps refused changes, so that their table can go on. */
@FunctionalInterface
public interface DeadLetterSink {
  /**
   * Stores the letters durably before it returns, because the safe offset then passes them. It is
   * called from the writer's threads, for several tables at once, and must not call back into the
   * writer. A replay of the source hands over the same letters again. Keep each change's stream,
   * position and occurrence, by which it then counts once.
   *
   * @throws IOException upon which the call is repeated, as a failed request is. Any other
   *     exception stops the letters' table
   */
  void store(List<DeadLetter> letters) throws IOException;
}
