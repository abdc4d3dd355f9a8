package io.cdcwriter.internal.resolve;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Keys;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.ChangeValidator;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Target;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds tombstones and picks their versions.
 *
 * <p>A tombstone takes its change's version, so that it beats every older row whenever that
 * arrives. But if a row moves to another partition and keeps its sorting key, a tombstone of the
 * same version can beat the new row under FINAL. That one takes the version before. So does that of
 * any move, if a view's target may hold both rows under one key.
 */
final class Tombstones {
  private record Undecided(Edit edit, DerivedRow tombstone, Position from, Position to) {}

  private final Binding binding;
  private final Keys keys;
  private final boolean hasCopy;
  private final List<Undecided> undecided = new ArrayList<>();

  Tombstones(Binding binding) {
    this.binding = binding;
    keys = binding.keys();
    hasCopy =
        binding.schema().views().stream()
            .flatMap(view -> Stream.ofNullable(view.target()))
            .flatMap(Target::withShards)
            .map(Target::definition)
            .anyMatch(Tombstones::keepsLatest);
  }

  /** With its version in its key, a table is a history, whose older rows have to stay. */
  private static boolean keepsLatest(Definition table) {
    return table.engine().versionColumn().stream()
        .anyMatch(version -> !table.sortingColumns().contains(version));
  }

  /** Whether the version places a row, so that only a tombstone of its own version lands on it. */
  boolean needsOldVersion(Edit edit, History.Known old) {
    Slot version = binding.version();
    return version != null
        && isOlder(old, edit)
        && keys.position().contains(version)
        && !keys.key().contains(version);
  }

  private static boolean isOlder(History.Known old, Edit edit) {
    return old.version() != null && edit.version() != null && !old.version().equals(edit.version());
  }

  /** Whether a view's target may hold a key's rows in one place, wherever the table has them. */
  boolean hasCopy() {
    return hasCopy;
  }

  /** Returns a tombstone at the change's version. */
  DerivedRow of(
      Edit edit,
      Position position,
      DerivedRow values,
      Collection<Slot> kept,
      DerivedRow.Kind kind) {
    if (binding.deleted() == null) {
      throw new Stop(
          binding.buffer().change(edit.change())
              + " moves a row, so its old position has to be deleted. "
              + ChangeValidator.NEEDS_TOMBSTONES);
    }
    DerivedRow tombstone = new DerivedRow(binding.slots().size(), kind, values.lineage());
    tombstone.copy(values, kept.stream().filter(slot -> slot != binding.version()).toList());
    position.copyTo(tombstone);
    setVersion(tombstone, edit.version());
    return tombstone;
  }

  /** Lowers the version of a moved row's tombstone, if it could otherwise hide the new row. */
  void keepBelow(Edit edit, DerivedRow tombstone, History.Known old, Position to) {
    Position from = old.position();
    if (hasCopy && from.key().equals(to.key()) && isOlder(old, edit)) {
      lower(edit, tombstone, old.version());
      return;
    }
    // Within a partition the later row wins a tie, but a patch's tombstone comes after its row.
    boolean losesTie =
        edit.operation() != Operation.PATCH
            && from.isKnown()
            && to.isKnown()
            && from.differs(to, keys.sorting())
            && !from.differs(to, keys.partition());
    if (losesTie || from.differs(to, keys.bare())) {
      return;
    }
    lower(edit, tombstone, old.version());
    if (from.differs(to, keys.sorting())) {
      undecided.add(new Undecided(edit, tombstone, from, to));
    }
  }

  /** Whether the tombstone cannot hide its change's new row, even if it is written after it. */
  boolean spares(Edit edit, DerivedRow tombstone, Position from, Position to) {
    Slot version = binding.version();
    return from.differs(to, keys.bare())
        || (version != null && !Objects.equals(tombstone.get(version), edit.version()));
  }

  /** A time has no version before it, so the old row's own serves: of equals, the later wins. */
  void lower(Edit edit, DerivedRow tombstone, @Nullable Object oldVersion) {
    if (edit.version() instanceof Long number) {
      setVersion(tombstone, number == 0 ? 0 : number - 1);
    } else if (edit.version() instanceof BigInteger number) {
      setVersion(tombstone, number.signum() == 0 ? number : number.subtract(BigInteger.ONE));
    } else {
      setVersion(tombstone, oldVersion);
    }
  }

  /** Only the server knows whether a sorting expression changes with its inputs. */
  void decideVersions(RowEncoder encoder, DryRun dryRun) {
    if (undecided.isEmpty()) {
      return;
    }
    Rows pairs = new Rows(2 * undecided.size());
    for (Undecided move : undecided) {
      for (Position position : List.of(move.from(), move.to())) {
        DerivedRow derived = new DerivedRow(binding.slots().size(), DerivedRow.Kind.ROW, move);
        position.copyTo(derived);
        pairs.add(move.edit().change(), derived);
      }
    }
    NativeBlock block = encoder.encode(pairs);
    List<Long> hashes;
    try {
      hashes = dryRun.hashes(block, String.join(", ", binding.schema().storage().sortingKey()));
    } finally {
      block.release();
    }
    for (int i = 0; i < undecided.size(); i++) {
      if (!hashes.get(2 * i).equals(hashes.get(2 * i + 1))) {
        setVersion(undecided.get(i).tombstone(), undecided.get(i).edit().version());
      }
    }
  }

  private void setVersion(DerivedRow derived, @Nullable Object value) {
    Slot version = binding.version();
    if (version != null && value != null) {
      derived.set(version, value);
    }
  }
}
