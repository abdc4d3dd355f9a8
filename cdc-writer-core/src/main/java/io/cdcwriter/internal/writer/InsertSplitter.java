package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.InsertPolicy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Makes smaller inserts of one that is too large, or touches too many partitions. */
record InsertSplitter(RowEncoder encoder, InsertPolicy policy, DryRun dryRun)
    implements Encoding.Splitter {

  /** Returns the insert, or what takes its place if it touches too many partitions. */
  List<Insert> fit(Insert insert, long partitions) {
    if (policy.partitions() == 0
        || partitions <= policy.partitions()
        || insert.rows().size() == 1) {
      return List.of(insert);
    }
    List<Insert> smaller = split(insert, true);
    insert.block().release();
    return smaller;
  }

  @Override
  public List<Insert> split(Insert insert, boolean byPartition) {
    boolean counts =
        policy.needsDryRun() && policy.partitions() > 0 && dryRun.knownObstacle().isEmpty();
    List<Insert> inserts = new ArrayList<>();
    for (Rows rows : byPartition ? byPartition(insert) : halves(insert.rows())) {
      Insert part = new Insert(rows, encoder.encode(rows), insert.keysSeldomRepeat());
      inserts.addAll(fit(part, counts ? dryRun.run(part.block()).partitions() : 0));
    }
    return inserts;
  }

  /** Keeps each partition's rows together. Halving would write a part of each, every time. */
  private List<Rows> byPartition(Insert insert) {
    Rows rows = insert.rows();
    String key = encoder.binding().schema().storage().partitionKey();
    if (key.isEmpty() || policy.partitions() == 0) {
      return halves(rows);
    }
    List<Long> partitions = dryRun.hashes(insert.block(), key);
    Map<Long, Integer> numbers = new HashMap<>();
    List<Rows> groups = new ArrayList<>();
    for (int row = 0; row < rows.size(); row++) {
      numbers.putIfAbsent(partitions.get(row), numbers.size());
      int group = (int) (numbers.getOrDefault(partitions.get(row), 0) / policy.partitions());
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
}
