package io.cdcwriter.internal.deliver;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.encode.Image;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.rehearse.Bisection;
import io.cdcwriter.internal.rehearse.Bisection.Rejection;
import io.cdcwriter.internal.rehearse.DryRun;
import io.cdcwriter.internal.resolve.ReadBack;
import io.cdcwriter.internal.resolve.Resolver;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.stage.Slice;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a screened slice again and again, until a pass finds no more bad rows. Stores nothing.
 */
final class Preparer {
  private final Services services;
  private final Retry retry;
  private final Job job;
  private final RowEncoder encoder;
  private final Binding binding;
  private final Slice slice;
  private final BadRows badRows;
  private final Rehearsal rehearsal;
  private @Nullable Resolver resolver;
  private Map<Integer, String> unfounded = Map.of();

  Preparer(
      Services services,
      Retry retry,
      Job job,
      RowEncoder encoder,
      BadRows badRows,
      Rehearsal rehearsal) {
    this.services = services;
    this.retry = retry;
    this.job = job;
    this.encoder = encoder;
    this.badRows = badRows;
    this.rehearsal = rehearsal;
    binding = encoder.binding();
    slice = encoder.slice();
  }

  /**
   * Returns nothing if the bad rows that were found rule out sending the rest.
   *
   * @param draft stands in for the first pass
   */
  Optional<Batch> run(@Nullable Batch draft) {
    if (ReadBack.mayApply(binding, slice)) {
      resolver =
          new Resolver(
              encoder, new ReadBack(services.server(), retry), job.builtOn, this::sortingKeyHashes);
    }
    for (Batch encoded = draft; badRows.tolerates(slice); encoded = null) {
      Batch batch = encoded != null ? encoded : new Batch(services.budget());
      boolean ready = false;
      try {
        int bad = slice.bad().size();
        if (encoded == null) {
          encode(batch);
        }
        if (slice.bad().size() == bad && passesDryRun(batch)) {
          // Only now: a patch may lack its row just because a bad change had removed it.
          unfounded.forEach(slice::refuse);
          ready = badRows.tolerates(slice);
        }
      } finally {
        if (!ready) {
          batch.close();
        }
      }
      if (ready) {
        return Optional.of(batch);
      }
    }
    return Optional.empty();
  }

  private void encode(Batch batch) {
    if (resolver == null) {
      batch.addWinners(encoder, services.pool(), this::evaluate);
    } else {
      batch.add(encoder, resolve(resolver, batch), this::evaluate);
    }
  }

  private Rows resolve(Resolver resolver, Batch batch) {
    Resolver.Resolution resolution = resolver.resolve();
    unfounded = resolution.unfounded();
    batch.superseded = resolution.superseded();
    // Counted on the changes, since several rows may repeat one value.
    batch.changedValues = encoder.check(Rows.of(slice));
    batch.builtOn = ReadBack.carriesValues(slice.chunk()) ? resolver.stored() : null;
    return resolution.rows();
  }

  private List<@Nullable Object> evaluate(List<Column> literals) {
    String values =
        literals.stream()
            .map(
                column ->
                    "CAST(%s, %s)".formatted(column.expression(), Sql.text(column.type().text())))
            .collect(Collectors.joining(", "));
    Statement query = Statement.of("defaults", "SELECT " + values).with(DryRun.SETTINGS);
    return retry.call(() -> services.server().select(query)).get(0).values();
  }

  private List<Long> sortingKeyHashes(Rows rows) {
    NativeBlock block = encoder.encode(rows);
    try {
      return rehearsal
          .dryRun()
          .hashes(block, String.join(", ", binding.schema().storage().sortingKey()));
    } finally {
      block.release();
    }
  }

  private boolean passesDryRun(Batch batch) {
    Limits limits = rehearsal.limits();
    // Rows that land before a bad one would be doubled, or be half of a move.
    boolean mustNotLandHalfway = limits.duplicatesMatter() || resolver != null;
    boolean mayLandHalfway = batch.pieces().size() > 1 || limits.failsLate();
    if (!(limits.rehearse() || job.suspect || (mayLandHalfway && mustNotLandHalfway))
        || !rehearsal.isPossible()) {
      return true;
    }
    List<Rejection> rejections = new ArrayList<>();
    int searchedThrough = Integer.MAX_VALUE;
    for (Batch.Piece piece : batch.pieces()) {
      DryRun.Outcome outcome = rehearsal.dryRun().run(piece.block());
      batch.partitions = Math.max(batch.partitions, outcome.partitions());
      if (outcome.rejection() != null) {
        List<Rejection> found = search(piece.rows(), outcome.rejection());
        rejections.addAll(found);
        if (found.size() == badRows.searchLimit()) {
          searchedThrough = Math.min(searchedThrough, found.get(found.size() - 1).change());
        }
      }
    }
    blame(rejections, searchedThrough);
    return rejections.isEmpty();
  }

  private List<Rejection> search(Rows rows, ServerFault failure) {
    Optional<ServerFault> tableFault = rehearsal.dryRun().obstacle();
    if (tableFault.isPresent()) {
      throw new Stop("it fails even on no rows: " + tableFault.get().getMessage(), failure);
    }
    List<Rejection> found =
        Bisection.search(rehearsal.dryRun(), encoder, rows, badRows.searchLimit());
    if (found.isEmpty()) {
      // No row fails alone, so smaller batches will pass.
      throw new RowEncoder.TooLarge();
    }
    return found;
  }

  /** A row that took its values from a rejected one may be sound without it, so it waits a pass. */
  private void blame(List<Rejection> rejections, int searchedThrough) {
    Set<Object> tainted = new HashSet<>();
    rejections.sort(Comparator.comparingInt(Rejection::change));
    for (Rejection rejection : rejections) {
      Image image = rejection.image();
      if (rejection.change() > searchedThrough || !tainted.add(rejection.lineage())) {
        continue;
      }
      if (resolver != null && image != null && image.kind() == Image.Kind.OPTIONAL_TOMBSTONE) {
        resolver.retreat(rejection.change());
      } else {
        slice.refuse(rejection.change(), rejection.reason());
      }
    }
  }
}
