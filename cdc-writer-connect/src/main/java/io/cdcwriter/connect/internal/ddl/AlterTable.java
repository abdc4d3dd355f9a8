package io.cdcwriter.connect.internal.ddl;

import io.cdcwriter.connect.internal.ddl.DdlChange.AddColumn;
import io.cdcwriter.connect.internal.ddl.DdlChange.DropColumn;
import io.cdcwriter.connect.internal.ddl.DdlChange.OldRows;
import io.cdcwriter.connect.internal.ddl.DdlChange.OtherAlter;
import io.cdcwriter.connect.internal.ddl.DdlChange.RedefineColumn;
import io.cdcwriter.connect.internal.ddl.DdlChange.RenameColumn;
import io.cdcwriter.connect.internal.ddl.DdlChange.RenameTable;
import io.cdcwriter.connect.internal.ddl.DdlChange.Table;
import io.cdcwriter.connect.internal.ddl.DdlChange.UnknownRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Reads the clauses of one ALTER TABLE, which all act at once, and puts them in an order. */
final class AlterTable {
  private static final String SPARE_NAME = "_cdc_writer_swap";
  private static final List<String> UNKNOWN_ROWS =
      List.of(
          "DROP PARTITION",
          "TRUNCATE PARTITION",
          "EXCHANGE PARTITION",
          "CONVERT PARTITION",
          "CONVERT TABLE",
          "IMPORT TABLESPACE",
          "IMPORT PARTITION",
          "DISCARD TABLESPACE",
          "DISCARD PARTITION");

  /** What ADD, DROP, ALTER and RENAME name if it is not a column. */
  private static final String[] NO_COLUMN =
      ("INDEX,KEY,PRIMARY,UNIQUE,FOREIGN,FULLTEXT,SPATIAL,CONSTRAINT,CHECK,PARTITION,"
              + "VECTOR INDEX,VECTOR KEY,VECTOR (,PERIOD FOR,PERIOD IF,SYSTEM VERSIONING")
          .split(",", -1);

  private final String database;
  private final Table table;
  private final List<DdlChange> changes = new ArrayList<>();
  private final Map<String, String> renamed = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final List<RedefineColumn> redefined = new ArrayList<>();
  private final List<AddColumn> added = new ArrayList<>();

  /** A column that the same statement adds and amends is not filled as its ADD says. */
  private final Set<String> amended = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  private Table newName;
  private boolean other;

  AlterTable(String database, Table table, boolean ignore) {
    this.database = database;
    this.table = table;
    this.newName = table;
    if (ignore) {
      changes.add(new UnknownRows(table, "ALTER IGNORE"));
    }
  }

  List<DdlChange> read(Words clauses) {
    for (Words clause : clauses.split()) {
      for (String cause : UNKNOWN_ROWS) {
        if (clause.accept(cause)) {
          DdlChange own = new UnknownRows(table, cause);
          return cause.equals("CONVERT TABLE") || clause.find("TABLE")
              ? List.of(own, new UnknownRows(clause.table(database), cause))
              : List.of(own);
        }
      }
      if (clause.outline().has("ENGINE BLACKHOLE", "ENGINE = BLACKHOLE")) {
        return List.of(new UnknownRows(table, "ENGINE=BLACKHOLE"));
      }
      // The commas after these separate names, which may look like the start of a clause.
      if (clause.accept(
          "ORDER BY", "REORGANIZE", "REBUILD", "ANALYZE", "OPTIMIZE", "REPAIR", "CHECK")) {
        other = true;
        break;
      }
      if (!readClause(clause)) {
        other = true;
      }
    }
    orderRenames();
    changes.addAll(redefined);
    for (AddColumn add : added) {
      boolean unsure = amended.contains(add.column());
      changes.add(unsure ? new AddColumn(table, add.column(), OldRows.UNKNOWN, null) : add);
    }
    if (other) {
      changes.add(new OtherAlter(table));
    }
    if (!newName.equals(table)) {
      changes.add(new RenameTable(table, newName));
    }
    return List.copyOf(changes);
  }

  /** Returns whether the clause is about a column or the table's name. */
  private boolean readClause(Words clause) {
    String verb = Words.upper(clause.next());
    if (!Set.of("ADD", "DROP", "CHANGE", "MODIFY", "ALTER", "RENAME").contains(verb)
        || clause.accept(NO_COLUMN)) {
      return false;
    }
    if (!clause.accept("COLUMN") && verb.equals("RENAME")) {
      clause.accept("TO", "AS", "=");
      newName = clause.table(database);
      return true;
    }
    clause.accept("IF EXISTS", "IF NOT EXISTS");
    if (verb.equals("ADD")) {
      for (Words column : clause.peek().equals("(") ? clause.skip().split() : List.of(clause)) {
        if (column.accept(NO_COLUMN)) {
          other = true;
        } else {
          added.add(ColumnDefinition.added(table, column.column(), column));
        }
      }
      return true;
    }
    String column = clause.column();
    switch (verb) {
      case "DROP" -> changes.add(new DropColumn(table, column));
      case "RENAME" -> {
        clause.accept("TO");
        rename(column, clause.column());
      }
      case "CHANGE" -> redefine(rename(column, clause.column()), clause);
      default -> {
        amended.add(column);
        redefine(column, clause);
      }
    }
    return true;
  }

  private String rename(String column, String to) {
    if (!column.equals(to)) {
      renamed.put(column, to);
    }
    return to;
  }

  private void redefine(String column, Words definition) {
    redefined.add(new RedefineColumn(table, column, ColumnDefinition.isComputed(definition)));
  }

  /** Frees each name before it is taken, and breaks a ring of names with a spare one. */
  private void orderRenames() {
    while (!renamed.isEmpty()) {
      String column =
          renamed.entrySet().stream()
              .filter(
                  e ->
                      !renamed.containsKey(e.getValue())
                          || e.getKey().equalsIgnoreCase(e.getValue()))
              .map(Map.Entry::getKey)
              .findFirst()
              .orElse(renamed.keySet().iterator().next());
      String to = renamed.remove(column);
      if (renamed.containsKey(to)) {
        if (renamed.put(SPARE_NAME, to) != null) {
          throw Words.unreadable("two columns get one name");
        }
        to = SPARE_NAME;
      }
      changes.add(new RenameColumn(table, column, to));
    }
  }
}
