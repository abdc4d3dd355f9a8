package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.CdcException;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.connect.RefusedEventException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Hands bad records to Connect's dead-letter queue, and waits until Kafka has them. Kafka's
 * producer has retried already, so a failure is final.
 */
final class DeadLetterQueue implements DeadLetterSink {
  private static final long TIMEOUT_MINUTES = 2;

  private record Report(SinkRecord record, Throwable reason) {}

  private final ErrantRecordReporter reporter;
  private volatile boolean failed;

  DeadLetterQueue(ErrantRecordReporter reporter) {
    this.reporter = reporter;
  }

  boolean hasFailed() {
    return failed;
  }

  @Override
  public void store(List<DeadLetter> letters) {
    send(letters.stream().map(DeadLetterQueue::report).toList());
  }

  void store(SinkRecord record, RefusedEventException reason) {
    send(List.of(new Report(record, reason)));
  }

  private static Report report(DeadLetter letter) {
    SinkRecord record = (SinkRecord) Objects.requireNonNull(letter.change().origin());
    return new Report(record, new DataException(letter.toString()));
  }

  private void send(List<Report> reports) {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(TIMEOUT_MINUTES);
    try {
      List<Future<Void>> sent =
          reports.stream().map(report -> reporter.report(report.record, report.reason)).toList();
      for (Future<Void> report : sent) {
        report.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure(e);
    } catch (ExecutionException | TimeoutException | RuntimeException e) {
      throw failure(e);
    }
  }

  private CdcException failure(Exception cause) {
    failed = true;
    return new CdcException("The dead-letter queue did not take a record", cause);
  }
}
