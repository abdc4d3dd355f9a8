package io.cdcwriter.internal.resolve;

import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.sql.Fragment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/**
 * Finds the patches without a row that a TTL accounts for. Skipping one is right only if the
 * patched row would be removed as well, so a patch that may give its row a new life is not among
 * them.
 *
 * <p>A patch that leaves out the column which the TTL reads is skipped, since an expired row cannot
 * be told from one that was never stored. A column's TTL excuses nothing, nor does one that moves
 * or recompresses.
 */
public final class Expiry {
  private static final Set<String> ACTIONS = Set.of("DELETE", "TO", "RECOMPRESS", "WHERE", "GROUP");

  private final RowEncoder encoder;
  private final Binding binding;
  private final Definition table;
  private final DryRun dryRun;
  private final Map<Edit, Boolean> answers = new HashMap<>();
  private final List<Edit> asked = new ArrayList<>();

  public Expiry(RowEncoder encoder, DryRun dryRun) {
    this.encoder = encoder;
    this.dryRun = dryRun;
    binding = encoder.binding();
    table = binding.schema().storage();
  }

  /** Answers yes until the answer is {@linkplain #fetch fetched}. */
  boolean accountsFor(Edit patch) {
    if (!answers.containsKey(patch)) {
      asked.add(patch);
    }
    return answers.getOrDefault(patch, true);
  }

  /** Returns whether any answer was wrong. */
  boolean fetch() {
    if (asked.isEmpty()) {
      return false;
    }
    Set<Edit> expired = new HashSet<>();
    for (List<String> rule : rules(table, "now()")) {
      List<Edit> left = asked;
      for (String condition : rule) {
        left = mayMeet(condition, left);
      }
      expired.addAll(left);
    }
    asked.forEach(patch -> answers.put(patch, expired.contains(patch)));
    boolean wrong = !expired.containsAll(asked);
    asked.clear();
    return wrong;
  }

  /**
   * Returns the changes whose rows a TTL removes, as far as their own values show that.
   *
   * @param age how long ago they were stored, for a TTL on a column that the server's clock fills
   */
  public BitSet among(BitSet changes, Duration age) {
    BitSet expired = new BitSet();
    List<List<String>> now = rules(table, "now()");
    List<List<String>> later = rules(table, "now() + " + age.plusSeconds(1).toSeconds());
    for (int i = 0; i < now.size(); i++) {
      Set<String> read = table.inputsOf(String.join(", ", now.get(i)));
      List<Slot> sent =
          binding.slots().stream()
              .filter(slot -> read.contains(slot.name()) && slot.after() != null)
              .toList();
      List<Column> filled =
          read.stream()
              .filter(name -> sent.stream().noneMatch(slot -> slot.name().equals(name)))
              .map(table.columns()::get)
              .toList();
      boolean byClock =
          filled.stream().anyMatch(column -> Expressions.callsUnstable(column.expression()));
      String condition = "(" + String.join(") AND (", (byClock ? later : now).get(i)) + ")";
      List<Integer> decided =
          changes.stream()
              .filter(change -> sent.stream().allMatch(slot -> slot.inRow(change)))
              .boxed()
              .toList();
      if (!decided.isEmpty()
          && filled.stream().allMatch(Column::isComputed)
          && Computed.isPossible(table, condition)) {
        // A block needs a column to have rows.
        List<Slot> columns =
            sent.isEmpty()
                ? binding.slots().stream().filter(slot -> slot.after() != null).limit(1).toList()
                : sent;
        meet(condition, columns, decided, change -> change).forEach(expired::set);
      }
    }
    return expired;
  }

  /**
   * Returns, for each rule that removes rows, the conditions that a row must all meet to be gone by
   * this time. The first is the one on its time.
   */
  static List<List<String>> rules(Definition table, String time) {
    Fragment create = Fragment.of(table.createQuery());
    int ttl = create.find(create.find(0, Set.of("ENGINE")), Set.of("TTL"));
    int end = create.find(ttl + 1, Set.of("SETTINGS", "COMMENT"));
    List<List<String>> rules = new ArrayList<>();
    for (Fragment rule : create.slice(ttl + 1, end).split()) {
      int action = rule.find(1, ACTIONS);
      if (rule.has(action, "TO") || rule.has(action, "RECOMPRESS")) {
        continue;
      }
      List<String> conditions = new ArrayList<>();
      // A time of zero stands for never.
      conditions.add(
          "(%1$s) <= %2$s AND toInt64(%1$s) != 0".formatted(rule.slice(0, action), time));
      Fragment where = rule.slice(rule.find(1, Set.of("WHERE")) + 1, rule.size());
      // The server prints brackets wherever AND is not the outermost operator.
      for (int from = 0, to; from < where.size(); from = to + 1) {
        to = where.find(from, Set.of("AND"));
        conditions.add(where.slice(from, to).toString());
      }
      rules.add(conditions);
      if (rule.has(action, "GROUP")) {
        // What follows has commas of its own.
        break;
      }
    }
    return rules;
  }

  /** Where a patch neither decides the condition nor touches it, the lost row may have met it. */
  private List<Edit> mayMeet(String condition, List<Edit> patches) {
    Optional<List<Slot>> inputs = inputs(condition);
    Set<String> read = table.inputsOf(condition);
    List<Slot> slots = binding.slots().stream().filter(slot -> read.contains(slot.name())).toList();
    List<Edit> meeting = new ArrayList<>();
    List<Edit> decided = new ArrayList<>();
    for (Edit patch : patches) {
      if (inputs.isPresent()
          && inputs.get().stream().allMatch(slot -> slot.inRow(patch.change()))) {
        decided.add(patch);
      } else if (!Expressions.hasSecret(condition)
          && slots.stream().noneMatch(slot -> patch.sets(slot, binding.keys()))) {
        meeting.add(patch);
      }
    }
    if (!decided.isEmpty()) {
      meeting.addAll(meet(condition, inputs.orElseThrow(), decided, Edit::change));
    }
    return meeting;
  }

  /** Returns the columns from which the server can compute it again, if there are such. */
  private Optional<List<Slot>> inputs(String expression) {
    List<Slot> inputs = new ArrayList<>();
    for (String name : table.columnsIn(expression)) {
      Slot slot = binding.slot(name);
      Column column = table.columns().get(name);
      if (slot != null) {
        inputs.add(slot);
        continue;
      }
      Optional<List<Slot>> own =
          column == null || Expressions.callsUnstable(column.expression())
              ? Optional.empty()
              : inputs(column.expression());
      if (own.isEmpty()) {
        return own;
      }
      inputs.addAll(own.get());
    }
    return inputs.isEmpty() || Expressions.hasSecret(expression)
        ? Optional.empty()
        : Optional.of(inputs.stream().distinct().toList());
  }

  private <T> List<T> meet(
      String condition, List<Slot> inputs, List<T> all, ToIntFunction<T> change) {
    Rows rows = new Rows(all.size());
    all.forEach(each -> rows.add(change.applyAsInt(each), null));
    NativeBlock block = encoder.encode(rows, inputs);
    try {
      List<Long> met = dryRun.numbers(block, "toUInt8(ifNull((" + condition + ") != 0, 0))");
      return IntStream.range(0, all.size())
          .filter(row -> met.get(row) == 1)
          .mapToObj(all::get)
          .toList();
    } finally {
      block.release();
    }
  }
}
