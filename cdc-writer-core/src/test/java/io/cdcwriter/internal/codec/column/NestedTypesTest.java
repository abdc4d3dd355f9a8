package io.cdcwriter.internal.codec.column;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.TypedValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NestedTypesTest extends Examples {
  private static final String ITEM = "Tuple(sku String, count Nullable(UInt8))";

  record Item(int count, String sku) {}

  @Test
  void arraysTakeCollectionsArraysAndJson() {
    stores("Array(Int32)", new int[] {1, 2}, "[1,2]");
    stores("Array(Array(String))", new String[][] {{"a"}, {}}, "[['a'],[]]");
    stores("Array(Int8)", Set.of(1), "[1]");
    stores("Array(Float32)", new float[] {0.1f, 2}, "[0.1,2]");
    stores("Array(Decimal(9, 2))", new float[] {0.1f}, "[0.1]");
    stores("Array(Decimal(9, 2))", new double[] {0.1}, "[0.1]");
    refuses("Array(Int8)", new long[] {1, 300}, "element 2: ");
    stores(
        "Array(Nullable(Decimal(38, 20)))",
        "[0.10000000000000000001, null]",
        "[0.10000000000000000001,NULL]");
    stores("SimpleAggregateFunction(groupUniqArrayArray, Array(Int8))", List.of(1), "[1]");
    refuses("Array(Array(Int8))", List.of(List.of(1), List.of(1, 300)), "element 2: element 2: ");
    refuses("Array(Int8)", 1, "a collection");
    refuses("Array(Int8)", "{1,2}", "JSON");
  }

  @Test
  void tuplesMatchByNameOrPosition() {
    stores(ITEM, new Item(2, "a"), "('a',2)");
    stores(ITEM, Map.of("SKU", "a"), "('a',NULL)");
    stores(ITEM, List.of("a", 2), "('a',2)");
    stores("Tuple(Int8, String)", new Item(2, "a"), "(2,'a')");
    stores("Nested(sku String, count Int8)", List.of(new Item(2, "a")), "[('a',2)]");
    stores("Tuple()", List.of(), "()");
    refuses(ITEM, Map.of("count", 1), "sku: NULL");
    refuses(ITEM, Map.of("sku", "a", "extra", 1), "no element of its own");
    refuses(ITEM, Map.of("sku", "a", "SKU", "b"), "no element of its own");
    refuses(ITEM, "{\"sku\":\"a\",\"sku\":\"b\"}", "no element of its own");
    refuses(ITEM, List.of("a", 2, 3), "3 elements");
    refuses("Tuple(Int8, Int8)", Set.of(1, 2), "in order");
    refuses("Tuple(Int8)", Map.of("a", 1), "in order");
  }

  @Test
  void mapsKeepARepeatedKey() {
    stores("Map(String, Float64)", "{\"a\":NaN,\"a\":2}", "{'a':nan,'a':2}");
    server.assertRoundTrip(
        Columns.of("Map(String, Float64)", server.rules, List.of("{\"a\":NaN,\"a\":2}")));
    refuses("Map(UInt8, String)", Map.of(300, "a"), "key: ");
  }

  @Test
  void shapesTakePointsAndWkt() {
    stores("Point", new double[] {1.5, 2}, "(1.5,2)");
    stores("Point", "POINT (1.5 -2)", "(1.5,-2)");
    stores("Ring", "POLYGON((0 0, 1 1, 0 0))", "[(0,0),(1,1),(0,0)]");
    stores("LineString", "linestring empty", "[]");
    stores("Polygon", "[[[0,0],[1,1]]]", "[[(0,0),(1,1)]]");
    stores("MultiPolygon", "MULTIPOLYGON(((0 0,1 1)),((2 2)))", "[[[(0,0),(1,1)]],[[(2,2)]]]");
    refuses("Point", "POINT(1 2 3)", "WKT");
    refuses("Point", "SRID=4326;POINT(1 2)", "SRID");
    refuses("Ring", "POLYGON((0 0),(1 1))", "WKT");
    refuses("MultiLineString", "POLYGON((0 0))", "WKT");
  }

  @Test
  void aGeometryKeepsItsKind() {
    NativeBlock.Column column =
        Columns.of(
            "Geometry",
            server.rules,
            List.of(
                List.of(1, 2), "LINESTRING(0 0,1 1)", "POLYGON((0 0))", "MULTILINESTRING((0 0))"));

    assertThat(server.store(column).print("variantType(v)"))
        .containsExactly("Point", "LineString", "Polygon", "MultiLineString");
    server.assertRoundTrip(column);
    refuses("Geometry", List.of(List.of(0, 0)), "WKT");
  }

  @Test
  void aVariantTakesTheNearestTypeThatIsExact() {
    String type =
        "Variant(Array(Int64), Array(Nullable(String)), Date, Float32, Float64, Int8, String)";
    NativeBlock.Column column =
        Columns.of(
            type,
            server.rules,
            Arrays.asList(1, 300, 0.1, "1", LocalDate.EPOCH, List.of("1"), List.of(1), null));

    assertThat(server.store(column).print("variantType(v), v"))
        .containsExactly(
            "Int8\t1",
            "Float64\t300",
            "Float64\t0.1",
            "String\t1",
            "Date\t1970-01-01",
            "Array(Nullable(String))\t['1']",
            "Array(Int64)\t[1]",
            "None\t\\N");
    server.assertRoundTrip(column);
    refuses("Variant(Int8, UUID)", 300, "as Int8: the value is outside");
    stores(Columns.fallback(new ValueRules.Fallback.Clamp()), "Variant(Int8, String)", 300, "300");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Dynamic", "Dynamic(max_types=1)"})
  void dynamicKeepsEachValuesOwnType(String type) {
    NativeBlock.Column column =
        Columns.of(
            type,
            server.rules,
            Arrays.asList(
                1,
                "2024-05-06",
                new BigDecimal("1.50"),
                BigInteger.TWO.pow(64),
                Instant.ofEpochSecond(1, 5),
                Arrays.asList(1, null),
                List.of(true, 1),
                List.of(),
                Map.of("a", List.of(1.5)),
                null));

    assertThat(server.store(column, "MergeTree ORDER BY n").print("dynamicType(v), v"))
        .containsExactly(
            "Int64\t1",
            "String\t2024-05-06",
            "Decimal(38, 2)\t1.5",
            "Int128\t18446744073709551616",
            "DateTime64(9, 'UTC')\t1970-01-01 00:00:01.000000005",
            "Array(Nullable(Int64))\t[1,NULL]",
            "Array(Dynamic)\t[true,1]",
            "Array(Nothing)\t[]",
            "Map(String, Array(Float64))\t{'a':[1.5]}",
            "None\t\\N");
    server.assertRoundTrip(column);
  }

  @Test
  void dynamicHoldsMoreTypesThanAByteCounts() {
    List<TypedValue> values =
        IntStream.rangeClosed(1, 256)
            .mapToObj(n -> new TypedValue(ColumnType.parse("FixedString(" + n + ")"), "a"))
            .toList();

    server.store(Columns.of("Dynamic", server.rules, values));

    assertThat(server.readBack()).isEqualTo(values);
  }

  @ParameterizedTest
  @ValueSource(ints = {255, 256, 257, 65_535, 65_536, 65_537})
  void aDictionaryOutgrowsItsIndexes(int distinct) {
    List<String> values =
        IntStream.range(0, distinct + 9).mapToObj(n -> "" + n % distinct).toList();
    for (String type : List.of("LowCardinality(String)", "LowCardinality(Nullable(String))")) {
      assertThat(server.store(Columns.of(type, server.rules, values)).print("v")).isEqualTo(values);
      assertThat(server.readBack()).isEqualTo(values);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"String", "JSON", "Dynamic", "Variant(String)", "Map(String, String)"})
  void aValueThatContainsItselfIsRefused(String type) {
    List<Object> list = new ArrayList<>();
    Map<String, Object> map = Map.of("a", list);
    list.add(map);

    refuses(type, map, "100 levels");
  }

  @Test
  void aCollectionThatThrowsIsABadValue() {
    List<Object> broken =
        new AbstractList<>() {
          @Override
          public Object get(int index) {
            return List.of("secret").get(index);
          }

          @Override
          public int size() {
            return 2;
          }
        };

    refuses("Array(LowCardinality(String))", broken, "reading the value threw java.");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Int256",
        "Date",
        "Date32",
        "DateTime64(3)",
        "FixedString(2)",
        "Enum8('a' = -1, 'z' = 0)",
        "LowCardinality(String)",
        "LowCardinality(Nullable(String))",
        "Array(LowCardinality(String))",
        "Tuple(Date32, Enum8('a' = 5), Nullable(Int8), Map(String, Dynamic))",
        "JSON(a Int8, d Date32, s Nullable(String))",
        "Variant(Int8, String)"
      })
  void theDefaultIsTheServers(String type) {
    NativeBlock.Column column = Columns.empty(type, server.rules);
    column.data().appendDefault();

    server.store(column).db.execute("INSERT INTO t (n) VALUES (1)");

    List<String> literals = server.literals();
    assertThat(literals).containsExactly(literals.get(1), literals.get(1));
    assertThat(server.readBack()).containsOnly(Columns.decode(column).get(0));
  }
}
