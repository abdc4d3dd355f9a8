package io.cdcwriter.internal.codec.column;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.text.ValueRules.Json;
import io.cdcwriter.internal.codec.type.ColumnType;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTest extends Examples {
  private static final ValueRules DECLARED = Columns.json(Json.DECLARED);
  private static final ValueRules INFERRED = Columns.json(Json.INFERRED);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"a":NaN,"b":2}                             | {"b":2}                    | 1
          {"b":2,"a":-Infinity}                       | {"b":2}                    | 1
          {"a":NaN,"b":Infinity}                      | {}                         | 2
          {"a":1,"b":NaN,"c":NaN,"d":2}               | {"a":1,"d":2}              | 2
          { "a" : NaN , "b" : 1.50 , "c" : NaN }      | {  "b" : 1.50  }           | 2
          {"a":{"x":1},"b":{"y":NaN,"z":1},"c":NaN}   | {"a":{"x":1},"b":{"z":1}}  | 2
          {"a":[NaN, 1,{"b":NaN},-Infinity]}          | {"a":[null, 1,{},null]}    | 3
          [NaN]                                       | [null]                     | 1
          {"é😀":"NaN,","NaN":"\\"NaN",",":NaN}       | {"é😀":"NaN,","NaN":"\\"NaN"} | 1
          { "Info": 1e999, "a":1.0, "a":"\\u0041" }   | { "Info": 1e999, "a":1.0, "a":"\\u0041" } | 0
          "NaN"                                       | "NaN"                      | 0
          """)
  void textLosesOnlyItsBareNaNs(String text, String stored, int changes) {
    stores(DECLARED, "String", text, stored, changes);
    stores(INFERRED, "Nullable(String)", text.getBytes(StandardCharsets.UTF_8), stored, changes);
  }

  @Test
  void aLongDocumentIsCleanedInPlace() {
    String padding = "\"p\":\"" + "é".repeat(100_000) + "\"";
    stores(INFERRED, "String", "{" + padding + ",\n\"a\":\tNaN}", "{" + padding + "}", 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"NaN", "Info: NaN", "{\"a\":NaN", "{\"a\":NaN,}", "{\"a\":NaN} x", " "})
  void otherTextPassesUnlessJsonWasDeclared(String text) {
    stores(INFERRED, "String", text, text);
    refuses(DECLARED, "String", text, "JSON");
  }

  @Test
  void aPlainStringIsNotTouched() {
    stores("String", "{\"a\":NaN}", "{\"a\":NaN}");
    refuses("String", Map.of("a", Double.NaN), "json()");
    stores(DECLARED, "String", Map.of("a", List.of(Float.NaN, 0.1f)), "{\"a\":[null,0.1]}", 1);
    stores(DECLARED, "String", "", "");
  }

  @Test
  void everyRepeatOfAChangedValueIsCounted() {
    NativeBlock.Column column =
        Columns.of("LowCardinality(String)", INFERRED, List.of("[NaN]", "[NaN]"));

    assertThat(column.data().changedValues()).isEqualTo(2);
  }

  @Test
  void aViewSeesTheOtherMembers() {
    server.store(Columns.of("String", INFERRED, List.of("{\"a\":NaN,\"b\":2}")));

    assertThat(server.print("JSONExtract(v, 'Map(String, Float64)')")).containsExactly("{'b':2}");
  }

  @Test
  void theJsonTypeKeepsWhatItIsGiven() {
    assumeTrue(Server.has("JSON"));
    for (String text :
        List.of(
            "{\"at\":\"2020-01-01T10:00:00+02:00\",\"day\":\"2020-1-1\",\"n\":\"007\"}",
            "{\"a\":[true,1],\"b\":[true,\"x\"],\"c\":[1,null]}",
            "{\"a\":18446744073709551615,\"b\":-9223372036854775808,\"c\":100000000000000000000}",
            "{\"a\":[9007199254740993,1],\"b\":[{\"c\":-0},{}],\"d\":[2.5]}")) {
      stores("JSON", text, text);
      server.assertRoundTrip(Columns.of("JSON", server.rules, List.of(text)));
    }
  }

  @Test
  void theJsonTypeHoldsPathsWithValues() {
    assumeTrue(Server.has("JSON"));
    stores(server.rules, "JSON", "{\"a\":null,\"b\":{},\"c.d\":1}", "{\"c\":{\"d\":1}}", 3);
    stores(server.rules, "JSON", "{\"a\":NaN,\"b\":[Infinity,2]}", "{\"b\":[null,2]}", 2);
    stores("JSON", Map.of("at", Instant.EPOCH), "{\"at\":\"1970-01-01T00:00:00Z\"}");
    stores("JSON(SKIP a, SKIP REGEXP 'x')", "{\"a\":{\"b\":1e999},\"b\":1,\"x\":2}", "{\"b\":1}");
    if (Server.isAtLeast("26.11")) {
      stores("JSON(SKIP a)", "{\"ab\":1}", "{\"ab\":1}");
    } else {
      refuses("JSON(SKIP a)", "{\"ab\":1}", "SKIP REGEXP");
    }
    stores("JSON", "{\"a\":1.0}", "{\"a\":1}");
    assertThat(server.print("dynamicType(v.a)")).containsExactly("Float64");
  }

  @Test
  void theJsonTypeIsGivenNothingThatItWouldChangeOrFailOn() {
    refuses("JSON", "{\"a\":0.12345678901234567890123}", "change a number");
    refuses("JSON", "{\"a\":18446744073709551616}", "change a number");
    refuses("JSON", "{\"a\":1e999}", "change a number");
    refuses("JSON", "{\"a\":1e-400}", "change a number");
    refuses("JSON", "{\"a\":[9007199254740993,2.5]}", "array of floats");
    refuses("JSON", "{\"a\":[[9007199254740993],[2.0]]}", "array of floats");
    refuses("JSON", "{\"a\":[[1],null]}", "array of arrays");
    refuses("JSON", "{\"a\":[[-1,1],[18446744073709551615]]}", "array of arrays");
    refuses("JSON", "{\"a\":1,\"a\":2}", "one path");
    refuses("JSON", "{\"a.b\":1,\"a\":{\"b\":2}}", "one path");
    refuses("JSON", "{\"a\":\"\\ud800\"}", "surrogate");
    refuses("JSON", Map.of("a", new byte[1]), "byte[]");
    refuses("JSON", "", "not one JSON value");
    refuses("JSON", "{}{}", "not one JSON value");
    for (String text : List.of("[1]", "1", "null")) {
      refuses("Nullable(JSON)", text, "only objects");
    }
  }

  @Test
  void anOlderServerWouldRoundAnIntegerAfterALoneFloat() {
    List<String> rows = List.of("{\"a\":0.5}", "{\"a\":9007199254740993}");
    ValueRules older = ValueRules.strict(server.rules.serverZone(), "25.8.1.1");

    assertThatThrownBy(() -> ColumnEncoder.of(ColumnType.parse("JSON"), older, rows))
        .hasMessageContaining("would round a large integer");
    assertThat(Columns.of("JSON", Columns.STRICT, rows).data().rows()).isEqualTo(2);
  }

  @Test
  void anEarlierRowsFloatsDoNotRoundAnInteger() throws BadValueException {
    NativeBlock.Column column = Columns.of("JSON", server.rules, List.of("{\"a\":[0.5]}"));

    assertThatThrownBy(() -> column.data().append("{\"b\":[0.5],\"a\":[9007199254740993]}"))
        .hasMessageContaining("array of floats");
    column.data().append("{\"b\":[9007199254740993]}");

    assertThat(server.store(column).print("v"))
        .containsExactly("{\"a\":[0.5]}", "{\"b\":[9007199254740993]}");
  }

  @Test
  void deepAndLongPathsAreRefusedQuickly() {
    refuses("JSON", "{\"a\":".repeat(100_000), "100 levels");
    refuses("JSON", Map.of(".".repeat(100_000), 1), "100 levels");
    refuses(
        "JSON",
        "{\"" + "k".repeat(1 << 20) + "\":{" + "\"a\":{},".repeat(99) + "\"b\":1}}",
        "paths");
  }

  @Test
  void aTypedPathHasItsTypesChecks() {
    refuses("JSON(p Decimal(9, 2))", "{\"p\":1.239}", "path p: the number has more than 2 digits");
    refuses("JSON(`a.p` UInt8)", "{\"a\":{\"p\":300}}", "path a.p: the value is outside");
    refuses("JSON(p Int8)", "{\"p\":null}", "NULL");
    refuses("JSON(p Int8)", "{\"p\":NaN}", "NaN");
    refuses("JSON(p Array(Date))", "{\"p\":[\"2023-02-30\"]}", "does not exist");
    refuses("JSON(p Variant(Int8, String))", "{\"p\":\"1\"}", "column of its own");
    refuses(
        Columns.STRICT,
        "JSON(p DateTime64(3))",
        "{\"p\":\"0000-06-01T00:00:00Z\"}",
        "column of its own");
    stores(server.rules, "JSON(p Nullable(Int8))", "{\"p\":NaN}", "{\"p\":null}", 1);
    stores("JSON(p String)", "{\"p\":1.50}", "{\"p\":\"1.50\"}");
    stores(
        "JSON(p Decimal(38, 10))",
        Map.of("p", new BigDecimal("1234567890123456789.0123456789")),
        "{\"p\":1234567890123456789.0123456789}");
  }

  @Test
  void typedPathsReadBackExactly() {
    NativeBlock.Column column =
        Columns.of(
            "JSON(at DateTime('America/New_York'), f Float64, m Map(String, Dynamic), n Int8)",
            server.rules,
            List.of(
                "{\"at\":\"2024-11-03T06:30:00Z\",\"f\":NaN,\"m\":{\"a.b\":[1]},\"n.x\":1}",
                "{\"a\":1,\"a.b\":2,\"m.x\":3}"));

    assertThat(server.store(column).print("toUnixTimestamp(v.at), v.f"))
        .containsExactly("1730615400\tnan", "0\t0");
    server.assertRoundTrip(column);
  }
}
