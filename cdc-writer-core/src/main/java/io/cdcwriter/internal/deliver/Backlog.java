package io.cdcwriter.internal.deliver;

import io.cdcwriter.Finding;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.rehearse.DryRun;
import io.cdcwriter.internal.resolve.StoredRows;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Fence;
import io.cdcwriter.internal.schema.Place;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.stage.Slice;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One table's unsettled jobs, and the schema that they are written under. Every job in {@code sent}
 * is sound if that schema is still current, and settles when a fence has shown that it is.
 */
final class Backlog {
  private static final int MAX_DELIVERIES = 6;

  final Deque<Job> todo = new ArrayDeque<>();
  final Deque<Job> sent = new ArrayDeque<>();

  private final Services services;
  private final TableConfig config;
  private final Retry retry;
  private final Journal journal;
  private final Truncation truncation;
  private final Runnable onSettled;
  private Schema schema;
  private Rehearsal rehearsal;
  private long loadedAt;
  private long confirmedAt;

  /**
   * Inspects the table.
   *
   * @throws UnsafeTableException it has errors that the caller has not accepted
   */
  Backlog(
      Services services,
      Schema schema,
      TableConfig config,
      Retry retry,
      Journal journal,
      Truncation truncation,
      Runnable onSettled) {
    this.services = services;
    this.config = config;
    this.retry = retry;
    this.journal = journal;
    this.truncation = truncation;
    this.onSettled = onSettled;
    this.schema = schema;
    rehearsal = inspect(retry.brief());
    loadedAt = System.nanoTime();
    // The floor of a truncate is not known until the first fence.
    confirmedAt = loadedAt - Courier.FENCE_INTERVAL - 1;
  }

  Schema schema() {
    return schema;
  }

  Rehearsal rehearsal() {
    return rehearsal;
  }

  /** Returns a time after which the schema was seen to be current. */
  long confirmedAt() {
    return confirmedAt;
  }

  private Rehearsal inspect(Retry patience) {
    List<Finding> findings = services.inspector(patience).findings(schema, config);
    List<Finding> errors =
        findings.stream()
            .filter(
                finding ->
                    finding.severity() == Finding.Severity.ERROR && !config.accepts(finding.code()))
            .toList();
    if (!errors.isEmpty()) {
      throw new UnsafeTableException(schema.name().toString(), errors);
    }
    findings.forEach(journal::found);
    services.fence().watch(schema.name(), places());
    boolean blocked =
        findings.stream().anyMatch(finding -> finding.code() == Finding.Code.NO_DRY_RUN);
    return new Rehearsal(
        Limits.of(schema),
        new DryRun(services.server(), retry, schema),
        new ViewSession(services.server(), schema),
        schema.views().isEmpty() ? null : !blocked);
  }

  private Set<Place> places() {
    Set<Place> places = new HashSet<>(schema.fingerprints().keySet());
    places.addAll(truncation.places(schema));
    return places;
  }

  /** Uses a fence from no earlier than the given time, and settles the jobs that it covers. */
  void confirm(long notBefore) {
    long since = notBefore - loadedAt > 0 ? notBefore : loadedAt;
    Fence.Sighting sighting = retry.call(() -> services.fence().look(places(), since));
    if (!matches(sighting)) {
      reload();
    }
    truncation.refresh(schema, sighting.fingerprints(), !sent.isEmpty());
    settle(sighting);
  }

  /** Settles what it can with one request, for a table that is about to stop. */
  void salvage() {
    if (!sent.isEmpty()) {
      Fence.Sighting sighting = services.fence().look(places(), System.nanoTime());
      if (matches(sighting) && truncation.isCurrent(schema, sighting.fingerprints())) {
        settle(sighting);
      }
    }
  }

  private boolean matches(Fence.Sighting sighting) {
    return sighting.fingerprints().entrySet().containsAll(schema.fingerprints().entrySet());
  }

  private void settle(Fence.Sighting sighting) {
    confirmedAt = sighting.since();
    while (!sent.isEmpty() && sighting.since() - sent.getFirst().sentAt >= 0) {
      Job job = sent.removeFirst();
      forgetStoredRows(job);
      if (job.to == job.chunk.size()) {
        onSettled.run();
      }
    }
  }

  void markSent(Job job, Impact.Usage usage) {
    todo.removeFirst();
    job.usage = usage;
    job.sentAt = System.nanoTime();
    job.deliveries++;
    sent.addLast(job);
  }

  void keepStoredRows(Job job, StoredRows rows) {
    forgetStoredRows(job);
    job.builtOn = rows;
    services.budget().add(rows.bytes());
  }

  private void forgetStoredRows(Job job) {
    if (job.builtOn != null) {
      services.budget().release(job.builtOn.bytes());
      job.builtOn = null;
    }
  }

  /** Replaces the next job with two, which meet at the given change. */
  void split(int at) {
    Job job = todo.getFirst();
    if (job.builtOn != null) {
      throw Stop.inDoubt(
          job.toString(),
          "DDL ran while they were written, and they cannot be written again as one batch",
          null);
    }
    todo.removeFirst();
    todo.addFirst(job.part(at, job.to));
    todo.addFirst(job.part(job.from, at));
  }

  /** Reads the schema again. The jobs that a change may have damaged are to be done again. */
  Schema reload() {
    long now = System.nanoTime();
    Schema old = schema;
    schema = retry.call(() -> read(old));
    loadedAt = now;
    if (schema.version() != old.version()) {
      recall(old);
      rehearsal = inspect(retry);
    }
    return schema;
  }

  /** One replica may lack a table that the others have, until it has caught up with their DDL. */
  private Schema read(Schema old) {
    try {
      return services.schemas().reload(old.name());
    } catch (Catalog.Missing missing) {
      if (!old.hasReplicas()) {
        throw missing;
      }
      services.server().failOver();
      throw ServerFault.notYet(String.valueOf(missing.getMessage()));
    }
  }

  private void recall(Schema old) {
    for (Job first : List.copyOf(sent)) {
      Optional<String> damage = Impact.of(old, schema, first.usage);
      if (damage.isPresent()) {
        recallFrom(first, old, damage.get());
        return;
      }
    }
  }

  /** Later jobs go again too, because of equal versions the last one written wins. */
  private void recallFrom(Job first, Schema old, String damage) {
    Job last = sent.getLast();
    long changes = 0;
    for (Job job = null; job != first; ) {
      job = sent.removeLast();
      job.startOver();
      changes += job.to - job.from;
      // The new table's rows count, unless a later insert of ours may have covered them up.
      boolean straddles =
          (job.severalInserts || job != last)
              && old.columns().keySet().equals(schema.columns().keySet());
      if (!old.identity().equals(schema.identity()) && !straddles) {
        forgetStoredRows(job);
      }
      todo.addFirst(job);
    }
    String rows =
        Slice.describe(changes, first.chunk.version(first.from), last.chunk.version(last.to - 1));
    if (old.duplicatesMatter() || schema.duplicatesMatter()) {
      throw Stop.inDoubt(
          rows,
          damage + " while they were written, and writing them again could double them",
          null);
    }
    if (first.deliveries >= MAX_DELIVERIES) {
      throw Stop.inDoubt(
          rows, "the table changed each time that they were written; this time " + damage, null);
    }
    journal.warn("{}: writing changes again, because {}", damage);
  }

  void clear() {
    sent.forEach(this::forgetStoredRows);
    todo.forEach(this::forgetStoredRows);
    sent.clear();
    todo.clear();
  }
}
