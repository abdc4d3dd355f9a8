package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.dryrun.Probes.Probe;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.ErrorRules.Action;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Has the server compute what an insert would, and store nothing. A failing view leaves rows behind
 * in the table and in other views, so a real insert is no way to look for a bad row.
 */
public final class DryRun {
  /** Lets a query cast to any type that a column can have, as an insert would. */
  public static final Map<String, String> SETTINGS =
      Map.of(
          "allow_suspicious_low_cardinality_types", "1",
          "allow_suspicious_fixed_string_types", "1",
          "allow_suspicious_variant_types", "1",
          "cast_keep_nullable", "0",
          "output_format_decimal_trailing_zeros", "0",
          "empty_result_for_aggregation_by_empty_set", "1");

  private static final Map<String, String> IN_ORDER =
      Map.of(
          "max_threads",
          "1",
          "min_joined_block_size_bytes",
          "0",
          "min_joined_block_size_rows",
          "0");

  /**
   * What the insert would do.
   *
   * @param partitions the most partitions that it would touch in any table
   * @param rejection why it would fail, or null
   */
  public record Outcome(long partitions, @Nullable ServerFault rejection) {}

  private final Server server;

  private final Schema schema;
  private final Widenings widenings;
  private volatile @Nullable Casts casts;
  private volatile boolean asked;
  private volatile @Nullable ServerFault obstacle;

  public DryRun(Server server, Schema schema) {
    this.server = server;

    this.schema = schema;
    widenings = new Widenings(this, schema);
  }

  public Widenings widenings() {
    return widenings;
  }

  /** Whether an insert of these columns has the table compute a value that a cast could change. */
  public boolean checksCasts(Collection<String> given) {
    if (obstacle != null) {
      return false;
    }
    try {
      return schema
          .root()
          .withShards()
          .flatMap(table -> casts().in(table.definition()).stream())
          .anyMatch(cast -> Probes.isComputed(cast.column(), given));
    } catch (ServerFault fault) {
      if (fault.mayPass() || knownObstacle().isEmpty()) {
        throw fault;
      }
      return false;
    }
  }

  private Casts casts() {
    Casts known = casts;
    if (known == null) {
      known = Casts.of(server, schema.root());
      casts = known;
    }
    return known;
  }

  /** Returns the columns that have any bearing on the outcome. The others are not sent. */
  Set<String> columnsRead() {
    return Probes.columnsRead(schema.root(), casts());
  }

  /** Returns the {@link #obstacle()} as it was when that was first asked. */
  public Optional<ServerFault> knownObstacle() {
    if (!asked) {
      obstacle = obstacle().orElse(null);
      asked = true;
    }
    return Optional.ofNullable(obstacle);
  }

  /** Notes that the guard has found none, so that a passing denial is not taken for one. */
  public void knowNoObstacle() {
    asked = true;
  }

  /** Tries no rows at all. What fails then is a fault of the table, and of no row. */
  public Optional<ServerFault> obstacle() {
    return obstacle(schema.columns(), this::casts);
  }

  /** Returns the {@link #obstacle()} that there would be if a column were altered to this. */
  Optional<ServerFault> obstacleWith(Column altered) {
    Map<String, Column> columns = new LinkedHashMap<>(schema.columns());
    columns.put(altered.name(), altered);
    return obstacle(columns, () -> Casts.NONE);
  }

  private Optional<ServerFault> obstacle(Map<String, Column> table, Supplier<Casts> casts) {
    List<NativeBlock.Column> columns =
        table.values().stream()
            .filter(column -> column.isWritable() && column.type().supported())
            .map(
                column ->
                    new NativeBlock.Column(
                        column.name(),
                        column.type(),
                        ColumnEncoder.create(column.type(), schema.strictRules(), 0)))
            .toList();
    try {
      return columns.isEmpty()
          ? Optional.empty()
          : Optional.ofNullable(run(new NativeBlock(0, columns), casts.get()).rejection());
    } catch (ServerFault fault) {
      if (fault.mayPass() || fault.isBadLogin()) {
        throw fault;
      }
      return Optional.of(fault);
    }
  }

  public Outcome run(NativeBlock rows) {
    return run(rows, casts());
  }

  private Outcome run(NativeBlock rows, Casts casts) {
    NativeBlock block = only(rows, Probes.columnsRead(schema.root(), casts));
    return run(Probes.of(schema.root(), casts, Statement.BATCH, block.names(), false), block);
  }

  /** Says how a cast would change one of the rows, if an insert of them would succeed. */
  public Optional<String> changedByCast(RowEncoder encoder, Rows rows) {
    NativeBlock block = null;
    try {
      if (rows.size() == 0 || casts().isEmpty()) {
        return Optional.empty();
      }
      block = encoder.encode(rows);
      ServerFault rejection = run(block).rejection();
      return rejection == null || run(block, Casts.NONE).rejection() != null
          ? Optional.empty()
          : Optional.of(explain(block, rejection));
    } catch (ServerFault fault) {
      // The guard reports a table whose rows cannot be tried.
      fault.throwIfMayPass();
      return Optional.empty();
    } finally {
      Optional.ofNullable(block).ifPresent(NativeBlock::release);
    }
  }

