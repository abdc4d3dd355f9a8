package io.cdcwriter.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.cdcwriter.testkit.TestDatabase;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.zip.GZIPInputStream;

/** Events that Debezium 3.7 emitted, and the rows that the source database then dumped. */
record Capture(String name, String table) {
  private static final ObjectMapper JSON =
      new ObjectMapper(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNumberLength(10_000).build())
                  .build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private static final String HAS_VALUE = "_is_not_null";

  // SQL that spells a column as the source's dump does.
  private static final Map<String, String> POSTGRES_SPELLINGS =
      Map.of(
          "blob", "'\\\\x' || lower(hex(blob))",
          "c_bytea", "'\\\\x' || lower(hex(c_bytea))",
          "blobs", "arrayMap(b -> '\\\\x' || lower(hex(b)), blobs)",
          "c_bit1", "toString(toUInt8(c_bit1))",
          "c_bit12", "right('00000000' || bin(c_bit12), 12)",
          "c_point", "replaceRegexpOne(" + point("c_point") + ", '(.*) (.*)', '(\\\\1,\\\\2)')");
  private static final Map<String, String> MYSQL_SPELLINGS =
      Map.of(
          "c_binary", "hex(c_binary)",
          "c_blob", "hex(c_blob)",
          "c_bit1", "toUInt8(c_bit1)",
          "c_point", "'POINT(' || " + point("c_point") + " || ')'");
  private static final Set<String> JSON_COLUMNS =
      Set.of("attrs", "kv", "jsons", "c_json", "c_jsonb");

  private static String point(String column) {
    String member = "nullIf(extract(toJSONString(" + column + "), '\"%s\":([^,]*)'), '')";
    return member.formatted("x") + " || ' ' || " + member.formatted("y");
  }

  List<JsonEvent> events() {
    return lines(name).stream().map(JsonEvent::parse).toList();
  }

  /** Returns "id" for each missing or extra row, and "id.column" for each cell that differs. */
  Set<String> differences(TestDatabase db) {
    return differences(db, name + ".expected");
  }

  Set<String> differences(TestDatabase db, String dump) {
    Map<String, JsonNode> expected = byId(lines(dump));
    Map<String, JsonNode> stored = byId(storedRows(db));
    Set<String> differences = new TreeSet<>(stored.keySet());
    differences.removeAll(expected.keySet());
    expected.forEach(
        (id, row) -> {
          if (!stored.containsKey(id)) {
            differences.add(id);
            return;
          }
          for (Map.Entry<String, JsonNode> cell : row.properties()) {
            if (!same(cell.getKey(), cell.getValue(), cell(stored.get(id), cell.getKey()))) {
              differences.add(id + "." + cell.getKey());
            }
          }
        });
    return differences;
  }

  private static JsonNode cell(JsonNode row, String column) {
    return row.path("_" + column + HAS_VALUE).asBoolean(true)
        ? row.path("_" + column)
        : JSON.nullNode();
  }

  private List<String> storedRows(TestDatabase db) {
    Map<String, String> spellings = isMysql() ? MYSQL_SPELLINGS : POSTGRES_SPELLINGS;
    StringJoiner columns = new StringJoiner(", ", "SELECT id, ", " FROM " + table);
    for (String line : db.rows("DESCRIBE " + table)) {
      String column = line.substring(0, line.indexOf('\t'));
      columns.add(spellings.getOrDefault(column, column) + " AS _" + column);
    }
    return db.rows(
        columns
            + " FINAL SETTINGS output_format_json_quote_64bit_integers = 0,"
            + " output_format_json_quote_denormals = 1 FORMAT JSONEachRow");
  }

  private boolean same(String column, JsonNode expected, JsonNode stored) {
    if (expected.isArray() && stored.isArray()) {
      boolean same = expected.size() == stored.size();
      for (int i = 0; same && i < expected.size(); i++) {
        same = same(column, expected.get(i), stored.get(i));
      }
      return same;
    }
    if (JSON_COLUMNS.contains(column) && stored.isTextual()) {
      return parse(stored.asText()).equals(isMysql() ? parse(expected.asText()) : expected);
    }
    if (expected.isNull() || stored.isNull() || stored.isMissingNode()) {
      return expected.isNull() && stored.isNull();
    }
    if (expected.asText().matches("-?infinity")) {
      String end = expected.asText().startsWith("-") ? "(0000|1900)-01-01.*" : "(99|22)99-12-31.*";
      return stored.asText().matches(end);
    }
    if (column.equals("c_f4") || column.equals("c_float")) {
      return expected.isNumber()
          ? expected.floatValue() == stored.floatValue()
          : plain(expected).equals(plain(stored));
    }
    if (expected.isNumber() || column.equals("c_money")) {
      return new BigDecimal(expected.asText().replaceAll("[$,]", ""))
              .compareTo(new BigDecimal(stored.asText()))
          == 0;
    }
    return plain(expected).equals(plain(stored));
  }

  /** Gives times and non-finite floats one spelling. */
  static String plain(JsonNode value) {
    String text = value.isValueNode() ? value.asText() : value.toString();
    if (text.matches("[-\\dT ]+:\\d\\d:\\d\\d(\\.\\d+)?(\\+00:00)?")) {
      return text.replace('T', ' ')
          .replace("+00:00", "")
          .replaceAll("\\.0*$|(\\.\\d*?[1-9])0*$", "$1");
    }
    return Map.of("nan", "NaN", "inf", "Infinity", "-inf", "-Infinity").getOrDefault(text, text);
  }

  private boolean isMysql() {
    return name.startsWith("mysql");
  }

  private static Map<String, JsonNode> byId(List<String> rows) {
    Map<String, JsonNode> byId = new TreeMap<>();
    rows.stream().map(Capture::parse).forEach(row -> byId.put(row.get("id").asText(), row));
    return byId;
  }

  static JsonNode parse(String json) {
    try {
      return JSON.readTree(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  static List<String> lines(String file) {
    try (InputStream in =
        new GZIPInputStream(Capture.class.getResourceAsStream("/captures/" + file + ".jsonl.gz"))) {
      return new String(in.readAllBytes(), UTF_8).lines().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
