package io.cdcwriter.connect;

import io.cdcwriter.CdcException;

/**
 * One event cannot be turned into a change. Nothing was written, and later events are still taken,
 * so the caller may store the event elsewhere and go on. The message holds no row value.
 */
public final class RefusedEventException extends CdcException {
  private static final long serialVersionUID = 1;

  public RefusedEventException(String message) {
    super(message);
  }
}
