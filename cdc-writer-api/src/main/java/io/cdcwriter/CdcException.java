package io.cdcwriter;

import org.jspecify.annotations.Nullable;

/** A failure of the writer. Its message holds no password and no row value. */
public class CdcException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public CdcException(String message) {
    super(message);
  }

  public CdcException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /**
   * Whether the same call may succeed later with nothing mended, as after an outage, a full buffer
   * or a wait that ran out. It is never true of a stopped table, which has to be resumed.
   */
  public boolean isRetriable() {
    return getCause() instanceof CdcException cause && cause.isRetriable();
  }
}
