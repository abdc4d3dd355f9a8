package io.cdcwriter.internal.deliver;

import io.cdcwriter.clickhouse.ErrorClassifier.Action;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Sends one batch. A failure that leaves it safe to start the slice afresh is thrown as a {@link
 * ServerFault}; after any other, the rows are in doubt.
 */
final class Sender {
  private final Insert.Route route;
  private final Rehearsal rehearsal;
  private final Limits limits;
  private final RowEncoder encoder;
  private final Schema schema;
  private final Batch batch;
  private boolean storedAny;

  Sender(
      Server server,
      Retry retry,
      Journal journal,
      Window window,
      Rehearsal rehearsal,
      RowEncoder encoder,
      Batch batch) {
    this.rehearsal = rehearsal;
    this.encoder = encoder;
    this.batch = batch;
    limits = rehearsal.limits();
    schema = encoder.binding().schema();
    route =
        new Insert.Route(
            server,
            retry,
            journal,
            window,
            rehearsal.views(),
            schema,
            limits,
            encoder.slice().toString());
  }

  void run() {
    try {
      for (Batch.Piece piece : batch.pieces()) {
        send(piece.rows(), piece.block(), batch.partitions);
      }
    } catch (ServerFault fault) {
      throw storedAny && limits.duplicatesMatter()
          ? inDoubt("some were stored, and then came " + fault.getMessage(), fault)
          : fault;
    }
  }

  private void send(Rows rows, NativeBlock block, long partitions) {
    if (limits.partitions() > 0 && partitions > limits.partitions() && rows.size() > 1) {
      byPartition(rows, block).forEach(this::encodeAndSend);
      return;
    }
    long startedAt = System.nanoTime();
    Insert insert = new Insert(route, block, batch.distinctKeys);
    try {
      insert.run();
    } catch (ServerFault fault) {
      boolean leftBadRow = fault.action() == Action.ISOLATE && !schema.views().isEmpty();
      if (insert.mayHaveLanded() && (limits.duplicatesMatter() || leftBadRow)) {
        throw inDoubt(
            "their insert may have been stored, wholly or in part, and then came "
                + fault.getMessage(),
            fault);
      }
      if (fault.action() != Action.SPLIT || rows.size() == 1) {
        throw fault;
      }
      route.journal().retrying(fault);
      (fault.isTooManyPartitions() ? byPartition(rows, block) : halves(rows))
          .forEach(this::encodeAndSend);
      return;
    }
    storedAny = true;
    route.window().inserted();
    route
        .journal()
        .inserted(rows.size(), block.size(), Duration.ofNanos(System.nanoTime() - startedAt));
  }

  private void encodeAndSend(Rows rows) {
    NativeBlock block = encoder.encode(rows);
    try {
      boolean count = limits.rehearse() && limits.partitions() > 0 && rehearsal.isPossible();
      send(rows, block, count ? rehearsal.dryRun().run(block).partitions() : 0);
    } finally {
      block.release();
    }
  }

  /** Keeps each partition's rows together. Halving would write a part of each, every time. */
  private List<Rows> byPartition(Rows rows, NativeBlock block) {
    String key = schema.storage().partitionKey();
    if (key.isEmpty() || limits.partitions() == 0) {
      return halves(rows);
    }
    List<Long> partitions = rehearsal.dryRun().hashes(block, key);
    Map<Long, Integer> numbers = new HashMap<>();
    List<Rows> groups = new ArrayList<>();
    for (int row = 0; row < rows.size(); row++) {
      numbers.putIfAbsent(partitions.get(row), numbers.size());
      int group = (int) (numbers.getOrDefault(partitions.get(row), 0) / limits.partitions());
      if (group == groups.size()) {
        groups.add(new Rows(0));
      }
      groups.get(group).addFrom(rows, row);
    }
    // With one group, it is a view's target that has too many.
    return groups.size() > 1 ? groups : halves(rows);
  }

  private static List<Rows> halves(Rows rows) {
    return List.of(rows.range(0, rows.size() / 2), rows.range(rows.size() / 2, rows.size()));
  }

  private Stop inDoubt(String reason, ServerFault cause) {
    return Stop.inDoubt(route.rows(), reason, cause);
  }
}
