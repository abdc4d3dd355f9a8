package io.cdcwriter.internal.state;

import io.cdcwriter.Version;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.state.TruncateEntry.Kind;
import io.cdcwriter.internal.transport.Server;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The versions at which tables were truncated, as the state table holds them. Each call is one
 * attempt.
 *
 * <p>An entry belongs to a table's identity, so it follows the table under any name. It holds only
 * while its marks show that the table has been neither emptied nor created anew. Marks can come to
 * match again, so the first writer that finds them gone stores the entry's end.
 *
 * <p>It follows a table into another database only if the user may read the old one's state table.
 * It passes to a {@link Successor} that has its tombstones, or that a writer opens while the old
 * table is still there.
 */
public record TruncateLog(StateTable state, Server server) {

  /**
   * What the entries say of a table.
   *
   * @param isMarked whether its own database has an entry with parts for that version
   * @param over the entries that do not hold, and whose end is not stored yet
   */
  record Verdict(@Nullable Version version, boolean isMarked, List<TruncateEntry> over) {}

  public static TruncateLog of(TableName table, Ddl ddl) {
    return new TruncateLog(new StateTable(table.database(), ddl), ddl.server());
  }

  /** Returns the version of the table's latest truncate, by any process. Stores nothing. */
  public Optional<Version> latest(Schema schema) {
    return TruncateStatement.isPossible(schema)
        ? Optional.ofNullable(judge(schema).version)
        : Optional.empty();
  }

  List<TruncateEntry> entries(Schema schema) {
    return state.where(TruncateEntry.conditionFor(schema)).stream()
        .map(TruncateEntry::parse)
        .toList();
  }

  /** Returns what the table has left behind in other databases. */
  List<TruncateEntry> entriesElsewhere(Schema schema, AllStateTables all) {
    return all
        .outside(schema.name().database(), "key, value", TruncateEntry.conditionFor(schema))
        .stream()
        .map(TruncateEntry::parse)
        .filter(entry -> entry.isFor(schema))
        .toList();
  }

  private Verdict judge(Schema schema) {
    return judge(schema, entries(schema), entriesElsewhere(schema, AllStateTables.list(server)));
  }

  Verdict judge(Schema schema, List<TruncateEntry> here, List<TruncateEntry> elsewhere) {
    List<TruncateEntry> own = new ArrayList<>();
    List<TruncateEntry> earlier = new ArrayList<>();
    for (TruncateEntry entry :
        open(schema, Stream.concat(here.stream(), elsewhere.stream()).toList())) {
      if (entry.isFor(schema) && entry.isWrittenLike(schema)) {
        own.add(entry);
      } else if (entry.hasNameOf(schema)) {
        earlier.add(entry);
      }
    }
    List<TruncateEntry> over = new ArrayList<>(earlier);
    List<TruncateEntry> dropped = ofDroppedTable(schema, own);
    over.addAll(dropped);
    own.removeAll(new HashSet<>(dropped));
    List<TruncateEntry> newest = newest(own);
    List<TruncateEntry> marked = newest.stream().filter(entry -> !entry.parts().isEmpty()).toList();
    if (!newest.isEmpty()
        && (marked.isEmpty()
            || marked.stream().anyMatch(entry -> entry.parts().areIn(server, schema)))) {
      return new Verdict(newest.get(0).version(), !Collections.disjoint(marked, here), over);
    }
    Successor successor = new Successor(server, schema);
    if (!newest.isEmpty() && successor.hasTombstonesOf(newest.get(0))) {
      // Its parts were numbered anew, as when they are detached and attached.
      return new Verdict(newest.get(0).version(), false, over);
    }
    over.addAll(own);
    Optional<TruncateEntry> inherited =
        newest(earlier).stream().findFirst().filter(successor::isCopyOf);
    return new Verdict(inherited.map(TruncateEntry::version).orElse(null), false, over);
  }

  /** Returns those of an earlier table on the same Keeper path, and the plain ones before them. */
  private List<TruncateEntry> ofDroppedTable(Schema schema, List<TruncateEntry> own) {
    KeeperMarks keeper = own.isEmpty() ? KeeperMarks.NONE : KeeperMarks.read(server, schema);
    List<TruncateEntry> dropped = new ArrayList<>(own);
    dropped.removeIf(entry -> !entry.keeper().differ(keeper));
    for (TruncateEntry last : newest(dropped).stream().limit(1).toList()) {
      own.stream()
          .filter(entry -> entry.kind() == Kind.PLAIN)
          .filter(entry -> entry.version().compareTo(last.version()) <= 0)
          .forEach(dropped::add);
    }
    return dropped;
  }

  /** Leaves out those that have ended, and plain ones that only repeat a marked one. */
  private static List<TruncateEntry> open(Schema schema, List<TruncateEntry> all) {
    Set<String> ended = new HashSet<>();
    Set<String> endedForThis = new HashSet<>();
    Set<TruncateEntry> repeats = new HashSet<>();
    for (TruncateEntry entry : all) {
      if (entry.kind() == Kind.END) {
        ended.add(entry.value());
        if (entry.isFor(schema)) {
          endedForThis.add(entry.value());
        }
      } else if (entry.kind() == Kind.MARKED) {
        repeats.add(new TruncateEntry(Kind.PLAIN, entry.table(), entry.version().toString()));
      }
    }
    // A table that took this one's name ends the entry only for itself and those after it.
    return all.stream()
        .filter(entry -> entry.kind() != Kind.END && !repeats.contains(entry))
        .filter(entry -> !(entry.isFor(schema) ? endedForThis : ended).contains(entry.value()))
        .toList();
  }

  private static List<TruncateEntry> newest(List<TruncateEntry> entries) {
    Optional<Version> top = entries.stream().map(TruncateEntry::version).max(Version::compareTo);
    return entries.stream().filter(entry -> top.equals(Optional.of(entry.version()))).toList();
  }

  /** Stores a version, and the end of these entries with it. */
  void add(Schema schema, Version version, PartMarks parts, List<TruncateEntry> over) {
    List<TruncateEntry> entries = new ArrayList<>(ends(schema, over));
    entries.add(TruncateEntry.of(Kind.PLAIN, schema, version.toString()));
    entries.add(TruncateEntry.marked(schema, version, KeeperMarks.read(server, schema), parts));
    store(entries);
  }

  void end(Schema schema, List<TruncateEntry> over) {
    store(ends(schema, over));
  }

  private static List<TruncateEntry> ends(Schema schema, List<TruncateEntry> over) {
    return over.stream().map(entry -> TruncateEntry.of(Kind.END, schema, entry.value())).toList();
  }

  private void store(List<TruncateEntry> entries) {
    if (!entries.isEmpty()) {
      state.add(entries.stream().map(TruncateEntry::row).toList());
    }
  }

  /** Hands a table's truncates to its copy, also those made through a Distributed table. */
  public void carry(Schema table, Schema copy) {
    if (!TruncateStatement.isPossible(table) || !TruncateStatement.isPossible(copy)) {
      return;
    }
    Verdict verdict = judge(table);
    end(table, verdict.over);
    if (verdict.version != null) {
      add(copy, verdict.version, PartMarks.read(server, copy, verdict.version), List.of());
    }
    store(
        open(table, entries(table)).stream()
            .filter(entry -> entry.isFor(table) && !entry.hasNameOf(table))
            .filter(entry -> entry.kind() == Kind.PLAIN || !entry.isWrittenLike(table))
            .map(entry -> entry.forCopy(table, copy))
            .toList());
  }
}
