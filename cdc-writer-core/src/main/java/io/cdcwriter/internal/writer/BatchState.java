package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.bind.Alterer;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.InsertState;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Where a batch stands. One that has settled leaves its queue, and so has no state. */
sealed interface BatchState {
  /** Returns what moves a batch on from this state, once it has its turn. */
  Command command();

  /** Returns the encoded inserts that are not yet stored. */
  default List<Insert> inserts() {
    return List.of();
  }

  /** It still takes changes. */
  record Open() implements BatchState {
    @Override
    public Command command() {
      return Command.ENCODE;
    }
  }

  /**
   * It is complete, and not encoded for the table as that is now.
   *
   * @param command a check that has to come first, or else how it is to be encoded
   * @param checked the checks that were made for it, each of which is made once so that this ends
   */
  record Ready(Command command, Set<Command> checked) implements BatchState {
    static final Ready NEW = new Ready(Command.ENCODE_AHEAD, Set.of());

    Ready after(Command check) {
      Set<Command> all = EnumSet.of(check);
      all.addAll(checked);
      return new Ready(Command.ENCODE, all);
    }
  }

  /** Encoding has blamed a row or a column, which must not rest on a stale schema. */
  record Blaming(Ready from, Event finding) implements BatchState {
    @Override
    public Command command() {
      return Command.CHECK_BLAME;
    }

    @Override
    public List<Insert> inserts() {
      return finding instanceof Event.Encoded encoded ? encoded.inserts() : List.of();
    }
  }

  /** It needs the writer's own DDL. */
  record Altering(Alterer alterer) implements BatchState {
    @Override
    public Command command() {
      return Command.ALTER;
    }
  }

  /** Its inserts are encoded, and nothing of them is stored. */
  record Encoded(Encoding encoding, List<Insert> inserts) implements BatchState {
    @Override
    public Command command() {
      return Command.SEND;
    }

    Sending start() {
      return new Sending(encoding, inserts, InsertState.initial(), 0);
    }
  }

  /**
   * Its inserts are sent one after another.
   *
   * @param first what is known of the first of them
   * @param stored how many came before those
   */
  record Sending(Encoding encoding, List<Insert> inserts, InsertState first, int stored)
      implements BatchState {
    @Override
    public Command command() {
      return Command.SEND;
    }

    boolean mayHaveLanded() {
      return stored > 0 || first.mayHaveLanded();
    }
  }

  /** The server has refused its first insert as too large. */
  record Splitting(Sending sending, boolean byPartition) implements BatchState {
    @Override
    public Command command() {
      return Command.SPLIT;
    }

    @Override
    public List<Insert> inserts() {
      return sending.inserts;
    }
  }

  /** Its good rows are stored, and its bad ones go to the dead-letter store. */
  record SettingAside(Encoding encoding, int stored) implements BatchState {
    @Override
    public Command command() {
      return Command.SET_ASIDE;
    }
  }

  /** It is stored, unless DDL has damaged it. A check from after this time settles it. */
  record Acknowledged(long at) implements BatchState {
    @Override
    public Command command() {
      return Command.CHECK;
    }
  }
}
