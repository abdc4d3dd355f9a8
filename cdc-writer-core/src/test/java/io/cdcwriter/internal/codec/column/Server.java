package io.cdcwriter.internal.codec.column;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.TestDatabase;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.net.URLEncoder;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;

/** Stores one column at a time in a real ClickHouse, as {@code v} of the table {@code t}. */
final class Server implements AutoCloseable {
  private static final Map<String, String> FIRST_RELEASES =
      Map.of(
          "BFloat16", "24.11",
          "Time|Time64", "25.6",
          "Geometry", "25.11");

  final TestDatabase db = ClickHouseServer.shared().createDatabase();
  final ZoneId zone = ZoneId.of(db.value("SELECT timezone()"));
  final ValueRules rules = ValueRules.strict(zone, db.value("SELECT version()"));
  private final Set<String> knownSettings = Set.copyOf(db.rows("SELECT name FROM system.settings"));

  /** Whether the server has this type, and the writer can use it there. */
  static boolean has(String type) {
    ServerTypes types = new ServerTypes(ClickHouseServer.shared().version());
    return types.existing(ColumnType.parse(type)).supported()
        && FIRST_RELEASES.entrySet().stream()
            .filter(family -> type.matches("(?s).*\\b(" + family.getKey() + ")\\b.*"))
            .allMatch(family -> isAtLeast(family.getValue()));
  }

  static boolean isAtLeast(String version) {
    return ClickHouseServer.shared().isAtLeast(version);
  }

  Server store(NativeBlock.Column column) {
    return store(column, "Memory");
  }

  Server store(NativeBlock.Column column, String engine) {
    assumeTrue(has(column.type().text()), () -> "This server has no " + column.type());
    create(column.type().text(), engine);
    int rows = column.data().rows();
    NativeBlock.Column numbers =
        Columns.of("Int64", rules, LongStream.range(0, rows).boxed().toList());
    NativeBlock block =
        new NativeBlock(
            rows, List.of(new NativeBlock.Column("n", numbers.type(), numbers.data()), column));
    db.insert(
        "INSERT INTO t FORMAT Native",
        settingsFor("", NativeFormat.INSERT_SETTINGS),
        Columns.bytes(block));
    return this;
  }

  void create(String type, String engine) {
    RandomType.create(
        db, "CREATE OR REPLACE TABLE t (n Int64, v %s) ENGINE = %s".formatted(type, engine));
  }

  /** Adds the settings that the statement's types need, and leaves out unknown ones. */
  private Map<String, String> settingsFor(String sql, Map<String, String> own) {
    Map<String, String> settings = new HashMap<>(own);
    settings.putAll(DryRun.SETTINGS);
    settings.putAll(new ServerTypes(rules.serverVersion()).settingsFor(sql));
    settings.keySet().retainAll(knownSettings);
    return settings;
  }

  /** Returns what the server prints for each row, unescaped. */
  List<String> print(String expression) {
    return db.rows("SELECT " + expression + " FROM t ORDER BY n FORMAT TSVRaw");
  }

  /** Returns each value as an SQL literal, with one character for each byte. */
  List<String> literals() {
    return literals("v");
  }

  List<String> literals(String expression) {
    return print("hex(toString(tuple(" + expression + ")))").stream()
        .map(hex -> new String(HexFormat.of().parseHex(hex), ISO_8859_1))
        .map(tuple -> tuple.substring(1, tuple.length() - 1))
        .toList();
  }

  List<Object> readBack() {
    return readBack("v");
  }

  List<Object> readBack(String expression) {
    List<Object> values = new ArrayList<>();
    try (InputStream in =
        new ByteArrayInputStream(select("SELECT " + expression + " FROM t ORDER BY n"))) {
      NativeReader.read(in, zone, row -> values.add(row.get(0)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return values;
  }

  /** Checks that the stored column reads back as it decodes, and that this encodes to the same. */
  void assertRoundTrip(NativeBlock.Column column) {
    List<Object> read = readBack();
    assertThat(NativeReader.decode(column, column.data().rows(), zone))
        .as("%s decoded", column.type())
        .isEqualTo(read)
        .hasSameHashCodeAs(read);
    List<String> before = literals();
    store(Columns.of(column.type().text(), rules, read));
    assertThat(literals()).as("%s written again", column.type()).isEqualTo(before);
    assertThat(readBack()).isEqualTo(read);
  }

  byte[] select(String sql) throws IOException {
    Map<String, String> own = new HashMap<>(NativeFormat.SELECT_SETTINGS);
    own.putAll(NativeFormat.JSON_TEXT_SETTINGS);
    String settings =
        settingsFor(sql, own).entrySet().stream()
            .map(setting -> "&" + setting.getKey() + "=" + setting.getValue())
            .collect(joining());
    String query = URLEncoder.encode(sql + " FORMAT Native", UTF_8);
    URLConnection request =
        URI.create(db.url() + "/?database=" + db.name() + settings + "&query=" + query)
            .toURL()
            .openConnection(Proxy.NO_PROXY);
    byte[] login = (db.user() + ":" + db.password()).getBytes(UTF_8);
    request.setRequestProperty(
        "Authorization", "Basic " + Base64.getEncoder().encodeToString(login));
    try (InputStream in = request.getInputStream()) {
      return in.readAllBytes();
    }
  }

  @Override
  public void close() {
    db.close();
  }
}
