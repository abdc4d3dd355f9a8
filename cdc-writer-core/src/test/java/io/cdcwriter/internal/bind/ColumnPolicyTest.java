package io.cdcwriter.internal.bind;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableOptions;
import io.cdcwriter.TableOptions.OnMaterialized;
import io.cdcwriter.TableOptions.OnMissing;
import io.cdcwriter.internal.bind.ColumnAction.Add;
import io.cdcwriter.internal.bind.ColumnAction.Exclude;
import io.cdcwriter.internal.bind.ColumnAction.Halt;
import io.cdcwriter.internal.bind.ColumnAction.Ignore;
import io.cdcwriter.internal.bind.ColumnAction.MakeWritable;
import io.cdcwriter.internal.bind.ColumnAction.Refuse;
import io.cdcwriter.internal.bind.ColumnAction.SkipNull;
import io.cdcwriter.internal.bind.ColumnAction.Spread;
import io.cdcwriter.internal.bind.ColumnAction.Widen;
import io.cdcwriter.internal.bind.ColumnAction.Write;
import io.cdcwriter.internal.bind.ColumnPolicy.Sent;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Column.Kind;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.sql.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ColumnPolicyTest {
  @SuppressWarnings("UnnecessaryLambda") // It reads better than a reference to an empty method.
  private static final Consumer<TableOptions> DEFAULTS = options -> {};

  private final Map<String, Column> columns = new LinkedHashMap<>();

  private Column column(String name, String type, Kind kind) {
    Column column =
        new Column(name, ColumnType.parse(type), kind, kind == Kind.ORDINARY ? "" : "1");
    columns.put(name, column);
    return column;
  }

  private ColumnAction decide(Consumer<TableOptions> options, Sent field) {
    return new ColumnPolicy(
            new TableName("d", "t"),
            new FieldColumns(columns, Set.of()),
            Set.of("id"),
            columns.keySet(),
            TableConfig.of(options),
            new ServerTypes("26.11"))
        .decide(field);
  }

  private static Sent sent(String name, Field... declared) {
    return new Sent(name, Long.class, List.of(declared), column -> true, column -> false);
  }

  private static Sent onlyNulls(String name, Field... declared) {
    return new Sent(name, null, List.of(declared), column -> true, column -> false);
  }

  private String halt(Consumer<TableOptions> options, Sent field) {
    return ((Halt) decide(options, field)).reason();
  }

  @Test
  void eachKindHasItsDefault() {
    for (Kind kind : List.of(Kind.ORDINARY, Kind.DEFAULT, Kind.EPHEMERAL)) {
      Column column = column("c", "Int8", kind);
      assertThat(decide(DEFAULTS, sent("C"))).isEqualTo(new Write(column));
    }
    Column alias = column("alias", "Int8", Kind.ALIAS);
    Column materialized = column("m", "Int8", Kind.MATERIALIZED);
    column("new", "Int8", Kind.UNKNOWN);

    assertThat(decide(DEFAULTS, sent("alias"))).isEqualTo(new Ignore(alias));
    assertThat(decide(DEFAULTS, onlyNulls("m"))).isEqualTo(new MakeWritable(materialized));
    assertThat(halt(DEFAULTS, sent("new")))
        .contains("`new`, which is of a kind that is not understood");
    assertThat(decide(t -> t.exclude("NEW"), sent("new"))).isEqualTo(new Exclude(true));
  }

  @Test
  void aMaterializedColumnFollowsItsOwnChoiceOrTheTables() {
    Column column = column("m", "Int8", Kind.MATERIALIZED);
    column("state", "AggregateFunction(uniq, Int8)", Kind.MATERIALIZED);

    assertThat(decide(t -> t.onMaterialized(OnMaterialized.EXCLUDE), sent("m")))
        .isEqualTo(new Exclude(true));
    assertThat(
            decide(
                t ->
                    t.onMaterialized(OnMaterialized.WRITE_ANYWAY, "m")
                        .onMaterialized(OnMaterialized.STOP),
                sent("m")))
        .isEqualTo(new Write(column));
    assertThat(halt(t -> t.onMaterialized(OnMaterialized.STOP), sent("m")))
        .contains("is MATERIALIZED");
    assertThat(halt(DEFAULTS, sent("state"))).contains("cannot be written");
  }

  @Test
  void aChoiceForOneColumnDoesNotReachAnotherThatDiffersInCase() {
    column("ab", "Int8", Kind.ORDINARY);
    Column upper = column("AB", "Int8", Kind.ORDINARY);

    assertThat(decide(t -> t.exclude("ab"), sent("AB"))).isEqualTo(new Write(upper));
    assertThat(decide(t -> t.exclude("ab"), sent("ab"))).isEqualTo(new Exclude(true));
    assertThat(decide(DEFAULTS, sent("Ab"))).isInstanceOf(Refuse.class);
  }

  @Test
  void aMissingColumnIsAddedOnlyOnTheSourcesOrTheCallersWord() {
    column("id", "Int8", Kind.ORDINARY);
    Field older = new Field("x", "Int8");
    Field declared = new Field("x", "String", "basic");
    Add asDeclared =
        new Add(new Column("x", ColumnType.parse("String"), Kind.ORDINARY, ""), null, "basic");

    assertThat(decide(t -> t.maxColumns(1), sent("x", older, declared))).isEqualTo(asDeclared);
    assertThat(decide(DEFAULTS, onlyNulls("x", declared))).isEqualTo(asDeclared);
    assertThat(decide(DEFAULTS, onlyNulls("x"))).isEqualTo(new SkipNull());
    assertThat(halt(DEFAULTS, sent("x")))
        .doesNotContain("limit")
        .endsWith("ALTER TABLE `d`.`t` ADD COLUMN `x` Nullable(Int64)");
    assertThat(halt(t -> t.onMissing(OnMissing.STOP), sent("x", declared)))
        .endsWith("ADD COLUMN `x` String");
    assertThat(decide(t -> t.onMissing(OnMissing.STOP), onlyNulls("x", declared)))
        .isEqualTo(new SkipNull());
    assertThat(decide(t -> t.onMissing(OnMissing.EXCLUDE), sent("x", declared)))
        .isEqualTo(new Exclude(false));
    assertThat(decide(t -> t.onMissing(OnMissing.ADD).maxColumns(2), sent("x")))
        .isEqualTo(
            new Add(
                new Column("x", ColumnType.parse("Nullable(Int64)"), Kind.ORDINARY, ""),
                null,
                null));
    assertThat(halt(t -> t.onMissing(OnMissing.ADD).maxColumns(1), sent("x")))
        .contains("limit of 1 columns");
    assertThat(
            halt(
                t -> t.onMissing(OnMissing.ADD),
                new Sent("x", Object.class, List.of(), column -> true, column -> false)))
        .endsWith("`x` <type>");
  }

  @Test
  void aColumnIsWidenedOnlyForADeclaredTypeAndNeverInTheKey() {
    Column id = column("id", "Int32", Kind.ORDINARY);
    Column n = column("n", "Int32", Kind.ORDINARY);
    Field wider = new Field("n", "Int64");

    assertThat(decide(DEFAULTS, sent("n", wider, new Field("n", "Nullable(Int8)"))))
        .isEqualTo(new Widen(n, ColumnType.parse("Nullable(Int64)"), null));
    assertThat(decide(DEFAULTS, sent("n", new Field("n", "Int8")))).isEqualTo(new Write(n));
    assertThat(decide(DEFAULTS, sent("n", new Field("n", "Int64", null, true))))
        .isEqualTo(new Write(n));
    assertThat(
            decide(
                DEFAULTS,
                new Sent("n", Long.class, List.of(wider), column -> false, column -> false)))
        .isEqualTo(new Write(n));
    assertThat(decide(DEFAULTS, sent("id", new Field("id", "Int64")))).isEqualTo(new Write(id));
    assertThat(halt(t -> t.neverWiden(), sent("n", wider))).endsWith("MODIFY COLUMN `n` Int64");
  }

  @Test
  void aFieldNamedLikeANestedStructureIsSpreadOverItsArrays() {
    Column sku = column("items.sku", "Array(String)", Kind.ORDINARY);
    column("items.total", "Int8", Kind.ORDINARY);
    column("items.all", "Array(String)", Kind.ALIAS);
    column("itemsets", "Array(String)", Kind.ORDINARY);

    assertThat(decide(DEFAULTS, sent("Items"))).isEqualTo(new Spread("items", List.of(sku)));
  }
}
