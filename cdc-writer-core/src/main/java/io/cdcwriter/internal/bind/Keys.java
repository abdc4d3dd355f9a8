package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Schema;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The columns that say which row a change means, and where it lies. A computed column that the
 * source does not send is replaced by those it is computed from.
 *
 * @param key what identifies a row at the source
 * @param sorting what the sorting key is made from
 * @param bare the columns that are in the sorting key as they are, and not within an expression
 * @param partition what the partition key is made from
 * @param position the key, then the other sorting and partition columns
 * @param tombstoneNeeds what a tombstone must carry to land beside its row and be accepted there
 * @param isWide the table sorts by a column outside the key that can change
 * @param mayRepartition the table is partitioned by such a column
 */
public record Keys(
    List<Slot> key,
    List<Slot> sorting,
    List<Slot> bare,
    List<Slot> partition,
    List<Slot> position,
    Set<Slot> tombstoneNeeds,
    boolean isWide,
    boolean mayRepartition) {

  static Keys of(
      Schema schema,
      TableConfig config,
      Map<String, Slot> slots,
      Set<Slot> onlyCopied,
      boolean hidden) {
    Definition table = schema.storage();
    List<Slot> sorting = sources(table, table.sortingColumns(), slots);
    Set<String> partitionColumns = table.columnsIn(table.partitionKey());
    List<Slot> partition = sources(table, partitionColumns, slots);
    List<String> declared = config.keyColumns(schema);
    List<Slot> key = declared.isEmpty() ? sorting : sources(table, declared, slots);
    if (!schema.isKeyed()) {
      // Nothing is replaced here, so a key column that the server can fill need not be sent.
      key = key.stream().filter(slot -> !slot.column().isComputed()).toList();
    }
    List<Slot> bare =
        table.bareSortingColumns().stream()
            .flatMap(name -> Stream.ofNullable(slots.get(name)))
            .toList();
    Set<Slot> needs = new LinkedHashSet<>(key);
    needs.addAll(sorting);
    needs.addAll(partition);
    List<Slot> position = List.copyOf(needs);
    schema.columnsThatTombstonesNeed().stream()
        .map(slots::get)
        .filter(Objects::nonNull)
        .filter(slot -> !onlyCopied.contains(slot))
        .forEach(needs::add);
    Predicate<String> mutable = Predicate.not(config.immutableColumns(schema)::contains);
    boolean isWide = !key.containsAll(sources(table, table.sortingColumns(), slots, mutable));
    // Where no row can be read back, whole rows must still be taken.
    boolean readable =
        !hidden
            && !key.isEmpty()
            && needs.stream()
                .allMatch(slot -> slot.column().isStored() && slot.column().type().supported());
    boolean mayRepartition =
        readable && !key.containsAll(sources(table, partitionColumns, slots, mutable));
    return new Keys(key, sorting, bare, partition, position, needs, isWide, mayRepartition);
  }

  private static List<Slot> sources(
      Definition table, Collection<String> names, Map<String, Slot> slots) {
    return sources(table, names, slots, name -> true);
  }

  private static List<Slot> sources(
      Definition table,
      Collection<String> names,
      Map<String, Slot> slots,
      Predicate<String> counts) {
    Set<Slot> sources = new LinkedHashSet<>();
    for (String name : names.stream().filter(counts).toList()) {
      Slot slot = slots.get(name);
      Column column = table.columns().get(name);
      Set<String> inputs = column == null ? Set.of() : table.columnsIn(column.expression());
      if (slot != null && (slot.after() != null || inputs.isEmpty())) {
        sources.add(slot);
      } else {
        sources.addAll(sources(table, inputs, slots, counts));
      }
    }
    return List.copyOf(sources);
  }

  /** Whether any change may move a row, so that each needs the stored one. */
  public boolean mayMove() {
    return isWide || mayRepartition;
  }

  /** Whether a tombstone has to carry more than its position. */
  public boolean tombstonesNeedValues() {
    return tombstoneNeeds.size() > position.size();
  }
}
