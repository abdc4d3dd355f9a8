package io.cdcwriter.connect.internal.sink;

import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.NO_DEFAULT_VALUE;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.CLASS;
import static org.apache.kafka.common.config.ConfigDef.Type.DOUBLE;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.LONG;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.cdcwriter.Finding;
import io.cdcwriter.TableOptions;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.VersionFunction;
import io.cdcwriter.connect.internal.event.Placeholder;
import io.cdcwriter.connect.internal.mirror.MirrorSettings;
import io.cdcwriter.connect.internal.position.Epochs;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.NonEmptyString;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.ValidString;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The sink's settings, and what they mean for the writers. */
public final class SinkSettings {
  static final String URL = "clickhouse.url";
  static final String USER = "clickhouse.user";
  static final String PASSWORD = "clickhouse.password";
  static final String TOKEN = "clickhouse.access.token";
  static final String DATABASE = "clickhouse.database";
  static final String CLUSTER = "clickhouse.cluster";
  static final String ALLOW_DDL = "clickhouse.allow.ddl";
  static final String MEMORY = "clickhouse.memory.bytes";
  static final String BATCH_ROWS = "clickhouse.batch.rows";
  static final String LINGER = "clickhouse.linger.ms";
  static final String RETRY_FOR = "clickhouse.retry.for.ms";
  static final String BAD_SHARE = "clickhouse.bad.rows.share";
  static final String BAD_TOLERATED = "clickhouse.bad.rows.tolerated";
  static final String FORMAT = "input.format";
  static final String ACCEPT_JSON_CONVERTER = "input.accept.json.converter";
  static final String TABLE_NAME = "table.name";
  static final String ACCEPT = "table.accept.findings";
  static final String KEY = "columns.key";
  static final String IMMUTABLE = "columns.immutable";
  static final String EXCLUDE = "columns.exclude";
  static final String JSON_COLUMNS = "columns.json";
  static final String NULL_WHEN_BAD = "columns.null.when.bad";
  static final String CLAMP = "columns.clamp";
  static final String ROUND = "columns.round";
  static final String ADD_COLUMNS = "json.add.columns";
  static final String JSON_VERSION = "json.version";
  static final String EPOCHS = "debezium.epochs";
  static final String SWEEP = "debezium.sweep";
  static final String APPEND_KEYLESS = "debezium.append.keyless";
  static final String PLACEHOLDER = "debezium.unavailable.value";
  static final String VERSION_CLASS = "debezium.version.class";

  private static final Pattern NAME_PART = Pattern.compile("\\{(server|database|schema|table)}");

  /** Short, so that a task which waits for ClickHouse keeps polling and stays in its group. */
  static final Duration MAX_BLOCK = Duration.ofSeconds(5);

  private final AbstractConfig config;

  public SinkSettings(Map<String, String> settings) {
    config = new AbstractConfig(definition(), settings, false);
  }

