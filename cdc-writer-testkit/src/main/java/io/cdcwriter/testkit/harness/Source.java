package io.cdcwriter.testkit.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.Change;
import io.cdcwriter.Change.Operation;
import io.cdcwriter.Version;
import io.cdcwriter.testkit.harness.Step.Edit;
import io.cdcwriter.testkit.harness.Step.Flaw;
import io.cdcwriter.testkit.harness.Step.Write;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The reference model: a source table that turns writes into a log. A bad change leaves it as is.
 */
final class Source {
  private final Shape shape;
  private final Map<Integer, Row> rows = new TreeMap<>();
  private final List<Event> log = new ArrayList<>();

  /** For each key, the columns of the bad changes since its last good one. */
  private final Map<Integer, Set<String>> lacking = new TreeMap<>();

  /** For each key, the amount of its last whole row, which a patch leaves in a DEFAULT column. */
  private final Map<Integer, Integer> initial = new TreeMap<>();

  private int version;
  private int truncatedAt;

  Source(Shape shape) {
    this.shape = shape;
  }

  Collection<Row> rows() {
    return rows.values();
  }

  String initialAmount(Row row) {
    return "(" + row.id() + "," + initial.get(row.id()) + ")";
  }

  /**
   * Whether a bad change moved the row to a key that a good one has since taken. A pipeline need
   * not look at the replaced values, and then rightly deletes the old key.
   */
  boolean mayBeGone(Row row) {
    Set<Integer> taken = new HashSet<>();
    for (int i = log.size() - 1; i >= 0; i--) {
      Event event = log.get(i);
      Row left = event.row();
      if (event.touches(row.id()) && !event.bad()) {
        return false;
      }
      if (event.touches(row.id()) && left != null && taken.contains(left.id())) {
        return true;
      }
      if (!event.bad()) {
        taken.addAll(event.ids());
      }
    }
    return false;
  }

  /** Returns the version of the last truncate, or 0. */
  int truncatedAt() {
    return truncatedAt;
  }

  List<Event> log() {
    return log;
  }

  /** Returns the events that the write adds to the log. */
  List<Event> apply(Write write) {
    int first = log.size();
    version++;
    Row old = shape.isAppendOnly() ? null : rows.get(write.id());
    boolean patch = write.edit() == Edit.PATCH_AMOUNT || write.edit() == Edit.PATCH_SHELF_AND_NOTE;
    if (old != null) {
      change(old, write);
    } else if (shape.isAppendOnly()) {
      insert(write);
    } else if (write.edit() == Edit.TRUNCATE) {
      truncate();
    } else if (patch && write.flaw() == Flaw.NO_ROW) {
      Change orphan = Change.patch(version, Map.of(Row.KEY, write.id(), "amount", amount(write)));
      log.add(new Event(orphan, Set.of(write.id()), null, true, true));
    } else {
      insert(write);
    }
    return List.copyOf(log.subList(first, log.size()));
  }

  /** Returns a note that fills a FixedString, unless it is too long for that. */
  private @Nullable String note(Write write) {
    String note = write.note();
    return note == null || shape != Shape.DECLARED
        ? note
        : note + ".".repeat(Math.max(0, Shape.NOTE_BYTES - note.getBytes(UTF_8).length));
  }

  private boolean wouldBeCut(@Nullable Object note) {
    return shape == Shape.DECLARED
        && note instanceof String text
        && text.getBytes(UTF_8).length > Shape.NOTE_BYTES;
  }

