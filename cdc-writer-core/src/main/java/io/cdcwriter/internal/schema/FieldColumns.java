package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.codec.Names;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Which column holds which field of the source, as the table's definition alone tells. Immutable.
 * Users store the names and comments that it gives, so they must not change.
 */
public final class FieldColumns {
  private static final String FIELD_COMMENT = "cdc-writer field: ";
  private static final Pattern NAMES_FIELD =
      Pattern.compile("(?s)(?:[^;]*; )?" + FIELD_COMMENT + "(.*)");
  private static final String FLAG_COMMENT = "False where the source has NULL";
  private static final String FLAG_SUFFIX = "_is_not_null";
  private static final Pattern FLAG_NAME = Pattern.compile("(?s)(.*)" + FLAG_SUFFIX + "_*");
  private static final String VERSION_COMMENT = "The version of the change that added the row";

  /** The server refuses these as columns, or a column would hide them from our queries. */
  private static final Set<String> VIRTUAL =
      Set.of(
          "_row_exists",
          "_block_number",
          "_block_offset",
          "_part",
          "_part_offset",
          "_partition_id",
          "_shard_num");

  private final Map<String, Column> columns;
  private final Set<String> engines;
  private final Map<String, String> byField = new LinkedHashMap<>();
  private final Map<String, Column> flags = new LinkedHashMap<>();

  /** Takes the version and delete columns as {@code engines}, if the writer has made them. */
  public FieldColumns(Map<String, Column> columns, Set<String> engines) {
    this.columns = Collections.unmodifiableMap(columns);
    this.engines = engines;
    for (Column column : columns.values()) {
      Matcher named = NAMES_FIELD.matcher(column.comment());
      if (named.matches()) {
        byField.put(named.group(1), column.name());
      } else if (column.comment().equals(FLAG_COMMENT)) {
        flagged(column.name()).ifPresent(value -> flags.put(value.name(), column));
      } else if (!column.comment().equals(VERSION_COMMENT)) {
        byField.putIfAbsent(column.name(), column.name());
      }
    }
  }

  public Map<String, Column> columns() {
    return columns;
  }

  /** Returns the names that match a column exactly. */
  public Set<String> names() {
    return Collections.unmodifiableSet(byField.keySet());
  }

  /**
   * Returns the columns whose field has this name, as {@link Names} matches them. More than one
   * means that the name is ambiguous. A row may fill the engine's columns, so they match too.
   */
  public List<String> match(String field) {
    String exact = byField.get(field);
    return exact != null
        ? List.of(exact)
        : Names.match(field, byField.keySet()).stream().map(byField::get).toList();
  }

  /** Returns nothing for a column that the writer has made for its own ends. */
  public Optional<String> fieldOf(String column) {
    Column found = columns.get(column);
    Matcher named = NAMES_FIELD.matcher(found == null ? "" : found.comment());
    return named.matches()
        ? Optional.of(named.group(1))
        : Optional.of(column)
            .filter(name -> name.equals(byField.get(name)) && !engines.contains(name));
  }

  /** Returns the name by which rows and table options know a column. */
  public String nameOf(Column column) {
    return fieldOf(column.name()).orElse(column.name());
  }

  /** Returns the column that tells NULL from an empty array, map or tuple in this one. */
  public Optional<Column> flagOf(String column) {
    return Optional.ofNullable(flags.get(column));
  }

  /** Returns the column whose flag this is. */
  public Optional<Column> flagged(String flag) {
    Column column = columns.get(flag);
    Matcher name = FLAG_NAME.matcher(flag);
    return column != null && column.comment().equals(FLAG_COMMENT) && name.matches()
        ? Optional.ofNullable(columns.get(name.group(1)))
        : Optional.empty();
  }

  public boolean takesNull(String column) {
    Column found = columns.get(column);
    return flags.containsKey(column) || (found != null && found.type().acceptsNull());
  }

  /** Returns the column in which an append-only table keeps each change's version, if any. */
  public Optional<Column> changeVersion() {
    return columns.values().stream().filter(c -> c.comment().equals(VERSION_COMMENT)).findFirst();
  }

  /** Returns a column for the field, under the field's name unless that is taken. */
  public Column newColumn(String field, ColumnType type) {
    String name = field;
    for (int n = 1; isTaken(name, type); n++) {
      name = "source" + (n == 1 ? "" : n) + "_" + field;
    }
    String comment =
        name.equals(field)
            ? type.comment().orElse("")
            : type.comment().map(text -> text + "; ").orElse("") + FIELD_COMMENT + field;
    return new Column(name, type, Column.Kind.ORDINARY, "", comment);
  }

  /** Returns a flag for the column. A row that leaves both out is NULL. */
  public Column newFlag(String column) {
    return own(column + FLAG_SUFFIX, "%s_", "Bool", FLAG_COMMENT);
  }

  /** Returns a column for the versions of an append-only table. It is NULL for none. */
  public Column newChangeVersion() {
    return own("_version", "_cdc%s", "Nullable(UInt128)", VERSION_COMMENT);
  }

  public Column newEngineColumn(String name, String type) {
    return own(name, "_cdc%s", type, "");
  }

  private Column own(String preferred, String longer, String type, String comment) {
    String name = preferred;
    while (isUsed(name)) {
      name = longer.formatted(name);
    }
    return new Column(name, ColumnType.parse(type), Column.Kind.ORDINARY, "", comment);
  }

  /** To ADD COLUMN, {@code a.x} is a part of {@code a}, which therefore exists. */
  private boolean isUsed(String name) {
    String prefix = name + ".";
    return columns.containsKey(name)
        || columns.keySet().stream().anyMatch(other -> other.startsWith(prefix));
  }

  private boolean isTaken(String name, ColumnType type) {
    if (VIRTUAL.contains(name) || isUsed(name)) {
      return true;
    }
    // The server takes arrays that share what precedes a dot for one Nested structure.
    String structure = name.substring(0, name.indexOf('.') + 1);
    return !structure.isEmpty()
        && columns.values().stream()
            .anyMatch(
                other ->
                    isPartOf(name, type, other)
                        || (other.name().startsWith(structure)
                            && type.isComposite()
                            && other.type().isComposite()));
  }

  /** Whether the server could take such a column for a part of the other. */
  private static boolean isPartOf(String name, ColumnType type, Column other) {
    String prefix = other.name() + ".";
    return name.startsWith(prefix)
        && (type.isComposite()
            || other.type().bare().isComposite()
            || other.type().contains(StorageType.Json.class)
            || name.substring(prefix.length()).matches("null|size"));
  }

  public FieldColumns with(Column column) {
    Map<String, Column> more = new LinkedHashMap<>(columns);
    more.put(column.name(), column);
    return new FieldColumns(more, engines);
  }

  public FieldColumns without(String column) {
    Map<String, Column> fewer = new LinkedHashMap<>(columns);
    fewer.remove(column);
    return new FieldColumns(fewer, engines);
  }
}
