package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.DeadLetter;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.connect.RefusedEventException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;

/** Hands bad records to Connect's dead-letter queue, and waits until Kafka has them. */
record DeadLetterQueue(ErrantRecordReporter reporter) implements DeadLetterSink {
  private static final long TIMEOUT_MINUTES = 2;

  @Override
  public void store(List<DeadLetter> letters) throws IOException {
    List<Future<Void>> reports = new ArrayList<>();
    for (DeadLetter letter : letters) {
      SinkRecord record = (SinkRecord) Objects.requireNonNull(letter.change().origin());
      reports.add(reporter.report(record, new DataException(letter.toString())));
    }
    await(reports);
  }

  void store(SinkRecord record, RefusedEventException reason) throws IOException {
    await(List.of(reporter.report(record, reason)));
  }

  private static void await(List<Future<Void>> reports) throws IOException {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(TIMEOUT_MINUTES);
    try {
      for (Future<Void> report : reports) {
        report.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for the dead-letter queue");
    } catch (ExecutionException | TimeoutException e) {
      throw new IOException("The dead-letter queue did not take a record", e);
    }
  }
}
