package io.cdcwriter.internal.writer;

import io.cdcwriter.CdcException;
import io.cdcwriter.Finding;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.resolve.KeyDigest;
import io.cdcwriter.internal.resolve.KeyLayout;
import io.cdcwriter.internal.resolve.PatchMemory;
import io.cdcwriter.internal.resolve.PatchOrder;
import io.cdcwriter.internal.resolve.RecentPatches;
import io.cdcwriter.internal.resolve.SetAsideChange;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.state.SetAsideTable;
import io.cdcwriter.internal.transport.ServerFault;
import java.lang.ref.SoftReference;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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
  private boolean toldOfTable;
  private String owner = "";

  /** The changes that the table could not take, oldest first. */
  private final Set<SetAsideChange> unrecorded = new LinkedHashSet<>();

  private final Set<KeyLayout> unrecordedLayouts = new HashSet<>();

  /** The highest version of those that had to be dropped. Any key may lack that change. */
  private @Nullable BigDecimal forgotten;

  private String forgottenParts = "";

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
      public Set<KeyLayout> keyLayouts() {
        Set<KeyLayout> layouts = new HashSet<>(unrecordedLayouts);
        denial(() -> layouts.addAll(table.keyLayouts(schema)))
            .ifPresent(refusal -> doWithoutTable(schema, refusal));
        return layouts;
      }

      @Override
      public void readSetAside(
          Set<KeyDigest> keys, List<Integer> unknown, Consumer<SetAsideChange> changes) {
        Deque<SetAsideChange> own = new ArrayDeque<>();
        unrecorded.stream()
            .filter(change -> keys.contains(change.key().without(unknown)))
            .forEach(own::push);
        own.forEach(changes);
        denial(() -> table.read(schema, keys, unknown, changes))
            .ifPresent(refusal -> doWithoutTable(schema, refusal));
        if (forgotten != null) {
          for (KeyDigest key : keys) {
            changes.accept(
                new SetAsideChange(key, forgotten, SetAsideChange.ALL, true, forgottenParts));
          }
        }
      }

      @Override
      public boolean wasEmptiedOf(String parts) {
        return table.wasEmptiedOf(schema, parts);
      }

      @Override
      public void lacksGrant(String loss, String fix) {
        events.found(missingGrant(schema, loss, fix));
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
    denial(() -> table.claim(schema));
    if (!unrecorded.isEmpty()) {
      boolean continues = table.continues(schema);
      forgottenParts = table.parts(schema);
      List<SetAsideChange> kept = continues ? List.copyOf(unrecorded) : List.of();
      forgotten = continues ? forgotten : null;
      unrecordedLayouts.removeIf(layout -> !continues);
      unrecorded.clear();
      kept.forEach(change -> unrecorded.add(change.withParts(forgottenParts)));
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
    Set<Integer> changes = encoder.range().bad().keySet();
    String parts = changes.isEmpty() ? "" : table.parts(schema);
    Set<SetAsideChange> bad = new LinkedHashSet<>();
    for (int change : changes) {
      SetAsideChange.of(binding, change).forEach(entry -> bad.add(entry.withParts(parts)));
    }
    if (!bad.isEmpty() && !record(binding, bad)) {
      unrecordedLayouts.add(KeyLayout.of(binding));
      bad.forEach(this::remember);
    }
    if (recentPatches().add(encoder, order)) {
      events.found(lateRow(schema));
    }
  }

  /** Returns whether this writer will find them in the table. */
  private boolean record(Binding binding, Set<SetAsideChange> changes) {
    Schema schema = binding.schema();
    try {
      if (!table.exists()) {
        if (!mayCreate) {
          return false;
        }
        table.create();
      }
      table.add(schema, KeyLayout.of(binding), changes);
      table.keyLayouts(schema);
      return true;
    } catch (Stop | ServerFault refusal) {
      SetAsideTable.requireLasting(refusal);
      mayCreate = false;
      doWithoutTable(schema, refusal);
      return false;
    }
  }

  private void doWithoutTable(Schema schema, CdcException refusal) {
    if (!toldOfTable) {
      toldOfTable = true;
      events.found(
          missingGrant(
              schema,
              "A patch may build on a row that lacks a dead letter of an earlier or another writer: "
                  + refusal.getMessage(),
              "GRANT CREATE TABLE, INSERT, SELECT ON %s TO <user>;".formatted(table.name().sql())));
    }
  }

  private static Optional<CdcException> denial(Runnable request) {
    try {
      request.run();
      return Optional.empty();
    } catch (Stop | ServerFault failure) {
      if (Stop.faultOf(failure).filter(ServerFault::isDenied).isEmpty()) {
        throw failure;
      }
      return Optional.of(failure);
    }
  }

  private static Finding missingGrant(Schema schema, String loss, String fix) {
    return new Finding(
        schema.name().toString(), Finding.Code.MISSING_GRANT, Finding.Severity.WARNING, loss, fix);
  }

  private void remember(SetAsideChange change) {
    unrecorded.add(change);
    if (unrecorded.size() > limit) {
      SetAsideChange oldest = unrecorded.iterator().next();
      unrecorded.remove(oldest);
      forgotten = forgotten == null ? oldest.version() : forgotten.max(oldest.version());
      forgottenParts = oldest.parts();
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
