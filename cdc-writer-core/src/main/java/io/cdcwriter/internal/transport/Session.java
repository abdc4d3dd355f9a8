package io.cdcwriter.internal.transport;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests only to servers that have run an opening statement, wherever a load balancer or a
 * failover leads them. That statement starts an HTTP session, which no other server has and a
 * restart ends. A server without the session turns a request away before running it.
 *
 * <p>Not thread-safe, as a session takes one request at a time.
 */
public final class Session {
  private static final String ID = "session_id";
  private static final String CHECK = "session_check";
  private static final String TIMEOUT = "session_timeout";
  static final Set<String> PARAMETERS = Set.of(ID, CHECK, TIMEOUT);

  static final int NOT_FOUND = 372;
  private static final int LOCKED = 373;
  private static final int MAX_ROUNDS = 8;

  /** Prepares a server for a session's requests. */
  public interface Opening {
    /**
     * Runs with the given parameters.
     *
     * @param first whether the session has no server yet
     * @return false if the server that answered is not to be used
     */
    boolean run(Map<String, String> parameters, boolean first);
  }

  private final Server server;
  private final Duration idleLimit;
  private final Opening opening;
  private @Nullable String id;

  public Session(Server server, Duration idleLimit, Opening opening) {
    this.server = server;
    this.idleLimit = idleLimit;
    this.opening = opening;
  }

  /** Returns a session whose requests all go to the server that takes the first. */
  public static Session onOneServer(Server server) {
    Statement query = Statement.of("topology", "SELECT " + Server.ID);
    Set<List<Row>> chosen = new HashSet<>();
    return new Session(
        server,
        Duration.ofMinutes(1),
        (parameters, first) -> {
          if (!first) {
            return true;
          }
          List<Row> answered = server.select(query.with(parameters));
          return chosen.isEmpty() ? chosen.add(answered) : chosen.contains(answered);
        });
  }

  /** Makes one attempt at a request, which has to carry the parameters that it is given. */
  public void send(Consumer<Map<String, String>> request) {
    try {
      for (int round = 0; round < MAX_ROUNDS; round++) {
        if (id == null || round > 0) {
          open();
        }
        // Once more each round, or servers that take turns could split the two for ever.
        for (int sent = 0; id != null && sent <= round; sent++) {
          if (trySend(request, id)) {
            return;
          }
        }
      }
    } catch (RuntimeException e) {
      // A failed opening leaves a session too, and an abandoned request may still hold it.
      id = null;
      throw e;
    }
    server.failOver();
    throw ServerFault.notYet("no request has reached a server that is ready for it");
  }

  private void open() {
    String opened = id != null ? id : UUID.randomUUID().toString();
    try {
      id = opening.run(parameters(opened, "0"), id == null) ? opened : null;
    } catch (ServerFault fault) {
      id = null;
      if (fault.code() != LOCKED) {
        throw fault.beforeSending();
      }
    }
  }

  /** A server releases a session a moment after its reply, so it can still be locked. */
  private boolean trySend(Consumer<Map<String, String>> request, String session) {
    try {
      request.accept(parameters(session, "1"));
      return true;
    } catch (ServerFault fault) {
      if (fault.code() != NOT_FOUND && fault.code() != LOCKED) {
        throw fault;
      }
      return false;
    }
  }

  private Map<String, String> parameters(String session, String check) {
    return Map.of(ID, session, CHECK, check, TIMEOUT, String.valueOf(idleLimit.toSeconds()));
  }
}
