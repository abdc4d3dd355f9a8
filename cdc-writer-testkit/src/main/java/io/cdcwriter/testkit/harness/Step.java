package io.cdcwriter.testkit.harness;

import org.jspecify.annotations.Nullable;

/**
 * One thing that happens in a {@link Schedule}. A step adapts to what came before it, so that every
 * list of steps is a story that a real source could tell.
 */
public sealed interface Step {
  /**
   * The source changes a row. Where the row does not exist, it is inserted instead.
   *
   * @param newId where a key move goes; if that id is taken, the row stays where it is
   */
  record Write(Edit edit, Flaw flaw, int id, int newId, int shelf, @Nullable String note)
      implements Step {}

  /**
   * The source sends its last few changes again. Where each must count once, the pipeline is
   * restarted for that.
   */
  record Repeat(int changes) implements Step {}

  /**
   * The last change arrives before up to this many earlier ones. It passes a change to its own key
   * only if no change to that key needs the stored row.
   */
  record Overtake(int changes) implements Step {}

  /** The next insert, or else the next request of any other kind, meets a mishap. */
  record Inject(Mishap mishap, boolean onInsert) implements Step {}

  /** Someone else alters the table. */
  record Alter(Ddl ddl, Moment moment) implements Step {}

  /** The load balancer in front of the replicas changes its policy. */
  record Route(Routing routing) implements Step {}

  /** Something happens to the replicas. It ends by itself. */
  record Disrupt(Disruption disruption, Moment moment) implements Step {}

  /** The steps that need no details. */
  enum Action implements Step {
    FLUSH,
    /** The pipeline dies, and another replays from its safe offset. */
    CRASH,
    /** {@code OPTIMIZE TABLE FINAL}. */
    MERGE,
    /**
     * The pipeline dies, its tables are truncated or else dropped and created, and another starts
     * from offset 1.
     */
    RELOAD,
    /** A patch has a null in a misspelt field. The next flush must throw. */
    MISSPELT_FIELD,
    /** A note is too short for its FixedString. The next flush must throw. */
    SHORT_NOTE,
    /** A new pipeline gets an upsert below every stored version. The next flush must throw. */
    LOSING_VERSION
  }

  /** How a {@link Write} reaches the pipeline. On an append-only table each is an upsert. */
  enum Edit {
    UPSERT,
    /** An update with its whole old image. */
    UPDATE,
    /** An update of the key, with its whole old image. */
    MOVE,
    /** An update of the key, whose old image is the key alone. */
    MOVE_BY_KEY,
    /** A patch that changes the key. */
    MOVE_BY_PATCH,
    /** A vacate and then a patch, of one version. */
    MOVE_IN_TWO,
    PATCH_AMOUNT,
    PATCH_SHELF_AND_NOTE,
    /** A delete with the whole row. */
    DELETE,
    DELETE_BY_KEY,
    TRUNCATE
  }

  /** What is wrong with a {@link Write}. A bad change must be a dead letter and have no effect. */
  enum Flaw {
    NONE,
    OUT_OF_RANGE,
    NULL_IN_REQUIRED_COLUMN,
    TEXT_FOR_NUMBER,
    /** Not on append-only tables. */
    NO_KEY,
    /** Bad only where a constraint or a view rejects it. */
    NEGATIVE_AMOUNT,
    /** A patch is sent although its row does not exist. */
    NO_ROW,
    /** Bad only where a view's target or a computed column is narrower. */
    LARGE_AMOUNT
  }

  /** What the network or the server does to a request. */
  enum Mishap {
    LOST_REPLY,
    RESET,
    RESET_AFTER_COMMIT,
    CUT_BODY,
    CUT_REPLY,
    /** The connection closes, yet the request reaches the server later, after its retry. */
    LATE_ARRIVAL,
    HTTP_429,
    HTTP_503,
    HTTP_502_AFTER_COMMIT,
    HTTP_504_AFTER_COMMIT,
    /** A 200 from something that is not ClickHouse. */
    FOREIGN_200,
    TOO_MANY_PARTS,
    MEMORY_LIMIT,
    READ_ONLY,
    TIMEOUT_AFTER_COMMIT,
    UNKNOWN_STATUS_AFTER_COMMIT,
    /** The pipeline may stop. */
    ACCESS_DENIED,
    CRASH_BEFORE_COMMIT,
    CRASH_AFTER_COMMIT
  }

  /**
   * Other people's DDL. On an append-only table the pipeline may stop at any that touches a column
   * of the source, since writing again could duplicate rows.
   */
  enum Ddl {
    /** Adds a column that the source does not know, or drops it if it is there. */
    UNRELATED_COLUMN,
    /** Makes {@code amount} an Int64. */
    WIDEN,
    /** Makes {@code note} MATERIALIZED. Skipped where a patch may leave that column out. */
    MATERIALIZE,
    /**
     * Renames {@code amount}. The pipeline may stop, and the name is restored before it restarts.
     * Skipped where no replay could mend a damaged row: on append-only tables, and during an insert
     * if the log has a patch.
     */
    RENAME,
    /** Copies the table and exchanges it with the copy, as a migration does. */
    EXCHANGE
  }

  /** Which replica gets a request, among those that can be reached. */
  enum Routing {
    /** The one that got the request before. */
    STICKY,
    /** The next one, and then as {@link #STICKY}. */
    SWITCH,
    ROUND_ROBIN,
    RANDOM
  }

  /**
   * What goes wrong with the replicas. Each also starts a {@link #LAG}. "The replica" is the one
   * that got the latest request.
   */
  enum Disruption {
    /** No replica fetches parts, until a request waits there or a second has passed. */
    LAG,
    /** The replica refuses its next few writes. The proxy gives the errors. */
    READ_ONLY,
    /** The replica's next few requests go to another. During an insert, its reply is lost. */
    UNREACHABLE,
    /** The replica gets SIGKILL, and is started again. */
    KILL,
    /** The coordinator gets SIGKILL, and is started again. */
    KILL_COORDINATOR
  }

  /** When an {@link Alter} or a {@link Disrupt} happens. */
  enum Moment {
    NOW,
    /** The server has begun the next insert and has not committed it. */
    DURING_INSERT,
    /** The server has committed the next insert and the pipeline has not heard of it. */
    AFTER_INSERT
  }
}
