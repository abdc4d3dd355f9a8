package io.cdcwriter.internal.insert;

import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.ErrorRules.Action;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Makes attempts at the inserts of one table, one at a time, and says how each has ended. */
public final class Inserter {
  private final Services services;
  private final TableEvents events;
  private final Schema schema;
  private final InsertPolicy policy;
  private final OrphanTokens orphans;
  private final DeduplicationWindow window;
  private final EarlierRows earlier;
  private final ViewSession views;

  public Inserter(Services services, TableEvents events, Schema schema, InsertPolicy policy) {
    this.services = services;
    this.events = events;
    this.schema = schema;
    this.policy = policy;
    orphans = new OrphanTokens(services.server(), services.clock(), schema);
    window = new DeduplicationWindow(services.server(), services.clock(), schema, policy);
    earlier = new EarlierRows(services.server(), services.clock(), schema);
    views = new ViewSession(services.server(), schema);
  }

  /** Stores an insert from the caller's thread. */
  public void store(Insert insert, String rows, Retry retry) {
    InsertState[] state = {InsertState.initial()};
    retry.run(
        () -> {
          while (!(state[0] instanceof InsertState.Stored)) {
            long startedAt = services.clock().nanos();
            Outcome outcome = attempt(insert, state[0], rows);
            state[0] = state[0].after(outcome, startedAt, policy.duplicatesMatter());
            if (outcome instanceof Outcome.Failed failed) {
              throw failed.fault();
            }
          }
        });
  }

  /**
   * Sends the insert, or checks what its last attempt has stored.
   *
   * @param rows names its rows in messages
   * @throws Stop it cannot be known whether they are stored
   */
  public Outcome attempt(Insert insert, InsertState state, String rows) {

    try {
      if (state instanceof InsertState.Unsent unsent) {
        window.prepare();
        if (unsent.renewals() == 0) {
          earlier.note(insert);
        }
        return send(insert, unsent.renewals(), false, null);
      }
      RetryCheck check =
          new RetryCheck(services, events, schema, orphans, window, earlier, insert, rows);
      if (state instanceof InsertState.Unverified unverified) {
        return check.afterResend(unverified);
      }
      InsertState.Unknown unknown = (InsertState.Unknown) state;
      OrphanTokens.Drops drops = check.dropsBeforeResend(unknown);
      // Last, as the other queries may have waited for long.
      Optional<Outcome> instead = check.insteadOfResend(unknown);
      return instead.orElseGet(() -> send(insert, unknown.renewals(), true, drops));
    } catch (ServerFault fault) {
      return new Outcome.Failed(fault, false, false);
    }
  }

  private Outcome send(
      Insert insert, int renewals, boolean resending, OrphanTokens.@Nullable Drops drops) {
    try {
      views.send(
          resending,
          session ->
              services
                  .server()
                  .insert(schema.name(), insert.block(), settings(insert, renewals, session)));
      window.inserted(!resending);
      if (!resending) {
        earlier.stored();
      }
      return new Outcome.Accepted(drops);
    } catch (ServerFault fault) {
      boolean leftRows = leavesRows(fault);
      // Smaller inserts would need new tokens, so all that is left is to hope for more memory.
      boolean cannotSplit =
          fault.action() == Action.SPLIT
              && policy.duplicatesMatter()
              && (leftRows || resending || renewals > 0);
      return new Outcome.Failed(
          cannotSplit ? fault.passingFor(Duration.ofMinutes(5)) : fault,
          leftRows,
          orphans.mayFollow(fault));
    } catch (RuntimeException | Error e) {
      // The request may have left, so what follows must keep its token.
      return new Outcome.Failed(ServerFault.unexpected(e), true, false);
    }
  }

  private Map<String, String> settings(Insert insert, int renewals, Map<String, String> session) {
    Map<String, String> settings = new HashMap<>(session);
    settings.put("log_comment", "cdc-writer insert");
    settings.put(Server.TOKEN, insert.id() + "-" + renewals);
    // The server refuses an id that is in use, and an earlier attempt may still be running.
    settings.put(Server.QUERY_ID, insert.id() + "-" + UUID.randomUUID());
    settings.put("max_partitions_per_insert_block", String.valueOf(policy.partitions()));
    if (insert.keysSeldomRepeat()) {
      // It would find little to merge, and can double the time of an insert. The price is that
      // FINAL may read the part more slowly until it has been merged.
      settings.put("optimize_on_insert", "0");
    }
    Map<String, Column> columns = schema.columns();
    if (insert.columns().stream()
        .map(columns::get)
        .anyMatch(column -> column.kind() == Column.Kind.MATERIALIZED)) {
      settings.put("insert_allow_materialized_columns", "1");
    }
    return settings;
  }

  /** Sharpens the classifier's verdict by what is known of the table. */
  private boolean leavesRows(ServerFault fault) {
    if (fault.code() == 0 || fault.isInView()) {
      return fault.mayHaveLanded();
    }
    return switch (fault.mayBeFromExpression() ? Action.ISOLATE : fault.action()) {
      case ISOLATE -> policy.needsDryRun();
      case SPLIT -> schema.isDistributed() || (fault.mayHaveLanded() && !policy.atomic());
      case WAIT -> schema.isDistributed() || fault.mayHaveLanded();
      case REFRESH, STOP -> fault.mayHaveLanded();
    };
  }
}
