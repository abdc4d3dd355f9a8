package io.cdcwriter.connect.internal.sink;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Offsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the offsets that a task may commit, without ever keeping it long from polling. */
final class Commits {
  private static final Logger LOG = LoggerFactory.getLogger(Commits.class);

  private final CdcWriter cdc;
  private final RecordWriter records;
  private Offsets<Map<TopicPartition, OffsetAndMetadata>> offsets;

  Commits(CdcWriter cdc, RecordWriter records) {
    this.cdc = cdc;
    this.records = records;
    offsets = cdc.offsets();
  }

  /** Never throws, because Connect would then rewind the partitions and send records twice. */
  Map<TopicPartition, OffsetAndMetadata> safe(Map<TopicPartition, OffsetAndMetadata> delivered) {
    Map<TopicPartition, OffsetAndMetadata> written = new HashMap<>(delivered);
    written.replaceAll(
        (partition, next) -> {
          long held = records.held(partition).orElse(next.offset());
          return held < next.offset() ? new OffsetAndMetadata(held) : next;
        });
    offsets.mark(written);
    flushBriefly();
    Map<TopicPartition, OffsetAndMetadata> safe = new HashMap<>(offsets.safe().orElse(Map.of()));
    safe.keySet().retainAll(delivered.keySet());
    return safe;
  }

  /** Drops the marks so far, which may name partitions that have since had another owner. */
  void forget() {
    offsets = cdc.offsets();
  }

  /** Gives the writer a few seconds to settle. What it settled is read from the offsets. */
  void flushBriefly() {
    try {
      cdc.flush(SinkSettings.MAX_BLOCK);
    } catch (CdcException e) {
      LOG.debug("Not everything has settled", e);
    }
  }
}
