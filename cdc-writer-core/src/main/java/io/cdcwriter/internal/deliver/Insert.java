package io.cdcwriter.internal.deliver;

import io.cdcwriter.clickhouse.ErrorClassifier.Action;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.codec.NativeBlock;
import io.cdcwriter.internal.deliver.LookUp.Found;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** Stores one block once: it sends the same bytes, under a token that changes only if it must. */
public final class Insert {
  /**
   * What the inserts of one batch share.
   *
   * @param rows names the batch in messages
   */
  record Route(
      Server server,
      Retry retry,
      Journal journal,
      Window window,
      ViewSession views,
      Schema schema,
      Limits limits,
      String rows) {}

  private static final String ORPHANED =
      "a server may have failed after it logged their token and before it stored them";

  private final Route route;
  private final Schema schema;
  private final Limits limits;
  private final NativeBlock block;
  private final LookUp lookUp;
  private final List<String> columns;
  private final Map<String, String> settings = new HashMap<>();
  private Token token = new Token();
  private boolean renewed;

  /** A deduplication token, and what is known of the attempts that failed under it. */
  private static final class Token {
    final String text = UUID.randomUUID().toString();
    boolean mayBeLogged;
    long sentAt;
    boolean commitMayHaveFailed;
  }

  Insert(Route route, NativeBlock block, boolean distinctKeys) {
    this.route = route;
    this.block = block;
    schema = route.schema;
    limits = route.limits;
    lookUp = new LookUp(route.server, schema, block);
    columns = block.columns().stream().map(NativeBlock.Column::name).toList();
    settings.put("log_comment", "cdc-writer insert");
    settings.put("max_partitions_per_insert_block", String.valueOf(limits.partitions()));
    if (distinctKeys) {
      settings.put("optimize_on_insert", "0");
    }
    Map<String, Column> all = schema.columns();
    if (columns.stream()
        .map(all::get)
        .anyMatch(column -> column.kind() == Column.Kind.MATERIALIZED)) {
      settings.put("insert_allow_materialized_columns", "1");
    }
  }

  /** Stores rows with distinct keys that come from no stream, whatever their partitions. */
  public static void store(
      Services services, Retry retry, Schema schema, NativeBlock block, String rows) {
    Route route =
        new Route(
            services.server(),
            retry,
            new Journal(schema.name().toString(), services.settings().listener()),
            new Window(services.server()),
            new ViewSession(services.server(), schema),
            schema,
            Limits.of(schema).withAnyPartitions(),
            rows);
    new Insert(route, block, true).run();
  }

  void run() {
    route.retry.run(this::attempt);
    // Rows that a policy hides look missing too. They have now been doubled, which must be said.
    if (renewed && limits.duplicatesMatter() && !lookUp.run(route.retry).exact()) {
      throw inDoubt("they could not be found, not even after an insert under a new token");
    }
  }

  /** Whether an attempt that failed may have stored rows. */
  boolean mayHaveLanded() {
    return renewed || token.mayBeLogged;
  }

  private void attempt() {
    if (token.mayBeLogged) {
      OrphanTokens orphans = orphans();
      if (limits.duplicatesMatter() ? resendCounted(orphans) : resendVersioned(orphans)) {
        return;
      }
      route.journal.warn(
          "{}: sending {} under a new token, since the server may have kept only the old one",
          route.rows);
      token = new Token();
      renewed = true;
    }
    send();
  }

  /** Returns whether the rows are stored. The old token also stops a late first attempt. */
  private boolean resendVersioned(OrphanTokens orphans) {
    send();
    return !orphans.canArise()
        || (!orphanIsLikely(orphans) && glance().filter(Found::exact).isPresent());
  }

