package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Resolves one range, again after each bad row is found, as later changes may have built on it. The
 * table is read once.
 */
public final class Resolver {
  /**
   * The outcome of one pass.
   *
   * @param unfounded the reason for each patch that has no row to build on
   * @param superseded how many changes were skipped for a newer one, or because their row has
   *     expired
   */
  public record Resolution(Rows rows, Map<Integer, String> unfounded, int superseded) {}

  private final RowEncoder encoder;
  private final Function<Rows, List<Long>> sortingKeyHashes;
  private final Expiry expiry;
  private final List<Edit> edits;
  private final StoredRows stored;
  private final Map<Integer, Integer> rejectedTombstones = new HashMap<>();

  /**
   * Reads the stored rows, unless they are given from an earlier delivery of the same range.
   *
   * @param sortingKeyHashes has the server compute the sorting key of rows
   */
  public Resolver(
      RowEncoder encoder,
      ReadBack readBack,
      @Nullable StoredRows earlier,
      Function<Rows, List<Long>> sortingKeyHashes) {
    this.encoder = encoder;
    this.sortingKeyHashes = sortingKeyHashes;
    expiry = new Expiry(encoder, new DryRun(readBack.server(), encoder.binding().schema()));
    // First, so that no bad value spreads to the patches that would build on it.
    encoder.check(Rows.of(encoder.range()));
    edits = Edit.all(encoder);
    stored = earlier != null ? earlier : readBack.read(encoder, included());
  }

  public StoredRows stored() {
    return stored;
  }

  /** Notes that a change's optional tombstone was rejected. The next is blank, and then none. */
  public void retreat(int change) {
    rejectedTombstones.merge(change, 1, Integer::sum);
  }

  public Resolution resolve() {
    Tombstones tombstones = new Tombstones(encoder.binding());
    ChangeMerger replay = new ChangeMerger(encoder, stored, tombstones, rejectedTombstones);
    included().forEach(replay::apply);
    tombstones.settleVersions(sortingKeyHashes);
    return replay.result(expiry::among);
  }

  private List<Edit> included() {
    return edits.stream().filter(edit -> encoder.range().includes(edit.change())).toList();
  }
}
