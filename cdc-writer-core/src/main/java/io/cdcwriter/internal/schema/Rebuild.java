package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The SQL that rebuilds a table around other engine columns or keys. It edits the table's own
 * CREATE statement, because {@code CREATE … AS} with an engine drops the settings.
 *
 * @param version empty if the engine keeps the arguments that it has
 * @param redefined the columns that get another definition
 */
public record Rebuild(
    Definition table,
    String version,
    Optional<String> flag,
    boolean addsInsertedAt,
    String partitionKey,
    List<String> sortingKey,
    List<Column> redefined) {
  public static final String INSERTED_AT = "ch_inserted_at";

  public static Rebuild aroundColumns(
      Definition table, String version, Optional<String> flag, boolean addsInsertedAt) {
    return new Rebuild(
        table, version, flag, addsInsertedAt, table.partitionKey(), table.sortingKey(), List.of());
  }

  public static Rebuild withKeys(Definition table, String partitionKey, List<String> sortingKey) {
    Engine engine = table.engine();
    return new Rebuild(
        table,
        engine.versionColumn().orElse(""),
        engine.deleteColumn(),
        false,
        partitionKey,
        sortingKey,
        List.of());
  }

  public static Rebuild asItIs(Definition table) {
    return withKeys(table, table.partitionKey(), table.sortingKey());
  }

  public boolean isDone() {
    return table.engine().versionColumn().equals(Optional.of(version))
        && table.engine().deleteColumn().equals(flag)
        && !changesColumns();
  }

  public boolean isNew(String column) {
    return !column.isEmpty() && !table.columns().containsKey(column);
  }

  /** Whether the versions of the rows so far rank in the new table as they did in the old. */
  public boolean keepsOrder() {
    return table.engine().versionColumn().orElse("").equals(version) || seed().isPresent();
  }

  /** Returns the old version column, if a new one takes over its values. */
  public Optional<Column> seed() {
    return table
        .engine()
        .versionColumn()
        .map(table.columns()::get)
        .filter(old -> isNew(version) && old.type().isInteger() && old.type().bits() <= 128);
  }

  public List<Column> stored() {
    return table.columns().values().stream().filter(Column::isStored).toList();
  }

  /** Returns what follows the name in the new table's CREATE statement. */
  public String definition(String keeperSuffix) {
    Fragment create = Fragment.of(table.createQuery());
    List<String> elements = new ArrayList<>();
    for (Fragment element : create.inside(create.find(0, Set.of("("))).split()) {
      if (checksOnlyNewAliases(element)) {
        continue;
      }
      elements.add(
          redefined.stream()
              .filter(
                  column ->
                      element.toString().startsWith("`") && element.value(0).equals(column.name()))
              .map(Column::definition)
              .findFirst()
              .orElse(element.toString()));
    }
    if (isNew(version)) {
      elements.add(Sql.name(version) + " UInt128");
    }
    flag.filter(this::isNew).ifPresent(name -> elements.add(Sql.name(name) + " UInt8"));
    if (addsInsertedAt) {
      elements.add(Sql.name(INSERTED_AT) + " DateTime MATERIALIZED now()");
    }
    return "(" + String.join(", ", elements) + ") " + storage(keeperSuffix);
  }

  /** A constraint cannot read an ALIAS, and no insert can give it a wrong value. */
  private boolean checksOnlyNewAliases(Fragment element) {
    if (!element.toString().startsWith("CONSTRAINT ")) {
      return false;
    }
    Set<String> read = table.columnsIn(element.slice(3, element.size()).toString());
    return !read.isEmpty()
        && redefined.stream()
            .filter(column -> column.kind() == Column.Kind.ALIAS)
            .map(Column::name)
            .toList()
            .containsAll(read);
  }

  public boolean changesColumns() {
    return isNew(version)
        || flag.filter(this::isNew).isPresent()
        || addsInsertedAt
        || !redefined.isEmpty();
  }

  /**
   * Returns a {@link #definition} by which the server copies the columns, indexes and constraints
   * itself, with the secrets that it hides from us. It cannot add a column.
   */
  public String definitionByReference(String keeperSuffix) {
    return "AS " + table.name().sql() + " " + storage(keeperSuffix);
  }

  /** Returns the engine, and the keys, TTL, settings and comment that follow it. */
  private String storage(String keeperSuffix) {
    Fragment create = Fragment.of(table.createQuery());
    int engine = create.find(0, Set.of("ENGINE")) + 2;
    List<String> arguments = new ArrayList<>();
    String path = table.engine().keeperPath();
    if (!path.isEmpty()) {
      // With {uuid} the path is new already, and some databases take no other.
      arguments.add(
          Sql.text(path.contains("{uuid}") ? path : path.replaceAll("/+$", "") + keeperSuffix));
      arguments.add(create.inside(engine + 1).split().get(1).toString());
    }
    if (version.isEmpty()) {
      arguments.addAll(table.engine().arguments());
    } else {
      arguments.add(Sql.name(version));
      flag.map(Sql::name).ifPresent(arguments::add);
    }
    int clauses = engine + (create.has(engine + 1, "(") ? create.inside(engine + 1).size() + 3 : 1);
    String name = table.engine().name();
    return "ENGINE = %s(%s) %s"
        .formatted(
            version.isEmpty() ? name : name.replaceFirst("(Versioned)?Collapsing", "Replacing"),
            String.join(", ", arguments),
            withKeys(create.slice(clauses, create.size())));
  }

  private String withKeys(Fragment clauses) {
    boolean sorted = sortingKey.equals(table.sortingKey());
    if (sorted && partitionKey.equals(table.partitionKey())) {
      return clauses.toString();
    }
    // The primary key and the sampling expression go with the sorting key.
    int kept =
        clauses.find(0, sorted ? Set.of("PRIMARY", "ORDER") : Set.of("TTL", "SETTINGS", "COMMENT"));
    return (partitionKey.isEmpty() ? "" : "PARTITION BY " + partitionKey + " ")
        + (sorted ? "" : "ORDER BY (" + String.join(", ", sortingKey) + ") ")
        + clauses.slice(kept, clauses.size());
  }

  /**
   * Returns the inserts that fill the copy. They take only the winners, since attached parts would
   * be judged anew by the version. Tombstones go first, so that a winner beats one of its version.
   */
  public List<String> inserts(TableName copy) {
    Map<String, String> values = new LinkedHashMap<>();
    stored().forEach(column -> values.put(column.name(), Sql.name(column.name())));
    seed()
        .ifPresent(
            old -> values.put(version, "accurateCast(" + Sql.name(old.name()) + ", 'UInt128')"));
    return inserts(copy, values);
  }

  /** Returns the inserts that give each of these columns of the copy the value of its SQL. */
  public List<String> inserts(TableName copy, Map<String, String> values) {
    String insert =
        "INSERT INTO %s (%s) SELECT %s FROM %s"
            .formatted(
                copy.sql(),
                Sql.names(values.keySet()),
                String.join(", ", values.values()),
                table.name().sql());
    List<String> inserts = new ArrayList<>();
    table
        .engine()
        .deleteColumn()
        .ifPresent(name -> inserts.add(insert + " WHERE " + Sql.name(name) + unlessLive()));
    inserts.add(insert + (table.engine().family() == Engine.Family.REPLACING ? " FINAL" : ""));
    return inserts;
  }

  /** Without its version, the tombstone of a row that moved to another partition could hide it. */
  private String unlessLive() {
    return keepsOrder() || table.sortingKey().isEmpty()
        ? ""
        : " AND (%1$s) NOT IN (SELECT %1$s FROM %2$s FINAL)"
            .formatted(String.join(", ", table.sortingKey()), table.name().sql());
  }
}
