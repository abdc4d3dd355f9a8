package io.cdcwriter.internal.codec.type;

import static java.util.stream.Collectors.joining;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The types that a release of ClickHouse has.
 *
 * @param version as {@code version()} gives it
 */
public record ServerTypes(String version) {
  private static final String SPARSE_RATIO = "ratio_of_defaults_for_sparse_serialization";
  private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,2})\\b");

  /** The types that were first experimental, and the releases from which they need no setting. */
  private enum Late {
    BFLOAT16("BFloat16", "allow_experimental_bfloat16_type", 25, 1),
    VARIANT("Variant", "allow_experimental_variant_type", 25, 3),
    DYNAMIC("Dynamic", "allow_experimental_dynamic_type", 25, 3),
    JSON("JSON", "allow_experimental_json_type", 25, 3),
    TIME("Time(64)?", "enable_time_time64_type", 25, 12);

    final Pattern name;
    final String setting;
    final int year;
    final int month;

    Late(String name, String setting, int year, int month) {
      this.name = Pattern.compile("(?<![\\w`])" + name + "(?![\\w`])");
      this.setting = setting;
      this.year = year;
      this.month = month;
    }
  }

  /** Returns the type of an existing column, which is unsupported if it cannot be sent or read. */
  public ColumnType existing(ColumnType type) {
    if (!isAtLeast(25, 6) && type.contains(StorageType.Dynamic.class)) {
      return unsupported(type, "Dynamic needs ClickHouse 25.6");
    }
    if (!isAtLeast(24, 10) && type.contains(StorageType.Json.class)) {
      return unsupported(type, "JSON needs ClickHouse 24.10");
    }
    if (!isAtLeast(25, 11) && hasSlashInVariant(type)) {
      return unsupported(type, "a Variant with a slash in its type needs ClickHouse 25.11");
    }
    if (!has(Late.TIME) && hasTimeInJson(type)) {
      return unsupported(type, "Time in JSON needs ClickHouse 25.12");
    }
    return type;
  }

  /** Whether it changes the type of a column that a skipping index reads. */
  public boolean altersIndexedColumns() {
    return isAtLeast(25, 12);
  }

  /** Whether a TTL may come to a Date32 or a DateTime64. */
  public boolean takesWideTimesInTtl() {
    return isAtLeast(25, 6);
  }

  private static boolean hasTimeInJson(ColumnType type) {
    return type.shape() instanceof StorageType.Json json
        ? json.typedPaths().values().stream()
            .anyMatch(path -> path.contains(StorageType.Time.class) || hasTimeInJson(path))
        : type.parts().stream().anyMatch(ServerTypes::hasTimeInJson);
  }

  /** The server put the members' names into file names as they were. */
  private static boolean hasSlashInVariant(ColumnType type) {
    return type.shape() instanceof StorageType.Variant
        ? type.text().contains("/")
        : type.parts().stream().anyMatch(ServerTypes::hasSlashInVariant);
  }

  private ColumnType unsupported(ColumnType type, String need) {
    return new ColumnType(
        type.text(), new StorageType.Unsupported(need + ", and this is " + version));
  }

  /**
   * Returns the type with which to create a column for a declared type. A part that is missing or
   * unsound here gives way to one that holds all its values.
   */
  public ColumnType created(ColumnType declared) {
    ColumnType type = replace(declared);
    boolean textIsTime =
        !has(Late.TIME)
            && declared.contains(StorageType.Time.class)
            && !declared.contains(StorageType.Text.class)
            && !declared.contains(StorageType.Json.class);
    return existing(textIsTime ? type.withTimesAsText() : type);
  }

  /** The same for a whole column, where a flag beside an array, map or tuple marks its NULL. */
  public ColumnType column(ColumnType declared) {
    return created(declared.withoutVariant());
  }

  private ColumnType replace(ColumnType declared) {
    ColumnType type = withParts(declared, declared.parts().stream().map(this::replace).toList());
    StorageType shape = type.shape();
    if ((shape instanceof StorageType.Time && !has(Late.TIME))
        || (shape instanceof StorageType.Json && !has(Late.JSON))) {
      return ColumnType.parse("String");
    }
    if (shape instanceof StorageType.Floating floating
        && floating.width() == 2
        && !has(Late.BFLOAT16)) {
      return ColumnType.parse("Float32");
    }
    // Once a column has been added beside a Variant of an array, a query can crash 24.8 to 25.8.
    return type.withoutVariant().equals(type) || isAtLeast(26, 11)
        ? type
        : ColumnType.parse(TypeText.orNull(type.withoutVariant()));
  }

  private static ColumnType withParts(ColumnType type, List<ColumnType> parts) {
    StorageType shape = type.shape();
    if (parts.equals(type.parts())) {
      return type;
    }
    if (shape instanceof StorageType.OrNull) {
      return ColumnType.parse(TypeText.orNull(parts.get(0)));
    }
    if (shape instanceof StorageType.Tuple tuple) {
      return ColumnType.parse(TypeText.tuple(tuple.names(), parts));
    }
    String family =
        shape instanceof StorageType.Array ? "Array" : TypeSyntax.parse(type.text()).family();
    return ColumnType.parse(
        parts.stream().map(ColumnType::text).collect(joining(", ", family + "(", ")")));
  }

  /**
   * Returns the settings without which a statement may not name the types that it does. They are
   * not sent always, since a server may forbid experimental settings.
   */
  public Map<String, String> settingsFor(String sql) {
    Map<String, String> settings = new HashMap<>();
    for (Late type : Late.values()) {
      if (!has(type) && type.name.matcher(sql).find()) {
        settings.put(type.setting, "1");
      }
    }
    return settings;
  }

  /** Whether widening keeps a column's values. While Time was experimental, it did not. */
  public boolean widensExactly(ColumnType type) {
    return has(Late.TIME) || !type.contains(StorageType.Time.class);
  }

  /** Returns what to append to a new table's settings, to stay clear of the server's faults. */
  public String tableSettings() {
    String sparse = losesNegativeZero(Map.of()) ? ", " + SPARSE_RATIO + " = 1" : "";
    // A vertical merge crashes 24.8 if a column with a default was added beside an Array(Nullable).
    return sparse + (isAtLeast(25, 5) ? "" : ", enable_vertical_merge_algorithm = 0");
  }

  /** Whether a table with these settings may have sparse columns that turn -0.0 into 0. */
  public boolean losesNegativeZero(Map<String, String> tableSettings) {
    return !isAtLeast(26, 5) && !tableSettings.getOrDefault(SPARSE_RATIO, "").matches("'?[1-9].*");
  }

  /**
   * 25.8 takes {@code SKIP a} to cover {@code ab}, misreads a fraction of a second before 1970, and
   * reads an integer as a float if an earlier row has one at its path.
   */
  public boolean misreadsJson() {
    return !isAtLeast(26, 11);
  }

  public DateRange date32() {
    return isAtLeast(26, 9) ? DateRange.EXTENDED : DateRange.CLASSIC;
  }

  public DateRange dateTime64() {
    return isAtLeast(26, 7) ? DateRange.EXTENDED : DateRange.CLASSIC;
  }

  private boolean has(Late type) {
    return isAtLeast(type.year, type.month);
  }

  private boolean isAtLeast(int year, int month) {
    Matcher release = VERSION.matcher(version);
    return release.lookingAt()
        && Integer.parseInt(release.group(1)) * 100 + Integer.parseInt(release.group(2))
            >= year * 100 + month;
  }
}