  /** Returns false only if none of the rows is stored, as a second copy would count. */
  private boolean resendCounted(OrphanTokens orphans) {
    Optional<OrphanTokens.Drops> before =
        orphanIsLikely(orphans) ? orphans.dropsSoFar() : Optional.empty();
    // Last, as the other queries may have waited for long.
    Optional<String> forgotten = route.window.doubt(schema, limits, columns, token.sentAt);
    if (forgotten.isPresent()) {
      throw inDoubt("their insert may have been stored, and " + forgotten.get());
    }
    send();
    if (renewed || !orphans.canArise()) {
      return true;
    }
    if (orphanIsLikely(orphans)) {
      return before.filter(orphans::nothingDroppedSince).isPresent() || findAllOrNone();
    }
    // A failed commit's error can be lost like any reply. A delete is likelier, so none is resent.
    Optional<Found> found = hasTtl() ? Optional.empty() : glance();
    if (found.isPresent() && !found.get().each()) {
      throw unexplained(found.get());
    }
    return true;
  }

  /** Returns true for all and false for none. Anything else is in doubt. */
  private boolean findAllOrNone() {
    Optional<String> obstacle = lookUp.obstacle();
    if (obstacle.isPresent()) {
      throw inDoubt(ORPHANED + ", and " + obstacle.get());
    }
    Found found = lookUp.run(route.retry);
    if (!found.exact() && (found.rows() > 0 || hasTtl())) {
      throw unexplained(found);
    }
    return found.exact();
  }

  /** Looks the rows up, unless that is impossible, denied or slow. */
  private Optional<Found> glance() {
    try {
      return lookUp.obstacle().isPresent()
          ? Optional.empty()
          : Optional.of(lookUp.run(route.retry.brief()));
    } catch (ServerFault fault) {
      route.journal.warn(
          "{}: a retried insert could not be checked: {}", String.valueOf(fault.getMessage()));
      return Optional.empty();
    }
  }

  private Stop unexplained(Found found) {
    return inDoubt(
        "the table has %s rows that equal the %s sent, so %s, unless a delete, an update or a TTL came since"
            .formatted(found.rows(), block.rows(), ORPHANED));
  }

  private boolean orphanIsLikely(OrphanTokens orphans) {
    return orphans.canArise()
        && (token.commitMayHaveFailed || orphans.serverStartedSince(token.sentAt));
  }

  private boolean hasTtl() {
    return !schema.storage().ttls().isEmpty();
  }

  private OrphanTokens orphans() {
    return new OrphanTokens(route.server, route.retry, schema);
  }

  private void send() {
    long now = System.nanoTime();
    settings.put(Server.TOKEN, token.text);
    try {
      route.views.send(
          token.mayBeLogged,
          session -> {
            Map<String, String> all = new HashMap<>(settings);
            all.putAll(session);
            route.server.insert(schema.name(), block, all);
          });
    } catch (ServerFault fault) {
      if (!token.mayBeLogged && leavesRows(fault)) {
        token.mayBeLogged = true;
        token.sentAt = now;
      }
      token.commitMayHaveFailed |= orphans().mayFollow(fault);
      // Smaller inserts would need new tokens, so all that is left is to hope for more memory.
      boolean cannotSplit =
          fault.action() == Action.SPLIT && mayHaveLanded() && limits.duplicatesMatter();
      throw cannotSplit ? fault.asPassing() : fault;
    }
  }

  /** Sharpens the classifier's verdict by what is known of the table. */
  private boolean leavesRows(ServerFault fault) {
    if (fault.code() == 0 || fault.isInView()) {
      return fault.mayHaveLanded();
    }
    return switch (fault.action()) {
      case ISOLATE -> limits.rehearse();
      case SPLIT -> schema.isDistributed() || (fault.mayHaveLanded() && !limits.atomic());
      case WAIT -> schema.isDistributed() || fault.mayHaveLanded();
      case REFRESH, STOP -> fault.mayHaveLanded();
    };
  }

  private Stop inDoubt(String reason) {
    return Stop.inDoubt(route.rows, reason, null);
  }
}
