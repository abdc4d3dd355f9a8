package io.cdcwriter.internal.bind;

import io.cdcwriter.CdcException;
import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.Finding.Severity;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.internal.bind.ColumnAction.Add;
import io.cdcwriter.internal.bind.ColumnAction.Alter;
import io.cdcwriter.internal.bind.ColumnAction.MakeWritable;
import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What a plan's ALTERs leave for a person to do about the earlier rows. */
record BackfillAdvice(Plan plan, Server server) {
  List<Finding> findings() {
    List<Finding> findings = new ArrayList<>();
    for (Alter alter : plan.alters()) {
      String name = Sql.name(alter.wanted().name());
      if (alter instanceof MakeWritable) {
        findings.add(
            backfill(
                "Column "
                    + name
                    + " was MATERIALIZED. Earlier rows hold its computed value, which may differ from the source's."));
      } else if (alter instanceof Add add) {
        if (add.constantDefault() == null) {
          findings.add(
              backfill(
                  "Column "
                      + name
                      + " was added, and earlier rows hold NULL in it. The writer cannot know what the"
                      + " source holds there, since it declares no default that is sure to be a constant."));
        }
        vanished(add).forEach(old -> findings.add(rename(old, add)));
      }
    }
    return findings.isEmpty() || mayHaveEarlierRows() ? findings : List.of();
  }

  /** Those that come before the new field in its own batch count too. */
  private boolean mayHaveEarlierRows() {
    if (plan.actions().entrySet().stream()
        .anyMatch(
            entry -> entry.getValue() instanceof Alter && !entry.getKey().isInEveryChange())) {
      return true;
    }
    Schema schema = plan.schema();
    String sql =
        "SELECT 1 FROM %s%s LIMIT 1"
            .formatted(schema.name().sql(), schema.deleteColumn().isPresent() ? " FINAL" : "");
    try {
      return !new ConsistentReads(server, schema).select(Statement.of("older-rows", sql)).isEmpty();
    } catch (CdcException unknown) {
      return true;
    }
  }

  private Finding backfill(String evidence) {
    String fix =
        """
        -- To see whether any row differs: cdc.audit(table).verify(source)
        -- Then send the earlier rows again, or rewrite those that differ:
        -- cdc.audit(table).repair(source, Repair.preview().apply())""";
    return new Finding(
        plan.schema().name().toString(), Code.BACKFILL_NEEDED, Severity.WARNING, evidence, fix);
  }

  /** Returns the columns that fit the new one, and that the source no longer declares. */
  private List<Column> vanished(Add add) {
    if (plan.declared().isEmpty()) {
      return List.of();
    }
    Set<String> declared =
        plan.declared().get(plan.declared().size() - 1).fields().stream()
            .map(SourceSchema.Field::name)
            .collect(Collectors.toSet());
    FieldColumns fields = plan.schema().fields();
    List<String> engineColumns = plan.schema().storage().engine().arguments();
    return plan.schema().columns().values().stream()
        .filter(column -> column.isWritable() && add.wanted().type().holdsAllOf(column.type()))
        .filter(column -> fields.fieldOf(column.name()).isPresent())
        .filter(column -> Names.match(fields.nameOf(column), declared).isEmpty())
        // A mirror gives this name to a column whose values are not to be taken for the source's.
        .filter(column -> !fields.nameOf(column).matches("(?s).*_old_[0-9a-f]{8}"))
        .filter(column -> !engineColumns.contains(column.name()))
        .toList();
  }

  private Finding rename(Column old, Add add) {
    String from = Sql.name(old.name());
    String to = Sql.name(add.wanted().name());
    Column flag = add.flag();
    String oldFlag =
        plan.schema().fields().flagOf(old.name()).map(c -> Sql.name(c.name())).orElse("true");
    String flagToo = flag == null ? "" : ", " + Sql.name(flag.name()) + " = " + oldFlag;
    return new Finding(
        plan.schema().name().toString(),
        Code.POSSIBLE_RENAME,
        Severity.WARNING,
        "The source now declares %s and not %s, whose values would fit it. If that is a rename, earlier rows have their value in %s."
            .formatted(to, from, from),
        "-- Only if it is a rename, and for the rows written before it:\nALTER TABLE %s UPDATE %s = %s%s WHERE NOT %s AND %s;"
            .formatted(
                plan.schema().storage().name().sql(),
                to,
                from,
                flagToo,
                isDefault(from),
                isDefault(to)));
  }

  /** Compares as text, since older servers have no comparison that takes NULL as a value. */
  private static String isDefault(String column) {
    return "(toString(tuple(%s)) = toString(tuple(defaultValueOfArgumentType(%s))))"
        .formatted(column, column);
  }
}
