package io.cdcwriter.internal.transport;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Sends requests only to servers that have run an opening statement, wherever a load balancer or a
 * failover leads them. That statement starts an HTTP session, which no other server has and a
 * restart ends. A server without the session turns a request away before running it.
 */
public final class Session {
  private static final String ID = "session_id";
  private static final String CHECK = "session_check";
  private static final String TIMEOUT = "session_timeout";
  static final Set<String> PARAMETERS = Set.of(ID, CHECK, TIMEOUT);

  private static final int NOT_FOUND = 372;
  private static final int LOCKED = 373;
  private static final int MAX_ROUNDS = 8;

  private final Consumer<Map<String, String>> opening;
  private final Duration idleLimit;
  private String id = "";

  /**
   * Opens nothing yet. Not thread-safe, as a session takes one request at a time.
   *
   * @param opening runs the opening statement with the given parameters
   */
  public Session(Duration idleLimit, Consumer<Map<String, String>> opening) {
    this.idleLimit = idleLimit;
    this.opening = opening;
  }

  /** Makes one attempt at a request, which has to carry the parameters that it is given. */
  public void send(Consumer<Map<String, String>> request) {
    for (int round = id.isEmpty() ? 1 : 0; round <= MAX_ROUNDS; round++) {
      try {
        // One more each time, or two servers that take turns would always split the two.
        for (int i = 0; i < round; i++) {
          open();
        }
        request.accept(parameters("1"));
        return;
      } catch (ServerFault fault) {
        if (fault.code() == NOT_FOUND) {
          continue;
        }
        // A failed opening leaves a session too, and an abandoned request may still hold it.
        id = "";
        if (fault.code() != LOCKED) {
          throw fault;
        }
      }
    }
    throw ServerFault.notYet("the load balancer did not lead two requests to one server");
  }

  private void open() {
    if (id.isEmpty()) {
      id = UUID.randomUUID().toString();
    }
    try {
      opening.accept(parameters("0"));
    } catch (ServerFault fault) {
      throw fault.beforeSending();
    }
  }

  private Map<String, String> parameters(String check) {
    return Map.of(ID, id, CHECK, check, TIMEOUT, String.valueOf(idleLimit.toSeconds()));
  }
}