  /** Returns the reason for a row that was rejected, naming the constraint or the view. */
  public String explain(NativeBlock row, ServerFault rejection) {
    NativeBlock block = only(row, columnsRead());
    for (Probe probe : singleProbes(block.names())) {
      ServerFault fault = run(List.of(probe), block).rejection();
      if (fault != null) {
        return probe.explain(fault);
      }
    }
    return rejection.getMessage() + " rejects the row";
  }

  /** Returns a probe for each reason to refuse a row that has these columns. */
  List<Probe> singleProbes(Collection<String> given) {
    return Probes.of(schema.root(), casts(), Statement.BATCH, given, true);
  }

  /** Has the server take one block after the other, and returns why it fails, or null. */
  @Nullable ServerFault runInOrder(Probe probe, List<NativeBlock> blocks) {
    Statement query = query(List.of(probe)).withBatch(blocks);
    try {
      return run(query.with(IN_ORDER)).rejection();
    } catch (ServerFault fault) {
      if (fault.isFixedSetting()) {
        // The order only serves a hint.
        return run(query).rejection();
      }
      throw fault;
    }
  }

  /** Returns a hash for each row, in order, of those expressions that involve no secret. */
  public List<Long> hashes(NativeBlock rows, String expressions) {
    Unknowns unknowns = Unknowns.NONE.in(schema.storage(), rows.names());
    String known =
        Fragment.of(expressions).split().stream()
            .map(Fragment::toString)
            .filter(expression -> !unknowns.affect(expression))
            .collect(Collectors.joining(", "));
    return numbers(rows, "sipHash64(toString(tuple(" + (known.isEmpty() ? "0" : known) + ")))");
  }

  /** Returns the value of an integer expression for each row, in order. */
  public List<Long> numbers(NativeBlock rows, String expression) {
    Definition table = schema.storage();
    NativeBlock block = only(rows, table.inputsOf(expression));
    String stored = Probes.stored(table, block.names(), table.columnsIn(expression));
    Statement query =
        computing("dry-run", "SELECT " + expression + " FROM " + stored)
            .with(IN_ORDER)
            .withBatch(block);
    return server.select(query).stream().map(row -> row.number(0)).toList();
  }

  /** Returns the column's DEFAULT for each row, in order. It fails if its cast changes a value. */
  List<@Nullable Object> defaults(
      Column column, NativeBlock rows, List<String> given, long maxBytes) {
    Definition table = schema.root().definition();
    String check =
        casts().in(table).stream()
            .filter(cast -> cast.column().equals(column))
            .map(cast -> ", " + Probes.throwUnless(cast.kept()))
            .collect(Collectors.joining());
    String stored = Probes.stored(table, given, Set.of(column.name()));
    Statement query =
        computing("defaults", "SELECT " + Sql.name(column.name()) + check + " FROM " + stored)
            .with(IN_ORDER)
            .with(Map.of("max_result_bytes", Long.toString(maxBytes)))
            .withBatch(rows);
    List<@Nullable Object> values = new ArrayList<>();
    server.select(query, row -> values.add(row.values().get(0)));
    return values;
  }

  private Outcome run(List<Probe> probes, NativeBlock block) {
    return probes.isEmpty() ? new Outcome(0, null) : run(query(probes).withBatch(block));
  }

  private Outcome run(Statement query) {
    try {
      List<Row> counts = server.select(query);
      return new Outcome(counts.stream().mapToLong(row -> row.number(0)).max().orElse(0), null);
    } catch (ServerFault fault) {
      if (fault.action() != Action.ISOLATE && !fault.mayBeFromRow()) {
        throw fault;
      }
      return new Outcome(0, fault);
    }
  }

  /** Whether a row that the table holds passes, if it is given with only these columns. */
  boolean passesOnStoredRow(List<String> given) {
    List<String> columns =
        schema.columns().values().stream()
            .filter(Column::isStored)
            .map(Column::name)
            .filter(given::contains)
            .toList();
    String row =
        "(SELECT %s FROM %s LIMIT 1)"
            .formatted(columns.isEmpty() ? "1" : Sql.names(columns), schema.name().sql());
    List<Probe> probes = Probes.of(schema.root(), casts(), row, columns, false);
    try {
      // Without a row there is no result, or else one that proves nothing.
      return !server.select(Statement.of("dry-run", "SELECT 1 FROM " + row)).isEmpty()
          && !server.select(query(probes)).isEmpty();
    } catch (ServerFault fault) {
      fault.throwIfMayPass();
      return false;
    }
  }

  private static Statement query(List<Probe> probes) {
    String sql = probes.stream().map(Probe::sql).collect(Collectors.joining("\nUNION ALL "));
    return computing("dry-run", sql);
  }

  private static Statement computing(String purpose, String sql) {
    return Statement.of(purpose, sql).with(SETTINGS).asInsertComputes();
  }

  /** The server reads an attached table far more slowly than an insert, so each column counts. */
  private static NativeBlock only(NativeBlock block, Set<String> names) {
    List<NativeBlock.Column> columns =
        block.columns().stream().filter(column -> names.contains(column.name())).toList();
    return new NativeBlock(
        block.rows(), columns.isEmpty() ? block.columns().subList(0, 1) : columns);
  }
}
