package io.cdcwriter.internal.guard;

import io.cdcwriter.Finding.Code;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine.Family;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import java.util.List;
import java.util.Set;

/** What can go wrong between a Distributed table and its shards. */
record ShardRules(Definition table, Target.Shards shards, Fixes fixes, Report report) {
  private static final String GRANT =
      "GRANT READ ON REMOTE TO <user>;\n-- Before ClickHouse 25.7: GRANT REMOTE ON *.*";

  void check() {
    if (shards.tables().isEmpty()) {
      report.error(
          table.name(),
          Code.SHARDS_HIDDEN,
          "The tables behind it are missing or hidden, so their engine and columns cannot be checked.",
          "-- Create them, or:\n" + GRANT);
      return;
    }
    if (!shards.seen()) {
      report.warning(
          table.name(),
          Code.SHARDS_HIDDEN,
          "The user may not read the other shards' definitions. They are taken to match this server's.",
          GRANT);
    }
    checkSharding(shards.tables().get(0).definition());
    shards.tables().forEach(shard -> checkColumns(shard.definition()));
  }

  private void checkSharding(Definition shard) {
    String key = table.engine().shardingKey();
    boolean splitsVersions =
        shard.engine().family() == Family.REPLACING
            && !shard.sortingColumns().containsAll(table.columnsIn(key));
    if (shards.count() != 1 && (Expressions.isUnstable(table, key) || splitsVersions)) {
      Set<String> columns = shard.sortingColumns();
      report.error(
          table.name(),
          Code.UNSTABLE_SHARDING,
          splitsVersions
              ? "The sharding key %s reads a column outside the sorting key. Versions of one row can land on different shards, where none replaces another."
                  .formatted(key)
              : "The sharding key %s is random or reads a clock. A retry would go to other shards, and lose some rows and double others."
                  .formatted(key),
          fixes.withSharding(
              "cityHash64("
                  + (columns.isEmpty() ? "<the source's key>" : Sql.names(columns))
                  + ")"));
    }
  }

  private void checkColumns(Definition shard) {
    if (shard.isHidden()) {
      return;
    }
    for (Column column : table.columns().values()) {
      Column stored = shard.columns().get(column.name());
      if (column.isStored() && (stored == null || !stored.type().holdsAllOf(column.type()))) {
        String name = Sql.name(column.name());
        report.error(
            table.name(),
            Code.SHARD_MISMATCH,
            stored == null
                ? "Its shard %s lacks the column %s.".formatted(shard.name(), name)
                : "Column %s is %s here, but %s in its shard %s, which narrows values without an error."
                    .formatted(name, column.type().text(), stored.type().text(), shard.name()),
            "ALTER TABLE %s %s COLUMN %s %s;"
                .formatted(
                    shard.name().sql(),
                    stored == null ? "ADD" : "MODIFY",
                    name,
                    column.type().text()));
      }
    }
    for (String needed :
        List.of(
            shard.engine().versionColumn().orElse(""), shard.engine().deleteColumn().orElse(""))) {
      Column column = shard.columns().get(needed);
      if (column != null && !table.columns().containsKey(needed)) {
        report.error(
            table.name(),
            Code.SHARD_MISMATCH,
            "It lacks %s, which the engine of its shard %s needs."
                .formatted(Sql.name(needed), shard.name()),
            "ALTER TABLE %s ADD COLUMN %s %s;"
                .formatted(table.name().sql(), Sql.name(needed), column.type().text()));
      }
    }
  }
}
