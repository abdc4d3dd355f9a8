package io.cdcwriter.internal.insert;

import org.jspecify.annotations.Nullable;

/** What is known of an insert. Its token changes only once a check has shown that it must. */
public sealed interface InsertState {
  static InsertState initial() {
    return new Unsent(0);
  }

  /** Nothing is stored under its token, which is the one after so many others. */
  record Unsent(int renewals) implements InsertState {}

  /** An attempt that began at this time may have stored its rows, or only its token. */
  record Unknown(int renewals, long sentAt, boolean commitMayHaveFailed) implements InsertState {}

  /** A resend that began at this time was accepted, which does not prove that it is stored. */
  record Unverified(Unknown before, OrphanTokens.@Nullable Drops dropsBefore, long resentAt)
      implements InsertState {}

  record Stored() implements InsertState {}

  default boolean mayHaveLanded() {
    return !equals(initial());
  }

  /** Returns the state after an attempt that began at the given time. A pure function. */
  default InsertState after(Outcome outcome, long startedAt, boolean duplicatesMatter) {
    Unknown unknown =
        this instanceof Unsent unsent
            ? new Unknown(unsent.renewals, startedAt, false)
            : this instanceof Unverified unverified ? unverified.before : (Unknown) this;
    if (outcome instanceof Outcome.Checked checked) {
      return checked.stored() ? new Stored() : new Unsent(unknown.renewals + 1);
    }
    if (outcome instanceof Outcome.Accepted accepted) {
      // Rows that a policy hides look missing too. A new token has doubled them, which must be
      // said.
      boolean proven = this instanceof Unsent && (unknown.renewals == 0 || !duplicatesMatter);
      return proven ? new Stored() : new Unverified(unknown, accepted.dropsBefore(), startedAt);
    }
    Outcome.Failed failed = (Outcome.Failed) outcome;
    return failed.leftRows()
        ? new Unknown(
            unknown.renewals, unknown.sentAt, unknown.commitMayHaveFailed || failed.inCommit())
        : this;
  }
}