  private void change(Row old, Write write) {
    int newId = rows.containsKey(write.newId()) ? old.id() : write.newId();
    Row stayed = new Row(old.id(), write.shelf(), amount(write), note(write));
    Row moved = new Row(newId, write.shelf(), amount(write), note(write));
    // A pipeline may delete the old key of a bad move once the new one is taken, and this does not.
    int patchedId = lacking.containsKey(old.id()) ? old.id() : newId;
    Row renumbered = new Row(patchedId, old.shelf(), old.amount(), note(write));
    boolean byShelf = shape.placesRowsByShelf();
    boolean tombstoneNeedsRow = byShelf || shape == Shape.CONSTRAINED || shape.hasView();
    switch (write.edit()) {
      case UPSERT -> store(Operation.UPSERT, null, stayed.fields(), stayed, write, byShelf);
      case UPDATE -> store(Operation.UPDATE, old.fields(), stayed.fields(), stayed, write, false);
      case MOVE -> store(Operation.UPDATE, old.fields(), moved.fields(), moved, write, false);
      case MOVE_BY_KEY ->
          store(Operation.UPDATE, old.key(), moved.fields(), moved, write, tombstoneNeedsRow);
      case MOVE_BY_PATCH -> patch(old.key(), renumbered, write, "note");
      case MOVE_IN_TWO -> {
        if (patchedId != old.id()) {
          remove(Change.vacate(Version.of(version), old.key()), old, true);
        }
        Write sound = new Write(write.edit(), Flaw.NONE, old.id(), newId, 0, null);
        String note = wouldBeCut(renumbered.note()) ? null : renumbered.note();
        patch(old.key(), new Row(patchedId, old.shelf(), old.amount(), note), sound, "note");
      }
      case PATCH_AMOUNT ->
          patch(null, new Row(old.id(), old.shelf(), amount(write), old.note()), write, "amount");
      case PATCH_SHELF_AND_NOTE -> {
        Row row = new Row(old.id(), write.shelf(), old.amount(), note(write));
        patch(null, row, write, "shelf", "note");
      }
      case DELETE -> remove(Change.delete(version, old.fields()), old, false);
      case DELETE_BY_KEY -> remove(Change.delete(version, old.key()), old, tombstoneNeedsRow);
      case TRUNCATE -> truncate();
    }
  }

  /** No two writes have the same amount, so a stale row cannot pass for a fresh one. */
  private int amount(Write write) {
    return switch (write.flaw()) {
      case NEGATIVE_AMOUNT -> -version;
      case LARGE_AMOUNT -> 70_000 + version;
      default -> 100 + version;
    };
  }

  private void insert(Write write) {
    Row row = new Row(write.id(), write.shelf(), amount(write), note(write));
    store(Operation.UPSERT, null, row.fields(), row, write, false);
  }

  private void patch(
      @Nullable Map<String, @Nullable Object> oldKey, Row row, Write write, String... columns) {
    Map<String, @Nullable Object> fields = row.key();
    for (String column : columns) {
      fields.put(column, row.fields().get(column));
    }
    store(Operation.PATCH, oldKey, fields, row, write, true);
  }

  private void store(
      Operation operation,
      @Nullable Map<String, @Nullable Object> before,
      Map<String, @Nullable Object> fields,
      Row row,
      Write write,
      boolean readsBack) {
    boolean bad =
        spoil(fields, write.flaw())
            || (shape.rejectsNegativeAmounts() && row.amount() < 0)
            || wouldBeCut(fields.get("note"))
            || (shape.rejectsLargeAmounts() && row.amount() > Short.MAX_VALUE);
    boolean patch = operation == Operation.PATCH;
    bad |= patch && !fields.keySet().containsAll(lacking.getOrDefault(write.id(), Set.of()));
    if (!bad) {
      lacking.remove(write.id());
      lacking.remove(row.id());
    } else if (before != null || fields.containsKey(Row.KEY)) {
      boolean stays = patch && row.id() == write.id() && fields.containsKey(Row.KEY);
      lacking
          .computeIfAbsent(write.id(), id -> new HashSet<>())
          .addAll(stays ? fields.keySet() : row.fields().keySet());
    }
    Change change =
        Change.of(operation, shape.hasVersions() ? Version.of(version) : null, before, fields);
    log.add(new Event(change, Set.copyOf(List.of(write.id(), row.id())), row, bad, readsBack));
    if (!bad) {
      initial.put(row.id(), patch ? initial.getOrDefault(write.id(), 0) : row.amount());
      rows.remove(write.id());
      rows.put(row.id(), row);
    }
  }

  /** Spoils a column that no DDL touches, so a change is bad whenever it arrives. */
  private boolean spoil(Map<String, @Nullable Object> fields, Flaw flaw) {
    switch (flaw) {
      case OUT_OF_RANGE -> fields.put("shelf", 256);
      case NULL_IN_REQUIRED_COLUMN -> fields.put("shelf", null);
      case TEXT_FOR_NUMBER -> fields.put("shelf", "top");
      case NO_KEY -> {
        return !shape.isAppendOnly() && fields.remove(Row.KEY) != null;
      }
      case NONE, NEGATIVE_AMOUNT, LARGE_AMOUNT, NO_ROW -> {
        return false;
      }
    }
    return true;
  }

  private void remove(Change change, Row old, boolean readsBack) {
    rows.remove(old.id());
    log.add(new Event(change, Set.of(old.id()), null, false, readsBack));
  }

  private void truncate() {
    rows.clear();
    truncatedAt = version;
    log.add(new Event(Change.truncate(version), Set.of(), null, false, false));
  }
}
