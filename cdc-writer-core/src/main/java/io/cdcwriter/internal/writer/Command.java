package io.cdcwriter.internal.writer;

/** One attempt at a piece of work for a batch. None of them sleeps between attempts. */
enum Command {
  /** Looks for outside DDL and truncates, and settles what is sound. So do all the checks. */
  CHECK,
  /** Comes before a patch, which would not carry over a column that the schema lacks. */
  CHECK_BASE,
  CHECK_BLAME,
  /** Also reads the table's truncates again, before one is added. */
  CHECK_TRUNCATES,
  /** Also reads the table's truncates again, before a change is skipped for one. */
  CHECK_SKIPPED,
  /** Also reads the schema again, as a field has no column or the server has refused one. */
  CHECK_COLUMNS,
  ENCODE,
  /** Encodes while the batch before is sent, unless that takes stored rows or finds a bad one. */
  ENCODE_AHEAD,
  ALTER,
  TRUNCATE,
  SEND,
  SPLIT,
  SET_ASIDE,
  /** Settles what it can, and reports that the table has stopped. */
  STOP;

  /** Whether it may find another schema, so that no insert can be under way. */
  boolean isCheck() {
    return switch (this) {
      case CHECK, CHECK_BASE, CHECK_BLAME, CHECK_TRUNCATES, CHECK_SKIPPED, CHECK_COLUMNS -> true;
      default -> false;
    };
  }
}
