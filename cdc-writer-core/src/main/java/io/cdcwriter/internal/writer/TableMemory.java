package io.cdcwriter.internal.writer;

import io.cdcwriter.Finding;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.resolve.PatchMemory;
import io.cdcwriter.internal.resolve.PatchOrder;
import io.cdcwriter.internal.resolve.RecentPatches;
import io.cdcwriter.internal.resolve.SetAsideChange;
import io.cdcwriter.internal.schema.Catalog;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.state.SetAsideTable;
import io.cdcwriter.internal.transport.ServerFault;
import java.lang.ref.SoftReference;
import java.math.BigDecimal;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what one table's later patches have to know: which changes were set aside, and which
 * patches were stored. One command uses it at a time.
 */
final class TableMemory {
  /** Each of the two lists has one entry for this much of the budget, and so takes about 2%. */
  private static final int BUDGET_PER_ENTRY = 16 * 1024;

  private static final int MIN_ENTRIES = 1024;

  private final TableEvents events;
  private final SetAsideTable table;
  private final int limit;
  private boolean mayCreate = true;
  private String owner = "";

  /** The changes that the table could not take, oldest first. */
  private final Set<SetAsideChange> unrecorded = new LinkedHashSet<>();

  /** The highest version of those that had to be dropped. Any key may lack that change. */
  private @Nullable BigDecimal forgotten;

  /** Soft, since many idle tables could otherwise hold much more than the budget between them. */
  private SoftReference<@Nullable RecentPatches> patches = new SoftReference<>(null);

  TableMemory(TableName name, Services services, TableEvents events) {
    this.events = events;
    // Not counted as the table's DDL, of which a bad row causes none.
    table = new SetAsideTable(name.database(), services.ddl(sql -> {}));
    limit =
        (int)
            Math.min(1 << 16, Math.max(MIN_ENTRIES, services.budget().limit() / BUDGET_PER_ENTRY));
  }

  PatchMemory of(Schema schema) {
    RecentPatches recent = recentPatches();
    return new PatchMemory() {
      @Override
      public void readSetAside(Set<UUID> keys, Consumer<SetAsideChange> changes) {
        table.read(schema, keys, changes);
        unrecorded.stream().filter(change -> keys.contains(change.key())).forEach(changes);
        BigDecimal version = forgotten;
        if (version != null) {
          keys.forEach(
              key -> changes.accept(new SetAsideChange(key, version, SetAsideChange.ALL, true)));
        }
      }

      @Override
      public RecentPatches recentPatches() {
        return recent;
      }
    };
  }

  /**
   * Comes before a range is encoded. A table that has taken the name starts clean if it is empty.
   */
  void follow(Schema schema) {
    String now = schema.stateId();
    if (!schema.isKeyed() || now.equals(owner)) {
      return;
    }
    // A user who may not see the entries is told once a patch needs them.
    Catalog.isDenied(() -> table.claim(schema));
    if (!unrecorded.isEmpty() && !table.continues(schema)) {
      unrecorded.clear();
      forgotten = null;
    }
    patches.clear();
    owner = now;
  }

  private RecentPatches recentPatches() {
    RecentPatches recent = patches.get();
    if (recent == null) {
      recent = new RecentPatches(limit);
      patches = new SoftReference<>(recent);
    }
    return recent;
  }

  /** Returns what makes one attempt to take in a range whose good rows are stored. */
  Runnable afterStoring(RowEncoder encoder, @Nullable PatchOrder order) {
    return () -> add(encoder, order);
  }

  private void add(RowEncoder encoder, @Nullable PatchOrder order) {
    Binding binding = encoder.binding();
    Schema schema = binding.schema();
    if (!schema.isKeyed() || binding.version() == null) {
      return;
    }
    Set<SetAsideChange> bad = new LinkedHashSet<>();
    encoder
        .range()
        .bad()
        .keySet()
        .forEach(change -> bad.addAll(SetAsideChange.of(binding, change)));
    if (!bad.isEmpty() && !record(schema, bad)) {
      bad.forEach(this::remember);
    }
    if (recentPatches().add(encoder, order)) {
      events.found(lateRow(schema));
    }
  }

  private boolean record(Schema schema, Set<SetAsideChange> changes) {
    try {
      if (!table.exists()) {
        if (!mayCreate) {
          return false;
        }
        table.create();
      }
      table.add(schema, changes);
      return true;
    } catch (Stop | ServerFault refusal) {
      Throwable cause = refusal instanceof Stop ? refusal.getCause() : refusal;
      if (cause instanceof ServerFault fault && (fault.mayPass() || fault.isBadLogin())) {
        throw refusal;
      }
      mayCreate = false;
      events.warn(
          "{}: after a restart, a patch may build on a row that lacks a dead letter's values: {}",
          String.valueOf(refusal.getMessage()));
      return false;
    }
  }

  private void remember(SetAsideChange change) {
    unrecorded.add(change);
    if (unrecorded.size() > limit) {
      SetAsideChange oldest = unrecorded.iterator().next();
      unrecorded.remove(oldest);
      forgotten = forgotten == null ? oldest.version() : forgotten.max(oldest.version());
    }
  }

  private static Finding lateRow(Schema schema) {
    return new Finding(
        schema.name().toString(),
        Finding.Code.LATE_ROW,
        Finding.Severity.WARNING,
        "A whole row came after a later patch of its key. The patched row wins, and lacks its values.",
        "-- Write each key's changes in order. Verify the table, and repair the rows that differ.");
  }
}
