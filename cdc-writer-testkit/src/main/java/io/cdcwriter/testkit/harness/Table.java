package io.cdcwriter.testkit.harness;

import io.cdcwriter.testkit.TestDatabase;
import io.cdcwriter.testkit.harness.Step.Ddl;
import java.util.List;

/** The target as its administrator sees it, past the proxy. One thread uses it at a time. */
final class Table {
  private static final String AMOUNT = "amount";

  private final TestDatabase db;
  private final Shape shape;
  private String amount = AMOUNT;
  private boolean hasUnrelatedColumn;
  private int exchanges;

  Table(TestDatabase db, Shape shape) {
    this.db = db;
    this.shape = shape;
    shape.ddl().forEach(db::execute);
  }

  int exchanges() {
    return exchanges;
  }

  boolean mayStopAt(Ddl ddl) {
    return ddl == Ddl.RENAME || (shape.isAppendOnly() && ddl != Ddl.UNRELATED_COLUMN);
  }

  void alter(Ddl ddl) {
    switch (ddl) {
      case UNRELATED_COLUMN -> {
        alter(hasUnrelatedColumn ? "DROP COLUMN extra" : "ADD COLUMN extra Int32 DEFAULT 7");
        hasUnrelatedColumn = !hasUnrelatedColumn;
      }
      case WIDEN -> alter("MODIFY COLUMN " + amount + " Int64");
      case MATERIALIZE -> alter("MODIFY COLUMN note Nullable(String) MATERIALIZED 'computed'");
      case RENAME -> renameAmount("quantity");
      case EXCHANGE -> {
        String copy = "copy" + ++exchanges;
        db.execute(
            "CREATE TABLE " + copy + " AS " + Shape.TABLE,
            "ALTER TABLE " + copy + " ATTACH PARTITION ALL FROM " + Shape.TABLE,
            "EXCHANGE TABLES " + Shape.TABLE + " AND " + copy);
      }
    }
  }

  private void alter(String action) {
    db.execute("ALTER TABLE " + Shape.TABLE + " " + action);
  }

  /** Undoes what would stop a pipeline for good. */
  void mend() {
    renameAmount(AMOUNT);
  }

  private void renameAmount(String name) {
    if (!amount.equals(name)) {
      alter("RENAME COLUMN " + amount + " TO " + name);
      amount = name;
    }
  }

  void merge() {
    db.execute("OPTIMIZE TABLE " + Shape.TABLE + " FINAL");
  }

  /** Returns each row as {@link Row#literal()} does. */
  List<String> rows() {
    return db.rows(
        "SELECT toString((id, shelf, %s, note)) FROM %s%s FORMAT TSVRaw"
            .formatted(amount, Shape.TABLE, shape.isAppendOnly() ? "" : " FINAL"));
  }

  /** Returns {@code (id,amount)} once for each time that the view has counted it. */
  List<String> counted() {
    return db.rows("SELECT (id, amount) FROM " + Shape.VIEW_TARGET + " ARRAY JOIN range(copies)");
  }
}
