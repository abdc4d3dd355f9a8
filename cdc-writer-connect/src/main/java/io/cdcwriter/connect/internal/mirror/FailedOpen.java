package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.CdcException;
import io.cdcwriter.TableStoppedException;

/** A table that cannot be opened stops alone, so that the others may go on. */
public final class FailedOpen {
  private FailedOpen() {}

  /** Returns the table's stop, or the failure itself if it may pass. */
  public static CdcException of(String table, CdcException failure) {
    return failure.isRetriable()
        ? failure
        : new TableStoppedException(
            table, String.valueOf(failure.getMessage()), false, null, failure);
  }
}
