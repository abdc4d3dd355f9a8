package io.cdcwriter.internal.audit.migrate;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.Migration;
import io.cdcwriter.internal.bind.Names;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Rebuild;
import io.cdcwriter.internal.sql.Sql;
import java.util.List;
import java.util.Optional;

/** Turns a migration into a rebuild, and refuses one that would change what the rows mean. */
final class MigrationTarget {
  private MigrationTarget() {}

  static Rebuild rebuild(Definition table, Migration migration) {
    return Rebuild.aroundColumns(
        table,
        column(table, migration.versionColumn()),
        Optional.ofNullable(migration.deleteColumn())
            .map(name -> column(table, name))
            .or(table.engine()::deleteColumn),
        migration.addsInsertedAt() && !table.columns().containsKey(Rebuild.INSERTED_AT));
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

  static void check(Rebuild rebuild) {
    Definition table = rebuild.table();
    String version = rebuild.version();
    Optional<String> flag = rebuild.flag();
    if (Expressions.hasSecret(rebuild.definitionByReference(""))) {
      throw new CdcException(
          "its keys, TTL or settings hold a secret that the server hides, so the copy would"
              + " differ. Rebuild it by hand.");
    }
    if (Expressions.hasSecret(table.createQuery()) && rebuild.addsColumns()) {
      throw new CdcException(
          "its definition holds a secret that the server hides, so it can be copied only with the"
              + " columns that it has. Add the new ones to it first.");
    }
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
    if (table.engine().deleteColumn().isPresent()
        && !(rebuild.keepsOrder() && table.engine().deleteColumn().equals(flag))) {
      throw new CdcException(
          "its tombstones would lose their meaning. Keep the delete column, and keep the version"
              + " or let a new column take over an integer one.");
    }
  }
}
