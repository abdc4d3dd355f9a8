package io.cdcwriter.internal.deliver;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.bind.Plan;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.resolve.ReadBack;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.stage.Slice;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the next job while the server works on this one. It takes only jobs that need nothing
 * from the server and have no bad row, so a draft is exactly what the job would encode in its turn.
 */
final class Lookahead {
  private record Draft(Job job, Schema schema, Batch batch) {}

  private final Services services;
  private final TableConfig config;
  private final Executor threads;
  private @Nullable Draft draft;

  Lookahead(Services services, TableConfig config, Executor threads) {
    this.services = services;
    this.config = config;
    this.threads = threads;
  }

  /** Returns, or throws what the sending throws, only when both are over. */
  void draftDuring(Runnable sending, Job next, Schema schema) {
    CompletableFuture<Optional<Batch>> encoding =
        CompletableFuture.supplyAsync(() -> encode(next, schema), threads);
    try {
      sending.run();
    } finally {
      draft = encoding.join().map(batch -> new Draft(next, schema, batch)).orElse(null);
    }
  }

  /** Hands over the draft, if it is of this job, under this schema, and every change still goes. */
  @Nullable Batch take(Job job, RowEncoder encoder) {
    Draft taken = draft;
    if (taken != null
        && taken.job == job
        && taken.schema.version() == encoder.binding().schema().version()
        && encoder.slice().remaining() == encoder.slice().size()) {
      draft = null;
      return taken.batch;
    }
    discard();
    return null;
  }

  void discard() {
    if (draft != null) {
      draft.batch.close();
      draft = null;
    }
  }

  private Optional<Batch> encode(Job job, Schema schema) {
    Batch batch = new Batch(services.budget());
    try {
      if (fill(batch, job.newSlice(), schema)) {
        return Optional.of(batch);
      }
    } catch (RuntimeException ignored) {
      // The job meets the same obstacle in its turn, where it can be dealt with.
    }
    batch.close();
    return Optional.empty();
  }

  private boolean fill(Batch batch, Slice slice, Schema schema) {
    Plan plan = Plan.of(schema, config, slice);
    if (!plan.isReady() || slice.chunk().operations().contains(Operation.TRUNCATE)) {
      return false;
    }
    RowEncoder encoder = services.screen(plan, slice);
    if (ReadBack.mayApply(encoder.binding(), slice)) {
      return false;
    }
    batch.addWinners(
        encoder,
        services.pool(),
        literals -> {
          throw new IllegalStateException("Only the server can evaluate a default");
        });
    return slice.remaining() == slice.size();
  }
}
