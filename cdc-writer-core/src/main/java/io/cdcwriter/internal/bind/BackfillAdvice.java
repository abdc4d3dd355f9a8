package io.cdcwriter.internal.bind;

import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.Finding.Severity;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.internal.bind.ColumnAction.Add;
import io.cdcwriter.internal.bind.ColumnAction.Alter;
import io.cdcwriter.internal.bind.ColumnAction.MakeWritable;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What an ALTER leaves for a person to do about the earlier rows.
 *
 * @param withDefaults the added columns that got the source's constant default
 */
record BackfillAdvice(Plan plan, Set<String> withDefaults) {
  List<Finding> findings(Alter alter) {
    String name = Sql.name(alter.wanted().name());
    List<Finding> findings = new ArrayList<>();
    if (alter instanceof MakeWritable) {
      findings.add(
          backfill(
              "Column "
                  + name
                  + " was MATERIALIZED. Earlier rows hold its computed value, which may differ from the source's."));
    } else if (alter instanceof Add add) {
      if (!withDefaults.contains(add.name())) {
        findings.add(
            backfill(
                "Column "
                    + name
                    + " was added. Earlier rows hold NULL or zero in it, whatever the source holds."));
      }
      vanished(add).forEach(old -> findings.add(rename(old, add)));
    }
    return findings;
  }

  private Finding backfill(String evidence) {
    String fix =
        "-- Send the earlier rows again, or rewrite those that differ from the source:\n"
            + "-- cdc.audit(table).repair(source, Repair.preview().apply())";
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
    List<String> engineColumns = plan.schema().storage().engine().arguments();
    return plan.schema().columns().values().stream()
        .filter(column -> column.isWritable() && add.type().holdsAllOf(column.type()))
        .filter(column -> Names.match(column.name(), declared).isEmpty())
        .filter(column -> !engineColumns.contains(column.name()))
        .toList();
  }

  private Finding rename(Column old, Add add) {
    String from = Sql.name(old.name());
    String to = Sql.name(add.name());
    return new Finding(
        plan.schema().name().toString(),
        Code.POSSIBLE_RENAME,
        Severity.WARNING,
        "The source now declares %s and not %s, whose values would fit it. If that is a rename, earlier rows have their value in %s."
            .formatted(to, from, from),
        "-- Only if it is a rename, and for the rows written before it:\nALTER TABLE %s UPDATE %s = %s WHERE NOT %s AND %s;"
            .formatted(
                plan.schema().storage().name().sql(), to, from, isDefault(from), isDefault(to)));
  }

  /** Compares as text, since older servers have no comparison that takes NULL as a value. */
  private static String isDefault(String column) {
    return "(toString(tuple(%s)) = toString(tuple(defaultValueOfArgumentType(%s))))"
        .formatted(column, column);
  }
}
