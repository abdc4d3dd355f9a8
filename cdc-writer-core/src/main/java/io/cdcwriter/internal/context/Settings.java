package io.cdcwriter.internal.context;

import io.cdcwriter.CdcListener;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.internal.deadletter.UnstoredValues;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Connection;
import io.cdcwriter.internal.transport.Retry;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A writer's settings, as the builder documents them.
 *
 * @param retry for work that a caller is waiting for
 * @param retryFor replaces its limit for a table's batches
 * @param openTimeout replaces its limit for opening and inspecting a table
 */
public record Settings(
    Connection connection,
    String cluster,
    boolean allowDdl,
    @Nullable DeadLetterSink deadLetters,
    @Nullable TableName deadLetterTable,
    UnstoredValues unstored,
    double badShare,
    int badRowsTolerated,
    int batchRows,
    long batchBytes,
    Duration linger,
    long memoryBudget,
    Duration maxBlock,
    Retry retry,
    Duration retryFor,
    Duration openTimeout,
    Duration closeTimeout,
    CdcListener listener) {
  public Retry openRetry() {
    return retry.within(openTimeout);
  }
}
