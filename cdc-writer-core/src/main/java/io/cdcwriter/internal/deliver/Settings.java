package io.cdcwriter.internal.deliver;

import io.cdcwriter.CdcListener;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Connection;
import io.cdcwriter.internal.transport.Retry;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A writer's settings, as the builder documents them. */
public record Settings(
    Connection connection,
    String cluster,
    boolean allowDdl,
    @Nullable DeadLetterSink deadLetters,
    @Nullable TableName deadLetterTable,
    double badShare,
    int badRowsTolerated,
    int batchRows,
    long batchBytes,
    Duration linger,
    long memoryBudget,
    Duration maxBlock,
    Retry retry,
    Duration closeTimeout,
    CdcListener listener) {}
