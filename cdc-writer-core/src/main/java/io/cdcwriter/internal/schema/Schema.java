package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * All that one load found about a table, its shards and its views. Immutable.
 *
 * @param version rises whenever a load finds other definitions
 * @param fingerprints what the fence has to find for this schema to be current
 */
public record Schema(
    long version,
    Target root,
    ZoneId serverZone,
    String serverVersion,
    Map<TableLocation, Set<String>> fingerprints) {

  /** SQL for the lowest and the highest number of a block in a row's part. */
  public static final String FIRST_BLOCK = "toInt64OrZero(splitByChar('_', _part)[2])";

  public static final String LAST_BLOCK = "toInt64OrZero(splitByChar('_', _part)[3])";

  Schema withVersion(long version) {
    return new Schema(version, root, serverZone, serverVersion, fingerprints);
  }

  /** Returns the rules for values to which no table option applies. */
  public ValueRules strictRules() {
    return ValueRules.strict(serverZone, serverVersion);
  }

  public TableName name() {
    return root.definition().name();
  }

  /** Returns the table whose engine and keys count: the table itself, or a shard behind it. */
  public Definition storage() {
    Target target = root;
    while (!target.shardTables().isEmpty()) {
      target = target.shardTables().get(0);
    }
    return target.definition();
  }

  /** Returns the columns by name. One that a shard does not let us write has the shard's kind. */
  public Map<String, Column> columns() {
    if (root.shardTables().isEmpty()) {
      return root.definition().columns();
    }
    Map<String, Column> columns = new LinkedHashMap<>(root.definition().columns());
    root.withShards()
        .flatMap(table -> table.definition().columns().values().stream())
        .filter(column -> !column.isWritable())
        .forEach(column -> columns.computeIfPresent(column.name(), (name, own) -> column));
    return Collections.unmodifiableMap(columns);
  }

  /** Returns which column holds which field. It is worked out anew for each call. */
  public FieldColumns fields() {
    Set<String> engines =
        Stream.concat(versionColumn().stream(), deleteColumn().stream())
            .filter(column -> storage().isCreatedByWriter())
            .map(Column::name)
            .collect(Collectors.toSet());
    return new FieldColumns(columns(), engines);
  }

  /** Whether rows with equal sorting keys replace each other. */
  public boolean isKeyed() {
    return storage().engine().family() == Engine.Family.REPLACING;
  }

  /** Whether an insert reaches a table that other servers hold a copy of. */
  public boolean hasReplicas() {
    return root.reached().anyMatch(table -> table.definition().engine().hasReplicas());
  }

  public boolean isDistributed() {
    return root.shards() != null;
  }

  /** Returns the operator that tests its rows against a set that only this server has. */
  public String in() {
    return isDistributed() ? "GLOBAL IN" : "IN";
  }

  public Optional<Column> versionColumn() {
    return storage().engine().versionColumn().map(columns()::get);
  }

  public Optional<Column> deleteColumn() {
    return storage().engine().deleteColumn().map(columns()::get);
  }

  /** Returns the expressions in which the row that FINAL shows is the highest of its key. */
  public List<String> precedence() {
    return Stream.concat(
            storage().engine().versionColumn().map(Sql::name).stream(),
            Stream.of(LAST_BLOCK, "_part_offset"))
        .toList();
  }

  /** Returns every view that an insert fires, cascades included. */
  public List<Target.View> views() {
    return root.reached().flatMap(table -> table.views().stream()).toList();
  }

  /** Whether writing the same rows again under a new token would change any result. */
  public boolean duplicatesMatter() {
    return root.reached().anyMatch(Target::keepsDuplicates)
        || views().stream().anyMatch(Target.View::hidden);
  }

  /**
   * Returns the stored columns that a TTL, a constraint, a computed column or a view reads. With
   * defaults in their place a tombstone could be expired or rejected, which revives its row.
   */
  public Set<String> columnsThatTombstonesNeed() {
    Set<String> needed = new LinkedHashSet<>();
    for (Target target : root.withShards().toList()) {
      Definition table = target.definition();
      Set<String> read = new LinkedHashSet<>(table.sortingColumns());
      read.addAll(target.columnsThatInsertsRead());
      table.ttls().forEach(ttl -> read.addAll(table.columnsIn(ttl)));
      read.addAll(table.derivedColumns());
      // The arrays of a Nested structure must be equally long, so they go together.
      Set<String> structures = read.stream().map(Schema::structure).collect(Collectors.toSet());
      table.columns().keySet().stream()
          .filter(name -> structures.contains(structure(name)))
          .forEach(read::add);
      table.withInputs(read).stream()
          .map(table.columns()::get)
          .filter(Column::isStored)
          .forEach(column -> needed.add(column.name()));
    }
    storage().engine().versionColumn().ifPresent(needed::remove);
    storage().engine().deleteColumn().ifPresent(needed::remove);
    return needed;
  }

  private static String structure(String column) {
    return column.substring(0, column.indexOf('.') < 0 ? column.length() : column.indexOf('.') + 1);
  }

  /** A shard's column may be wider, which changes a value's hash. */
  public boolean storesAsSent(Column sent) {
    return root.withShards()
        .map(table -> table.definition().columns().get(sent.name()))
        .allMatch(
            column ->
                column != null
                    && column.isStored()
                    && column.type().text().equals(sent.type().text()));
  }

  /** Names it in stored state. */
  public String stateId() {
    return sharesIdentity() ? name().toString() : identity();
  }

  /**
   * An Ordinary database has no uuids, hidden shards have no identity, and a path may be a pattern.
   */
  public boolean sharesIdentity() {
    String identity = identity();
    return identity.isEmpty()
        || identity.contains(new UUID(0, 0).toString())
        || identity.contains("{table}");
  }

  /** Returns what changes when another table takes the name of this one or of a shard. */
  public String identity() {
    return root.withShards()
        .map(table -> table.definition().identity())
        .filter(identity -> !identity.isEmpty())
        .distinct()
        .sorted()
        .collect(Collectors.joining(" "));
  }
}
