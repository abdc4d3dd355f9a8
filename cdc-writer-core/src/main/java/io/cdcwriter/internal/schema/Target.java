package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table that an insert reaches, and where its rows go from there.
 *
 * @param window how many inserts it remembers for deduplication
 * @param windowSeconds for how long it remembers them
 * @param shards the tables behind it; null unless it is a Distributed table
 */
public record Target(
    TableLocation location,
    Definition definition,
    long window,
    long windowSeconds,
    @Nullable Shards shards,
    List<View> views) {

  /**
   * The tables behind a Distributed table.
   *
   * @param remoteCluster the cluster that DDL must run on; empty if all shards are on this server
   * @param count how many shards there are; 0 if that is hidden
   * @param seen false if the shards cannot be asked, and local tables stand in for them
   */
  public record Shards(String remoteCluster, long count, boolean seen, List<Target> tables) {}

  /**
   * A materialized view.
   *
   * @param definition null if it is hidden
   * @param target null if it is missing or hidden
   */
  public record View(
      TableName name, @Nullable Definition definition, @Nullable Target target, boolean hidden) {}

  /** A view whose query and target are both known. */
  public record KnownView(Definition query, Target target) {}

  /** Leaves out the views that are hidden or lack their target, which the guard reports. */
  public List<KnownView> knownViews() {
    List<KnownView> known = new ArrayList<>();
    for (View view : views) {
      if (view.definition != null && view.target != null) {
        known.add(new KnownView(view.definition, view.target));
      }
    }
    return known;
  }

  public List<Target> shardTables() {
    return shards == null ? List.of() : shards.tables();
  }

  /** Returns this table and the shards behind it. */
  public Stream<Target> withShards() {
    return Stream.concat(Stream.of(this), shardTables().stream().flatMap(Target::withShards));
  }

  /** Returns every table that an insert into this one reaches. */
  public Stream<Target> reached() {
    return withShards()
        .flatMap(
            table ->
                Stream.concat(
                    Stream.of(table),
                    table.views.stream()
                        .flatMap(view -> Stream.ofNullable(view.target()))
                        .flatMap(Target::reached)));
  }

  /**
   * Returns the columns that the expressions of its keys, indexes, constraints, computed columns
   * and views read.
   */
  public Set<String> columnsThatInsertsRead() {
    if (Expressions.hidesInputs(definition.createQuery())) {
      return definition.columns().keySet();
    }
    Set<String> read = new LinkedHashSet<>();
    List<String> bare = definition.bareSortingColumns();
    definition.sortingKey().stream()
        .filter(part -> !bare.contains(part))
        .forEach(part -> read.addAll(definition.columnsIn(part)));
    read.addAll(definition.columnsIn(definition.partitionKey()));
    read.addAll(definition.columnsIn(definition.engine().shardingKey()));
    definition.partExpressions().forEach(part -> read.addAll(definition.columnsIn(part)));
    definition.projections().forEach(query -> read.addAll(definition.columnsReadBy(query)));
    definition.checks().values().forEach(check -> read.addAll(definition.columnsIn(check)));
    definition.columns().values().stream()
        .filter(Column::isStored)
        .forEach(column -> read.addAll(definition.columnsIn(column.expression())));
    views.stream()
        .flatMap(view -> Stream.ofNullable(view.definition()))
        .forEach(view -> read.addAll(definition.columnsReadBy(view.select())));
    return definition.withInputs(read);
  }

  /** Whether only its deduplication window keeps a retried insert from counting twice. */
  public boolean reliesOnWindow() {
    return keepsDuplicates() && window > 0;
  }

  /** Whether a row that arrives twice counts twice here. */
  public boolean keepsDuplicates() {
    return switch (definition.engine().family()) {
      case REPLACING, NULL -> false;
      case DISTRIBUTED -> shardTables().isEmpty();
      default -> true;
    };
  }
}
