package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.schema.ConsistentReads;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.schema.TableLocation;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.transport.Grants;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.transport.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The mutations that have yet to change a table's values. They pass over rows that are written
 * after them, so a patch that built on the row as it still is would undo them.
 *
 * <p>From ClickHouse 25.8 a query can apply most of them as it reads. For the others the table
 * waits. One that starts between a patch's read and its insert is always missed.
 *
 * @param conditions one for the rows of each; "1" where they cannot be told
 * @param mayBeApplied whether a query can read the rows as they will be
 * @param seen false if the user may not list them, so that there may be none
 */
record Mutations(List<String> conditions, boolean mayBeApplied, boolean seen) {
  static final Mutations NONE = new Mutations(List.of(), false, true);

  static final Map<String, String> APPLY = Map.of("apply_mutations_on_fly", "1");

  /** What a query gets that is to apply one with a subquery, a clock or a random number. */
  private static final int BAD_ARGUMENTS = 36;

  private static final String ANY_ROW = "1";

  static Mutations pending(Server server, Schema schema, PatchMemory memory) {
    boolean applies = server.version().atLeast(25, 8);
    Optional<List<Row>> commands = Grants.ifAllowed(() -> commands(server, schema));
    if (commands.isEmpty()) {
      memory.lacksGrant(
          "The user may not see pending mutations, so a patch can undo %s."
              .formatted(applies ? "a CLEAR COLUMN or a MATERIALIZE COLUMN" : "one"),
          "GRANT SELECT ON system.mutations TO <user>;");
      // Where the server can, it applies whatever there is, and fails if that is not possible.
      return applies ? new Mutations(List.of(ANY_ROW), true, false) : NONE;
    }
    List<String> conditions = new ArrayList<>();
    for (Row row : commands.get()) {
      Fragment printed = Fragment.of(row.text(0));
      Fragment command = printed.has(0, "(") ? printed.inside(0) : printed;
      if (command.has(0, "UPDATE") || command.has(0, "DELETE")) {
        String where =
            command.slice(command.find(1, Set.of("WHERE")) + 1, command.size()).toString();
        conditions.add(where.isEmpty() || Expressions.hasSecret(where) ? ANY_ROW : where);
      } else if (command.has(1, "COLUMN")
          && (command.has(0, "CLEAR") || command.has(0, "MATERIALIZE"))) {
        conditions.add(ANY_ROW);
        applies = false;
      }
    }
    return conditions.isEmpty() ? NONE : new Mutations(conditions, applies, true);
  }

  private static List<Row> commands(Server server, Schema schema) {
    String sql =
        schema
            .root()
            .withShards()
            .filter(table -> table.shards() == null)
            .map(Target::location)
            .distinct()
            .map(
                table ->
                    "SELECT DISTINCT command FROM %s WHERE %s AND NOT is_done"
                        .formatted(
                            TableLocation.systemTable(table.cluster(), "mutations"),
                            table.name().condition()))
            .collect(Collectors.joining(" UNION ALL "));
    // A replica learns of another's mutations as it catches up.
    return sql.isEmpty()
        ? List.of()
        : new ConsistentReads(server, schema).select(Statement.of("mutations", sql));
  }

  /** Returns those to wait for, after a query that was to apply them has failed. */
  Mutations after(ServerFault fault) {
    return seen || fault.code() == BAD_ARGUMENTS ? this : NONE;
  }

  /**
   * Fails as a passing fault does, if any of these rows awaits a mutation.
   *
   * @param rows a FROM and a WHERE clause, which may read the keys
   */
  void requireNoneFor(ConsistentReads reads, String rows, NativeBlock keys) {
    if (conditions.isEmpty()) {
      return;
    }
    try {
      if (!anyMeets("(" + String.join(") OR (", conditions) + ")", reads, rows, keys)) {
        return;
      }
    } catch (ServerFault fault) {
      fault.throwIfMayPass();
      // A condition may read what this user may not. Any row may meet it then.
      if (!anyMeets(ANY_ROW, reads, rows, keys)) {
        return;
      }
    }
    throw ServerFault.notYet(
        "a patch waits for a mutation of its row to finish. See system.mutations; let merges run,"
            + " or end it with KILL MUTATION");
  }

  private static boolean anyMeets(
      String condition, ConsistentReads reads, String rows, NativeBlock keys) {
    String sql = "SELECT 1 %s AND (%s) LIMIT 1".formatted(rows, condition);
    Statement query = Statement.of("mutations", sql).with(ReadBack.NULLS_MATCH).withBatch(keys);
    return !reads.select(query).isEmpty();
  }
}