  public static ConfigDef definition() {
    ConfigDef.Validator times = each("a time such as 2030-01-31T12:00:00Z", SinkSettings::isTime);
    List<String> codes = Arrays.stream(Finding.Code.values()).map(Enum::name).toList();
    ConfigDef all = new ConfigDef();
    all.define(URL, LIST, NO_DEFAULT_VALUE, HIGH, "HTTP addresses of the server or its replicas.")
        .define(USER, STRING, "default", HIGH, "The ClickHouse user.")
        .define(PASSWORD, ConfigDef.Type.PASSWORD, "", HIGH, "The user's password.")
        .define(TOKEN, ConfigDef.Type.PASSWORD, null, LOW, "A token to log in with instead.")
        .define(
            DATABASE,
            STRING,
            NO_DEFAULT_VALUE,
            new NonEmptyString(),
            HIGH,
            "The database of the tables.")
        .define(CLUSTER, STRING, null, LOW, "The cluster on which DDL is run.")
        .define(ALLOW_DDL, BOOLEAN, true, MEDIUM, "Whether tables may be created and extended.")
        .define(MEMORY, LONG, 128L << 20, Range.atLeast(1 << 20), MEDIUM, "Each task's buffer.")
        .define(BATCH_ROWS, INT, null, LOW, "The most rows in one insert.")
        .define(LINGER, LONG, null, LOW, "How long a batch waits to fill.")
        .define(
            RETRY_FOR,
            LONG,
            null,
            LOW,
            "How long the task waits for ClickHouse or a stopped table before it fails. By default it has no limit.")
        .define(
            BAD_SHARE,
            DOUBLE,
            0.5,
            Range.between(0, 1),
            LOW,
            "The share of bad records that a table or a topic may have.")
        .define(
            BAD_TOLERATED,
            INT,
            1000,
            Range.atLeast(0),
            LOW,
            "How many bad records over that share fail the task.")
        .define(
            FORMAT,
            STRING,
            "debezium",
            ValidString.in("debezium", "json"),
            HIGH,
            "Whether records are Debezium events or plain rows.")
        .define(
            ACCEPT_JSON_CONVERTER,
            BOOLEAN,
            false,
            LOW,
            "Allows JsonConverter, which changes some numbers.")
        .define(
            TABLE_NAME,
            STRING,
            "{table}",
            SinkSettings::checkTableName,
            MEDIUM,
            "The target table, from {server}, {database}, {schema} and {table}. For plain rows, {table} is the topic.")
        .define(
            ACCEPT,
            LIST,
            "",
            each("one of " + codes, codes::contains),
            LOW,
            "Findings despite which a table is written.")
        .define(
            ADD_COLUMNS, BOOLEAN, false, LOW, "Whether a new field of a plain row adds a column.")
        .define(
            JSON_VERSION,
            STRING,
            "row",
            ValidString.in("row", "offset"),
            MEDIUM,
            "Whether a plain row holds its own version, if any, or takes its Kafka offset.")
        .define(
            EPOCHS,
            LIST,
            "",
            times,
            LOW,
            "The times at which the source began to read another log.")
        .define(
            SWEEP, BOOLEAN, true, LOW, "Whether rows that a repeated snapshot lacks are deleted.")
        .define(
            APPEND_KEYLESS,
            BOOLEAN,
            false,
            LOW,
            "Whether a table without a key gets an append-only mirror.")
        .define(
            PLACEHOLDER,
            STRING,
            Placeholder.DEFAULT,
            new NonEmptyString(),
            LOW,
            "The source's unavailable.value.placeholder.")
        .define(
            VERSION_CLASS,
            CLASS,
            null,
            LOW,
            "A VersionFunction, for sources other than PostgreSQL and MySQL.");
    defineColumns(all);
    return all;
  }

  private static void defineColumns(ConfigDef all) {
    ConfigDef.Validator columns = each("table.column", text -> text.matches("(?s).+\\.[^.]+"));
    BiConsumer<String, String> define =
        (name, text) -> all.define(name, LIST, "", columns, LOW, text + ", as table.column.");
    define.accept(KEY, "The source's key, if it is not the sorting key");
    define.accept(IMMUTABLE, "Partition or sorting columns that never change within a row");
    define.accept(EXCLUDE, "Fields that are not stored");
    define.accept(JSON_COLUMNS, "String columns that hold JSON");
    define.accept(NULL_WHEN_BAD, "Columns that take NULL for a value they cannot hold");
    define.accept(CLAMP, "Columns that take their nearest limit for a value out of range");
    define.accept(ROUND, "Columns that round a value with more digits than they keep");
  }

  private static ConfigDef.Validator each(String expected, Predicate<String> valid) {
    return (name, value) -> {
      if (value instanceof List<?> list) {
        for (Object element : list) {
          if (!valid.test(element.toString())) {
            throw new ConfigException(name, element, "Each entry must be " + expected);
          }
        }
      }
    };
  }

  private static boolean isTime(String text) {
    try {
      return !Instant.parse(text).isBefore(Instant.EPOCH);
    } catch (DateTimeParseException e) {
      return false;
    }
  }

  private static void checkTableName(String name, @Nullable Object value) {
    String literal = NAME_PART.matcher(Objects.toString(value, "")).replaceAll("x");
    if (!literal.matches("[^{}]+") || literal.contains("$x")) {
      throw new ConfigException(
          name, value, "Use text and {server}, {database}, {schema} or {table}, without a $");
    }
  }

