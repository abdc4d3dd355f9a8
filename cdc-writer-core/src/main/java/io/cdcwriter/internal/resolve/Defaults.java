package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.encode.DerivedRow;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Server;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Fills in the DEFAULT columns of a row that a patch builds on before it is stored. Left out, they
 * would be computed from the patched row, and so depend on where the batch ends.
 */
final class Defaults {
  private final Binding binding;

  /** Each stored column that is computed from others, with those. */
  private final Map<Slot, List<Slot>> inputs = new LinkedHashMap<>();

  private final List<Slot> computable;
  private final Computed values;

  Defaults(RowEncoder encoder, Server server) {
    binding = encoder.binding();
    Definition table = binding.schema().storage();
    for (Slot slot : binding.slots()) {
      String expression = slot.column().expression();
      Set<String> read = table.inputsOf(expression);
      boolean readsAll = Expressions.hidesInputs(expression);
      if (slot.column().isStored() && (readsAll || !read.isEmpty())) {
        inputs.put(
            slot,
            binding.slots().stream().filter(in -> readsAll || read.contains(in.name())).toList());
      }
    }
    Set<String> involved =
        table.withInputs(inputs.keySet().stream().map(Slot::name).collect(Collectors.toSet()));
    // A random input is fixed too, or it would no longer match what was computed from it.
    computable =
        binding.slots().stream()
            .filter(slot -> involved.contains(slot.name()) && slot.column().isComputed())
            .filter(slot -> slot.column().isStored() && slot.column().type().supported())
            .filter(slot -> Computed.isPossible(table, Sql.name(slot.name())))
            .toList();
    String columns = Sql.names(computable.stream().map(Slot::name).toList());
    values = new Computed(encoder, server, columns, binding.keys().key());
  }

  /**
   * Returns the base with the values that the patch could not leave to the server, once they are
   * {@linkplain #fetch fetched}.
   *
   * @param kept the columns that the patch takes over
   */
  DerivedRow complete(DerivedRow base, Edit patch, List<Slot> kept) {
    if (inputs.isEmpty()) {
      return base;
    }
    List<Slot> needed =
        inputs.keySet().stream()
            .filter(slot -> !base.has(slot) && !slot.inRow(patch.change()) && kept.contains(slot))
            .filter(slot -> hasOtherInputs(slot, base, patch, kept))
            .toList();
    if (needed.isEmpty()) {
      return base;
    }
    if (!computable.containsAll(needed)) {
      // Once the base is in a batch of its own, it is read back.
      throw new RowEncoder.TooLarge();
    }
    DerivedRow whole = new DerivedRow(binding.slots().size(), base.kind(), base.lineage());
    values
        .of(patch.change(), base)
        .ifPresent(
            row -> {
              for (int i = 0; i < computable.size(); i++) {
                whole.set(computable.get(i), row.values().get(i));
              }
            });
    whole.copy(base, binding.slots());
    return whole;
  }

  private boolean hasOtherInputs(Slot slot, DerivedRow base, Edit patch, List<Slot> kept) {
    return Objects.requireNonNull(inputs.get(slot)).stream()
        .anyMatch(
            input ->
                patch.sets(input, binding.keys()) || (base.has(input) && !kept.contains(input)));
  }

  boolean fetch() {
    return values.fetch();
  }
}
