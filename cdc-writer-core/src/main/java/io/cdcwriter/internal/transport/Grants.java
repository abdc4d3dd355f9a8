package io.cdcwriter.internal.transport;

import java.util.Optional;
import java.util.function.Supplier;

/** Makes the requests that a user may lack the grant for. Any other fault is passed on. */
public final class Grants {
  private Grants() {}

  /** Returns nothing if the request was denied. */
  public static <T> Optional<T> ifAllowed(Supplier<T> request) {
    try {
      return Optional.of(request.get());
    } catch (ServerFault fault) {
      if (!fault.isDenied()) {
        throw fault;
      }
      return Optional.empty();
    }
  }

  /** Returns whether the request was allowed. */
  public static boolean runIfAllowed(Runnable request) {
    return ifAllowed(
            () -> {
              request.run();
              return true;
            })
        .isPresent();
  }
}
