package io.cdcwriter.testkit.harness;

import io.cdcwriter.testkit.TestDatabase;
import io.cdcwriter.testkit.harness.Step.Ddl;
import java.util.List;

/** The target as its administrator sees it, past the proxy. One thread uses it at a time. */
final class Table {
  private static final String AMOUNT = "amount";

  private final Servers servers;
  private final TestDatabase db;
  private final Shape shape;
  private String name = Shape.TABLE;
  private String amount = AMOUNT;
  private boolean hasUnrelatedColumn;
  private int exchanges;

  Table(Servers servers, Shape shape) {
    this.servers = servers;
    this.shape = shape;
    db = servers.databases().get(0);
    shape.ddl(servers.areReplicas()).forEach(this::onEachServer);
  }

  private void onEachServer(String sql) {
    servers.databases().forEach(there -> there.execute(sql));
  }

  String qualifiedName() {
    return db.table(name);
  }

  void rename(String to) {
    servers.sync();
    onEachServer("RENAME TABLE " + name + " TO " + to);
    name = to;
  }

  int exchanges() {
    return exchanges;
  }

  boolean mayStopAt(Ddl ddl) {
    return ddl == Ddl.RENAME
        || ((shape.isAppendOnly() || shape.hasView()) && ddl != Ddl.UNRELATED_COLUMN);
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
      case EXCHANGE -> exchangeWith("copy" + ++exchanges);
    }
  }

  private void exchangeWith(String copy) {
    servers.sync();
    onEachServer(
        "CREATE TABLE " + copy + " AS " + name + shape.engine(copy, servers.areReplicas()));
    // On a Replicated table, ATTACH would drop a part that equals another.
    for (String partition : db.rows("SELECT DISTINCT _partition_id FROM " + name)) {
      db.execute(
          "ALTER TABLE %s REPLACE PARTITION ID '%s' FROM %s".formatted(copy, partition, name));
    }
    servers.sync();
    onEachServer("EXCHANGE TABLES " + name + " AND " + copy);
  }

  private void alter(String action) {
    servers.sync();
    db.execute("ALTER TABLE " + name + " " + action + " SETTINGS alter_sync = 2");
  }

  /** Undoes what would stop a pipeline for good. */
  void mend() {
    if (servers.areReplicas() && !amount.equals(AMOUNT)) {
      // An insert during the rename leaves a part with the old name, on which this ALTER would
      // fail.
      merge();
    }
    renameAmount(AMOUNT);
  }

  private void renameAmount(String to) {
    if (!amount.equals(to)) {
      alter("RENAME COLUMN " + amount + " TO " + to);
      amount = to;
    }
  }

  void empty() {
    servers.sync();
    for (String table : shape.hasView() ? List.of(name, Shape.VIEW_TARGET) : List.of(name)) {
      db.execute("TRUNCATE TABLE " + table + " SETTINGS alter_sync = 2");
    }
  }

  void recreate() {
    servers.sync();
    for (String table : List.of(Shape.VIEW, Shape.VIEW_TARGET, name)) {
      onEachServer("DROP TABLE IF EXISTS " + table + " SYNC");
    }
    shape.ddl(servers.areReplicas()).forEach(this::onEachServer);
    name = Shape.TABLE;
    amount = AMOUNT;
    hasUnrelatedColumn = false;
  }

  void merge() {
    servers.sync();
    db.execute("OPTIMIZE TABLE " + name + " FINAL");
  }

  /** Returns each row as {@link Row#literal()} does. */
  List<String> rows(TestDatabase there) {
    return select("id, shelf, " + amount + ", note", there);
  }

  /** Returns these columns of each row that the model knows. */
  List<String> select(String columns, TestDatabase there) {
    return there.rows(
        ("SELECT toString((%s)) FROM %s%s WHERE id != %s"
                + " SETTINGS do_not_merge_across_partitions_select_final = 1 FORMAT TSVRaw")
            .formatted(columns, name, shape.isAppendOnly() ? "" : " FINAL", Row.SPARE_ID));
  }

  /** Returns {@code (id,amount)} once for each time that the view has counted it. */
  List<String> counted(TestDatabase there) {
    return there.rows(
        "SELECT (id, amount) FROM " + Shape.VIEW_TARGET + " ARRAY JOIN range(copies)");
  }
}
