package io.cdcwriter.internal.audit;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.Migration;
import io.cdcwriter.internal.bind.Names;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The SQL that rebuilds a table around new engine columns. It edits the table's own CREATE
 * statement, because {@code CREATE … AS} with an engine drops the settings.
 */
record Rebuild(Definition table, String version, Optional<String> flag, boolean addsInsertedAt) {
  static final String INSERTED_AT = "ch_inserted_at";

  static Rebuild of(Definition table, Migration migration) {
    return new Rebuild(
        table,
        column(table, migration.versionColumn()),
        Optional.ofNullable(migration.deleteColumn())
            .map(name -> column(table, name))
            .or(table.engine()::deleteColumn),
        migration.addsInsertedAt() && !table.columns().containsKey(INSERTED_AT));
  }

  private static String column(Definition table, String name) {
    List<String> matches = Names.match(name, table.columns().keySet());
    // Otherwise a typo would become a new column of zeros.
    if (matches.size() > 1 || (matches.isEmpty() && !name.startsWith("_"))) {
      throw new CdcException(
          "it has no one column named "
              + Sql.name(name)
              + ". To have one added, give a name that starts with an underscore.");
    }
    return matches.isEmpty() ? name : matches.get(0);
  }

  boolean isDone() {
    return table.engine().versionColumn().equals(Optional.of(version))
        && table.engine().deleteColumn().equals(flag)
        && !addsInsertedAt;
  }

  boolean isNew(String column) {
    return !table.columns().containsKey(column);
  }

  void check() {
    Column existing = table.columns().get(version);
    if (existing != null
        && (!existing.isStored()
            || existing.type().acceptsNull()
            || !(existing.type().isInteger() || existing.type().isTime()))) {
      throw new CdcException(
          "a version is a stored integer or time that is never NULL, and %s is %s %s"
              .formatted(Sql.name(version), existing.kind(), existing.type()));
    }
    Column existingFlag = flag.map(table.columns()::get).orElse(null);
    if (flag.equals(Optional.of(version))
        || (existingFlag != null && !existingFlag.type().text().matches("UInt8|Bool"))) {
      throw new CdcException("a delete column is a UInt8 or a Bool, and is not the version");
    }
    boolean keepsOrder =
        table.engine().versionColumn().equals(Optional.of(version)) || seed().isPresent();
    if (table.engine().deleteColumn().isPresent()
        && !(keepsOrder && table.engine().deleteColumn().equals(flag))) {
      throw new CdcException(
          "its tombstones would lose their meaning. Keep the delete column, and keep the version"
              + " or let a new column take over an integer one.");
    }
  }

  /** Returns the old version column, if a new one takes over its values. */
  Optional<Column> seed() {
    return table
        .engine()
        .versionColumn()
        .map(table.columns()::get)
        .filter(old -> isNew(version) && old.type().isInteger() && old.type().bits() <= 128);
  }

  List<Column> stored() {
    return table.columns().values().stream().filter(Column::isStored).toList();
  }

  /** Returns what follows the name in the new table's CREATE statement. */
  String definition(String keeperSuffix) {
    Fragment create = Fragment.of(table.createQuery());
    int engine = create.find(0, Set.of("ENGINE")) + 2;
    List<String> elements = new ArrayList<>();
    elements.add(create.inside(create.find(0, Set.of("("))).toString());
    if (isNew(version)) {
      elements.add(Sql.name(version) + " UInt128");
    }
    flag.filter(this::isNew).ifPresent(name -> elements.add(Sql.name(name) + " UInt8"));
    if (addsInsertedAt) {
      elements.add(Sql.name(INSERTED_AT) + " DateTime MATERIALIZED now()");
    }
    List<String> arguments = new ArrayList<>();
    String path = table.engine().keeperPath();
    if (!path.isEmpty()) {
      // With {uuid} the path is new already, and some databases take no other.
      arguments.add(
          Sql.text(path.contains("{uuid}") ? path : path.replaceAll("/+$", "") + keeperSuffix));
      arguments.add(create.inside(engine + 1).split().get(1).toString());
    }
    arguments.add(Sql.name(version));
    flag.map(Sql::name).ifPresent(arguments::add);
    int clauses = engine + (create.has(engine + 1, "(") ? create.inside(engine + 1).size() + 3 : 1);
    return "(%s) ENGINE = %s(%s) %s"
        .formatted(
            String.join(", ", elements),
            table.engine().name(),
            String.join(", ", arguments),
            create.slice(clauses, create.size()));
  }

  /**
   * Returns the inserts that fill the copy. They take only the winners, since attached parts would
   * be judged anew by the version. Tombstones go first, so that a winner beats one of its version.
   */
  List<String> inserts(TableName copy) {
    String columns = Columns.sql(stored());
    String insert =
        "INSERT INTO %s (%s%s) SELECT %s%s FROM %s"
            .formatted(
                copy.sql(),
                columns,
                seed().isPresent() ? ", " + Sql.name(version) : "",
                columns,
                seed()
                    .map(old -> ", accurateCast(" + Sql.name(old.name()) + ", 'UInt128')")
                    .orElse(""),
                table.name().sql());
    List<String> inserts = new ArrayList<>();
    table
        .engine()
        .deleteColumn()
        .ifPresent(name -> inserts.add(insert + " WHERE " + Sql.name(name)));
    inserts.add(insert + " FINAL");
    return inserts;
  }
}
