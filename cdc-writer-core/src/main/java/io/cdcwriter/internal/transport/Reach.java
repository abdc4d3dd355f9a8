package io.cdcwriter.internal.transport;

import java.util.Set;

/**
 * The servers that a writer's URLs lead to.
 *
 * @param servers the {@link #SERVER_ID} of each one that answered
 * @param complete false if a URL did not answer
 */
public record Reach(Set<String> servers, boolean complete) {
  /** SQL that tells servers apart, even clones of one disk image or neighbours on one machine. */
  public static final String SERVER_ID =
      "concat(hostName(), ':', toString(tcpPort()), ' ', toString(serverUUID()))";
}
