package io.cdcwriter.internal.bind;

import io.cdcwriter.Finding;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.ColumnAction.Add;
import io.cdcwriter.internal.bind.ColumnAction.Alter;
import io.cdcwriter.internal.bind.ColumnAction.MakeWritable;
import io.cdcwriter.internal.bind.ColumnAction.Widen;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Runs a plan's ALTERs, on the shards first, and checks that they worked. It never drops or
 * narrows.
 */
public final class Alterer {
  /** How long a table without replicas may take to show an ALTER. */
  private static final Duration DELAY = Duration.ofSeconds(2);

  private final Plan plan;
  private final Ddl ddl;
  private final List<Alter> alters;
  private final Map<String, String> defaults = new HashMap<>();
  private boolean attempted;
  private boolean sent;

  public Alterer(Plan plan, Ddl ddl) {
    this.plan = plan;
    this.ddl = ddl;
    alters = plan.alters();
  }

  public List<Alter> alters() {
    return alters;
  }

  /** Makes one attempt. Once the statements have succeeded, another only looks for their effect. */
  public void run(Supplier<Schema> reload, Consumer<Finding> report) {
    if (!sent) {
      for (Alter alter : alters) {
        if (alter instanceof Add add) {
          defaultOf(add).ifPresent(literal -> defaults.put(add.wanted().name(), literal));
        }
      }
      // During an outage someone may have widened a column further than this would.
      Schema schema = attempted ? reload.get() : plan.schema();
      attempted = true;
      alter(schema.root(), ddl.topology().clusterForAlter(plan.schema().name().database()));
      sent = true;
    }
    // An ALTER can succeed and change nothing, so only the catalogue proves it.
    if (!isDone(reload.get())) {
      throw ServerFault.notYet(
              "an ALTER to %s succeeded, but the table does not show it".formatted(purpose()))
          .passingFor(plan.schema().hasReplicas() ? ServerFault.DDL_DELAY : DELAY);
    }
    Definition table = plan.schema().root().definition();
    if (table.engine().hasReplicas() && table.isCreatedByWriter()) {
      ddl.updateLateReplicas(table.name());
    }
    new BackfillAdvice(plan, ddl.server()).findings().forEach(report);
  }

  private void alter(Target target, String cluster) {
    Target.Shards shards = target.shards();
    if (shards != null) {
      for (Target shard : shards.tables()) {
        String database = shard.definition().name().database();
        boolean byItself = ddl.topology().replicatesDdl(database);
        alter(shard, byItself ? "" : shards.remoteCluster());
      }
    }
    Definition table = target.definition();
    List<String> clauses = clauses(table);
    if (!clauses.isEmpty()) {

      String name = table.name().sql();
      ddl.run(
          "ALTER TABLE " + name + Ddl.onCluster(cluster) + " " + String.join(", ", clauses),
          purpose());
    }
  }

  private boolean isDone(Schema schema) {
    return schema.root().withShards().allMatch(table -> clauses(table.definition()).isEmpty());
  }

  /** Returns what this table still lacks. */
  private List<String> clauses(Definition table) {
    List<String> clauses = new ArrayList<>();
    for (Alter alter : alters) {
      Column wanted = alter.wanted();
      Column present = table.columns().get(wanted.name());
      String name = Sql.name(wanted.name());
      if (present == null) {
        String literal = defaults.get(wanted.name());
        Column added = literal == null ? wanted : wanted.withDefault(literal);
        clauses.add("ADD COLUMN IF NOT EXISTS " + added.definition());
      } else if (alter instanceof MakeWritable && present.kind() == Column.Kind.MATERIALIZED) {
        clauses.add(makeWritable(present));
      } else if (alter instanceof Widen) {
        present
            .type()
            .widenedFor(wanted.type())
            .ifPresent(type -> clauses.add("MODIFY COLUMN " + name + " " + type.text()));
      }
      Column flag = alter.flag();
      if (flag != null && !table.columns().containsKey(flag.name())) {
        clauses.add("ADD COLUMN IF NOT EXISTS " + flag.definition());
      }
    }
    return clauses;
  }

  /** REMOVE MATERIALIZED would zero the rows of parts that are older than the column. */
  public static String makeWritableClause(Column column) {
    return "MODIFY COLUMN %s %s DEFAULT %s"
        .formatted(Sql.name(column.name()), column.type().text(), column.expression());
  }

  private static String makeWritable(Column column) {
    if (Expressions.hasSecret(column.expression())) {
      throw new Stop(
          "column %s is MATERIALIZED, and its expression holds a secret that the server hides. Change it to DEFAULT yourself."
              .formatted(Sql.name(column.name())));
    }
    return makeWritableClause(column);
  }

  /** The server spells the source's default. */
  private Optional<String> defaultOf(Add add) {
    if (add.constantDefault() == null || Field.NULL.equals(add.constantDefault())) {
      return Optional.empty();
    }
    ColumnType type = add.wanted().type();
    ColumnEncoder value = ColumnEncoder.create(type, plan.schema().strictRules(), 1);
    try {
      value.append(add.constantDefault());
    } catch (BadValueException e) {
      throw new Stop(
          "the default that is declared for column %s does not fit it: %s"
              .formatted(Sql.name(add.wanted().name()), e.getMessage()));
    }
    NativeBlock block = new NativeBlock(1, List.of(new NativeBlock.Column("value", type, value)));
    String sql =
        "SELECT isValidUTF8(toString(value)), toString(value), hex(toString(value)) FROM "
            + Statement.BATCH;
    var row = ddl.server().select(Statement.of("ddl", sql).withBatch(block)).get(0);
    return Optional.of(
        row.number(0) == 1 ? Sql.text(row.text(1)) : "unhex(" + Sql.text(row.text(2)) + ")");
  }

  private String purpose() {
    return alters.stream()
        .map(
            alter ->
                (alter instanceof Add
                        ? "add column %s"
                        : alter instanceof Widen
                            ? "widen column %s"
                            : "make the MATERIALIZED column %s writable")
                    .formatted(Sql.name(alter.wanted().name())))
        .collect(Collectors.joining(" and "));
  }
}
