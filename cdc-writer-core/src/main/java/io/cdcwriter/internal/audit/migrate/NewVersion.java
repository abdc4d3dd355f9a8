package io.cdcwriter.internal.audit.migrate;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.Migration;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Rebuild;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The copy of a Replacing table around the version and delete columns that the caller names. */
record NewVersion(Rebuild rebuild) implements CopyPlan {
  static NewVersion of(Definition table, Migration migration, boolean addsInsertedAt) {
    return new NewVersion(
        Rebuild.aroundColumns(
            table,
            column(table, migration.versionColumn()),
            Optional.ofNullable(migration.deleteColumn())
                .map(name -> column(table, name))
                .or(table.engine()::deleteColumn),
            addsInsertedAt));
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

  @Override
  public List<String> check() {
    Definition table = rebuild.table();
    String version = rebuild.version();
    Optional<String> flag = rebuild.flag();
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
      throw new CdcException(
          "a delete column is a UInt8 or a Bool, and is not the version" + TakeOver.hint(table));
    }
    if (table.engine().deleteColumn().isPresent()
        && !(rebuild.keepsOrder() && table.engine().deleteColumn().equals(flag))) {
      throw new CdcException(
          "its tombstones would lose their meaning. Keep the delete column, and keep the version"
              + " or let a new column take over an integer one.");
    }
    List<String> notes = new ArrayList<>();
    if (rebuild.isNew(version)) {
      notes.add(
          "%s is a new column, in which the rows so far get %s. Writers have to fill it."
              .formatted(
                  Sql.name(version), rebuild.seed().isPresent() ? "their old version" : "0"));
    }
    if (!TakeOver.hint(table).isEmpty()) {
      notes.add("Another writer's versions may outrank yours" + TakeOver.hint(table));
    }
    hidingFlag()
        .ifPresent(name -> notes.add("Rows in which " + name + " is set become deleted rows."));
    return notes;
  }

  /** Returns the quoted name of a column that has values and becomes the delete flag. */
  private Optional<String> hidingFlag() {
    return rebuild
        .flag()
        .filter(flag -> !rebuild.isNew(flag) && rebuild.table().engine().deleteColumn().isEmpty())
        .map(Sql::name);
  }

  @Override
  public List<String> inserts(TableName copy) {
    return rebuild.inserts(copy);
  }

  @Override
  public String wantedRows() {
    return rebuild.table().name().sql()
        + " FINAL"
        + hidingFlag().map(flag -> " WHERE NOT " + flag).orElse("");
  }

  @Override
  public List<Column> keptColumns() {
    return rebuild.stored();
  }

  @Override
  public boolean keepsVersions() {
    return true;
  }
}