  boolean isDebezium() {
    return config.getString(FORMAT).equals("debezium");
  }

  boolean acceptsJsonConverter() {
    return config.getBoolean(ACCEPT_JSON_CONVERTER);
  }

  boolean versionsByOffset() {
    return config.getString(JSON_VERSION).equals("offset");
  }

  Optional<Duration> retryFor() {
    return Optional.ofNullable(config.getLong(RETRY_FOR)).map(Duration::ofMillis);
  }

  double badShare() {
    return config.getDouble(BAD_SHARE);
  }

  int badTolerated() {
    return config.getInt(BAD_TOLERATED);
  }

  long memoryBytes() {
    return config.getLong(MEMORY);
  }

  String database() {
    return config.getString(DATABASE);
  }

  ClickHouseCdc.Builder clickHouse() {
    ClickHouseCdc.Builder builder =
        ClickHouseCdc.builder()
            .url(config.getList(URL).toArray(String[]::new))
            .allowDdl(config.getBoolean(ALLOW_DDL))
            .memoryBudget(memoryBytes())
            .badRowCeiling(badShare(), badTolerated())
            .maxBlock(MAX_BLOCK)
            .closeTimeout(MAX_BLOCK);
    Password token = config.getPassword(TOKEN);
    if (token == null) {
      builder.credentials(config.getString(USER), config.getPassword(PASSWORD).value());
    } else {
      builder.accessToken(token.value());
    }
    Optional.ofNullable(config.getString(CLUSTER)).ifPresent(builder::cluster);
    Optional.ofNullable(config.getInt(BATCH_ROWS)).ifPresent(builder::batchRows);
    Optional.ofNullable(config.getLong(LINGER)).map(Duration::ofMillis).ifPresent(builder::linger);
    retryFor().ifPresent(builder::retryFor);
    return builder;
  }

  public MirrorSettings mirrors() {
    return new MirrorSettings(
        database(),
        tableNames(),
        this::applyOptions,
        versionFunction().orElse(null),
        new Epochs(config.getList(EPOCHS).stream().map(Instant::parse).toList()),
        new Placeholder(config.getString(PLACEHOLDER)),
        config.getBoolean(SWEEP),
        config.getBoolean(APPEND_KEYLESS));
  }

  Optional<VersionFunction> versionFunction() {
    return Optional.ofNullable(config.getConfiguredInstance(VERSION_CLASS, VersionFunction.class));
  }

  private Function<SourceTable, @Nullable String> tableNames() {
    Map<SourceTable, String> names = new HashMap<>();
    return source -> names.computeIfAbsent(source, this::tableName);
  }

  String tableName(SourceTable source) {
    return NAME_PART
        .matcher(config.getString(TABLE_NAME))
        .replaceAll(
            part ->
                Matcher.quoteReplacement(
                    switch (part.group(1)) {
                      case "server" -> source.server();
                      case "database" -> source.database();
                      case "schema" -> source.schema();
                      default -> source.table();
                    }));
  }

  void applyOptions(String table, TableOptions options) {
    config.getList(ACCEPT).forEach(code -> options.accept(Finding.Code.valueOf(code)));
    withColumns(KEY, table, options::key);
    withColumns(IMMUTABLE, table, options::immutable);
    withColumns(EXCLUDE, table, options::exclude);
    withColumns(JSON_COLUMNS, table, options::json);
    withColumns(NULL_WHEN_BAD, table, options::nullWhenBad);
    withColumns(CLAMP, table, options::clamp);
    withColumns(ROUND, table, options::round);
    if (config.getBoolean(ADD_COLUMNS)) {
      options.onMissing(TableOptions.OnMissing.ADD);
    }
  }

  private void withColumns(String setting, String table, Consumer<String[]> option) {
    String[] columns =
        config.getList(setting).stream()
            .filter(entry -> entry.substring(0, entry.lastIndexOf('.')).equals(table))
            .map(entry -> entry.substring(table.length() + 1))
            .toArray(String[]::new);
    if (columns.length > 0) {
      option.accept(columns);
    }
  }
}
