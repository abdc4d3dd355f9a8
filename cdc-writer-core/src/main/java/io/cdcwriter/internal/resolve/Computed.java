package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.Grouping;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.ErrorRules.Action;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the server computes for rows that are not stored yet. A pass over the changes notes the rows
 * that it lacks answers for, they are fetched together, and the pass is made again.
 */
final class Computed {
  private static final Object ABSENT = new Object();

  private final RowEncoder encoder;
  private final Server server;
  private final Definition table;
  private final String expressions;
  private final Set<String> read;
  private final List<Slot> inputs;
  private final Map<List<@Nullable Object>, Row> answers = new HashMap<>();
  private final Set<List<@Nullable Object>> asked = new HashSet<>();
  private final Map<BitSet, Rows> openByShape = new HashMap<>();

  /**
   * Asks nothing yet.
   *
   * @param alsoBy further columns in which rows must agree to share an answer
   */
  Computed(RowEncoder encoder, Server server, String expressions, List<Slot> alsoBy) {
    this.encoder = encoder;
    this.server = server;
    this.expressions = expressions;
    table = encoder.binding().schema().storage();
    read = table.inputsOf(expressions);
    inputs =
        encoder.binding().slots().stream()
            .filter(slot -> read.contains(slot.name()) || alsoBy.contains(slot))
            .toList();
  }

  /** Whether it can be run as the server prints it, with no secret left out. */
  static boolean isPossible(Definition table, String expression) {
    return !Expressions.hasSecret(expression)
        && table.inputsOf(expression).stream()
            .map(table.columns()::get)
            .noneMatch(column -> Expressions.hasSecret(column.expression()));
  }

  List<Slot> inputs() {
    return inputs;
  }

  /** Returns nothing until it has been fetched. The row must stay as it is until then. */
  Optional<Row> of(int change, DerivedRow row) {
    List<@Nullable Object> question = question(row);
    if (asked.add(question)) {
      Rows one = new Rows(1);
      one.add(change, row);
      openByShape
          .computeIfAbsent(Grouping.shape(encoder, inputs, one, 0), shape -> new Rows(0))
          .add(change, row);
    }
    return Optional.ofNullable(answers.get(question));
  }

  private List<@Nullable Object> question(DerivedRow row) {
    List<@Nullable Object> values = new ArrayList<>(inputs.size());
    inputs.forEach(slot -> values.add(row.has(slot) ? row.get(slot) : ABSENT));
    return values;
  }

  /** Returns whether any answer was lacking. */
  boolean fetch() {
    boolean lacking = !openByShape.isEmpty();
    for (Rows rows : openByShape.values()) {
      List<Row> results = select(rows);
      for (int row = 0; row < rows.size(); row++) {
        answers.put(question(Objects.requireNonNull(rows.derived(row))), results.get(row));
      }
    }
    openByShape.clear();
    return lacking;
  }

  private List<Row> select(Rows rows) {
    List<Slot> given = inputs.stream().filter(slot -> encoder.gives(slot, rows, 0)).toList();
    // A block needs a column to have rows.
    NativeBlock block =
        encoder.encode(rows, given.isEmpty() ? encoder.binding().keys().key() : given);
    Statement query = Statement.of("dry-run", sql(block));
    boolean mayGiveJson =
        encoder.binding().slots().stream()
            .anyMatch(slot -> slot.column().type().contains(StorageType.Json.class));
    try {
      return server.select(
          (mayGiveJson ? query : query.asInsertComputes())
              .with(DryRun.SETTINGS)
              .with(JsonCopies.settings(server, encoder.binding()))
              .with(Map.of("max_threads", "1"))
              .withBatch(block));
    } catch (ServerFault fault) {
      // In smaller batches the row that it fails on needs no answer, or is blamed alone.
      boolean fromRow = fault.action() == Action.ISOLATE || fault.mayBeFromRow();
      throw fromRow && encoder.range().size() > 1 ? new RowEncoder.TooLarge() : fault;
    } finally {
      block.release();
    }
  }

  private String sql(NativeBlock block) {
    Set<String> leftOut = new LinkedHashSet<>(read);
    block.columns().forEach(column -> leftOut.remove(column.name()));
    String filled =
        leftOut.stream()
            .map(table.columns()::get)
            .map(column -> ", " + defaultOf(column) + " AS " + Sql.name(column.name()))
            .collect(Collectors.joining());
    return "SELECT %s FROM (SELECT *%s FROM %s)".formatted(expressions, filled, Statement.BATCH);
  }

  private static String defaultOf(Column column) {
    String type = column.type().text();
    return column.isComputed()
        ? Sql.cast(column.expression(), type)
        : "defaultValueOfTypeName(" + Sql.text(type) + ")";
  }
}
