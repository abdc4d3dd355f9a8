package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.Finding;
import io.cdcwriter.UnsafeTableException;
import io.cdcwriter.Version;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.insert.InsertPolicy;
import io.cdcwriter.internal.insert.Inserter;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Fence;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.state.Truncation;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.writer.BatchQueue.Task;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Keeps one table's schema and truncates current, and says what has changed. Nobody tells us about
 * other people's DDL. One command uses it at a time, but any may ask for the {@link #table()}.
 */
final class SchemaCheck {
  /** How long a table may be missing, as between two renames, before it counts as dropped. */
  private static final Duration MAY_BE_MISSING = Duration.ofSeconds(10);

  /** A schema that the guard has passed, and the means to write under it. */
  record Table(Schema schema, InsertPolicy policy, DryRun dryRun, Inserter inserter) {}

  private final Services services;
  private final TableConfig config;
  private final TableEvents events;
  private final Truncation truncation;
  private volatile Table table;
  private Schema loaded;
  private long loadedAt;

  /**
   * Inspects the table.
   *
   * @throws UnsafeTableException it has errors that the caller has not accepted
   */
  SchemaCheck(
      Services services,
      Schema schema,
      TableConfig config,
      TableEvents events,
      Truncation truncation) {
    this.services = services;
    this.config = config;
    this.events = events;
    this.truncation = truncation;
    loaded = schema;
    table = inspect();
    loadedAt = services.clock().nanos();
    try {
      truncation.open(schema);
    } catch (CdcException e) {
      // The first check reads it again, where a fault is retried or stops the table.
      truncation.expire();
    }
  }

  Table table() {
    return table;
  }

  private Table inspect() {
    List<Finding> findings = services.inspector().requireSafe(loaded, config);
    findings.forEach(events::found);
    services.fence().watch(loaded.name(), locations());
    InsertPolicy policy = InsertPolicy.of(loaded);
    DryRun dryRun = new DryRun(services.server(), loaded);
    if (policy.hasViews()
        && findings.stream().noneMatch(f -> f.code() == Finding.Code.NO_DRY_RUN)) {
      dryRun.knowNoObstacle();
    }
    return new Table(loaded, policy, dryRun, new Inserter(services, events, loaded, policy));
  }

  private Set<TableLocation> locations() {
    Set<TableLocation> locations = new HashSet<>(loaded.fingerprints().keySet());
    locations.addAll(truncation.locations(loaded));
    return locations;
  }

  void check(Task task, Consumer<Event> report) {
    Command command = task.command();
    if (command == Command.CHECK_TRUNCATES || command == Command.CHECK_SKIPPED) {
      truncation.expire();
    }
    long since = task.notBefore() - loadedAt > 0 ? task.notBefore() : loadedAt;
    Fence.Result result = services.fence().look(locations(), since);
    if (command == Command.CHECK_COLUMNS || !matches(result)) {
      reload(task.acknowledged(), report);
    }
    if (table.schema.version() != loaded.version()) {
      table = inspect();
    }
    Version truncateVersion = truncation.truncateVersion();
    truncation.refresh(loaded, result.fingerprints(), task.unsettled());
    if (!Objects.equals(truncateVersion, truncation.truncateVersion())) {
      report.accept(Event.Changed.HARMLESS);
    }
    if (command == Command.CHECK_SKIPPED && truncation.truncateVersion() != null) {
      truncation.deleteOnce(loaded);
      events.warn(
          "{}: skipping changes that are older than its truncate at version {}",
          String.valueOf(truncation.truncateVersion()));
    }
    report.accept(new Event.Confirmed(result.since()));
  }

  /** Confirms the schema if it is current. If that cannot be seen, a later check will tell. */
  void confirmIfCurrent(Consumer<Event> report) {
    try {
      Fence.Result result = services.fence().look(locations(), services.clock().nanos());
      if (table.schema.version() == loaded.version()
          && matches(result)
          && truncation.isCurrent(loaded, result.fingerprints())) {
        report.accept(new Event.Confirmed(result.since()));
      }
    } catch (CdcException e) {
      events.warn(
          "{}: its last inserts could not be confirmed: {}", String.valueOf(e.getMessage()));
    }
  }

  private boolean matches(Fence.Result result) {
    return result.fingerprints().entrySet().containsAll(loaded.fingerprints().entrySet());
  }

  Schema reload(List<Batch> acknowledged, Consumer<Event> report) {
    long now = services.clock().nanos();
    Schema old = loaded;
    Schema fresh = load();
    Map<Impact.Usage, String> casts =
        fresh.version() == old.version() ? Map.of() : changedByCasts(acknowledged, fresh);
    loaded = fresh;
    loadedAt = now;
    if (fresh.version() != old.version()) {
      report.accept(
          new Event.Changed(
              usage -> Impact.of(old, fresh, usage).or(() -> Optional.ofNullable(casts.get(usage))),
              !old.identity().equals(fresh.identity()),
              old.columns().keySet().equals(fresh.columns().keySet()),
              old.duplicatesMatter() || fresh.duplicatesMatter()));
    }
    return fresh;
  }

  /** A view or a computed column may have come between a batch's dry run and its insert. */
  private Map<Impact.Usage, String> changedByCasts(List<Batch> acknowledged, Schema fresh) {
    DryRun dryRun = new DryRun(services.server(), fresh);
    for (Batch batch : acknowledged) {
      Impact.Usage usage = Objects.requireNonNull(batch.history().delivery()).usage();
      Optional<String> change = usage.changedByCast().apply(dryRun);
      if (change.isPresent()) {
        return Map.of(usage, "DDL that can change a value (" + change.get() + ") ran");
      }
    }
    return Map.of();
  }

  private Schema load() {
    try {
      return services.schemas().reload(loaded.name());
    } catch (Catalog.Missing missing) {
      // Another replica may have it, and this one may be behind with their DDL.
      boolean mayReturn = loaded.hasReplicas() || services.catalog().isDetached(loaded.name());
      services.server().failOver();
      throw ServerFault.notYet(missing.getMessage() + ", or is detached")
          .passingFor(mayReturn ? ServerFault.DDL_DELAY : MAY_BE_MISSING);
    }
  }
}
