package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.NullValue;
import com.google.protobuf.SourceContext;
import com.google.protobuf.Struct;
import com.google.protobuf.Syntax;
import com.google.protobuf.TextFormat;
import com.google.protobuf.Timestamp;
import com.google.protobuf.UInt64Value;
import com.google.protobuf.UnknownFieldSet;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.clickhouse.DeadLetterFile;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.avro.util.TimePeriod;
import org.apache.avro.util.Utf8;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.util.PGobject;
import tools.jackson.databind.json.JsonMapper;

/** The objects of Jackson, PostgreSQL's driver, Avro and Protobuf, as rows and as values. */
class LibraryObjectsTest extends WriterTestBase {
  private static final Schema PAYMENT =
      avro(
          """
          {"type": "record", "name": "Payment", "fields": [
            {"name": "id", "type": "long"},
            {"name": "amount", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}]},
            {"name": "paidAt", "type": ["null", {"type": "long", "logicalType": "timestamp-micros"}]}]}""");

  /** As Avro's compiler writes it, with its conversions. */
  static final class Payment extends SpecificRecordBase {
    private static final long serialVersionUID = 1;
    private final transient Object[] values = {
      2L, new BigDecimal("3.10"), Instant.parse("2024-05-06T07:08:09Z")
    };

    @Override
    public Schema getSchema() {
      return PAYMENT;
    }

    @Override
    public Object get(int field) {
      return values[field];
    }

    @Override
    public void put(int field, Object value) {
      values[field] = value;
    }
  }

  private static Schema avro(String json) {
    return new Schema.Parser().parse(json);
  }

  private static GenericRecord record(Schema schema, Object... values) {
    GenericRecord record = new GenericData.Record(schema);
    for (int i = 0; i < values.length; i++) {
      record.put(i, values[i]);
    }
    return record;
  }

  private static GenericRecord payment(long id) {
    return record(PAYMENT, id, ByteBuffer.wrap(new byte[] {-1, 0}), -1L);
  }

  private static DynamicMessage.Builder event(String text) throws Exception {
    String file =
        """
        name: "event.proto" syntax: "proto3"
        dependency: ["google/protobuf/timestamp.proto", "google/protobuf/wrappers.proto", "google/protobuf/struct.proto"]
        enum_type { name: "Kind" value { name: "NEW" number: 0 } value { name: "PAID" number: 1 } }
        message_type {
          name: "Event"
          field { name: "id" number: 1 type: TYPE_UINT64 }
          field { name: "kind" number: 2 type_name: "Kind" }
          field { name: "sizes" number: 3 type: TYPE_FIXED32 label: LABEL_REPEATED }
          field { name: "counts" number: 4 type_name: "CountsEntry" label: LABEL_REPEATED }
          field { name: "seen_at" number: 5 type_name: ".google.protobuf.Timestamp" }
          field { name: "total" number: 6 type_name: ".google.protobuf.UInt64Value" }
          field { name: "rank" number: 7 type: TYPE_INT32 oneof_index: 0 proto3_optional: true }
          field { name: "extra" number: 8 type_name: ".google.protobuf.Struct" }
          oneof_decl { name: "_rank" }
          nested_type {
            name: "CountsEntry" options { map_entry: true }
            field { name: "key" number: 1 type: TYPE_UINT32 }
            field { name: "value" number: 2 type_name: "Kind" }
          }
        }""";
    FileDescriptor[] imports = {
      Timestamp.getDescriptor().getFile(),
      UInt64Value.getDescriptor().getFile(),
      Struct.getDescriptor().getFile()
    };
    Descriptor type =
        FileDescriptor.buildFrom(TextFormat.parse(file, FileDescriptorProto.class), imports)
            .findMessageTypeByName("Event");
    DynamicMessage.Builder event = DynamicMessage.newBuilder(type);
    TextFormat.merge(text, event);
    return event;
  }

  private static PGobject jsonb(String text) throws Exception {
    PGobject value = new PGobject();
    value.setType("jsonb");
    value.setValue(text);
    return value;
  }

  private List<String> raw(String columns) {
    return finalRows(columns).stream().map(row -> row.replace("\\'", "'")).toList();
  }

  @Test
  void jacksonsTreesKeepEveryDigit() {
    createVersioned(
        "unit_price Decimal(38, 20), note Nullable(String), doc String, place Tuple(zip_code String), list Array(Int8)");
    ObjectNode two = JsonNodeFactory.instance.objectNode();
    two.put("id", 1).put("unitPrice", new BigDecimal("1.00000000000000000001")).putNull("note");
    two.putObject("doc").put("aB", "x").putNull("c").putArray("d").add(Long.MAX_VALUE).add(true);
    two.putObject("place").put("zipCode", "007");
    two.putArray("list").add(1);
    var three =
        JsonMapper.shared()
            .readTree(
                """
                {"id": 2, "unitPrice": 0.1, "note": "text", "doc": [{"a": null}], "place": {"zipCode": "1"}, "list": []}""");
    JsonNode missing = two.path("typo");
    CdcWriter cdc = writerWithSink();
    cdc.table(t()).write(Change.upsert(1, two));
    ((ObjectNode) two.get("doc")).removeAll();
    write(cdc, Change.upsert(1, three), upsert(9, "id", 3, "note", missing));

    assertThat(raw("id, unit_price, note, doc, place.zip_code, list"))
        .containsExactly(
            "1 1.00000000000000000001 \\N {\"aB\":\"x\",\"c\":null,\"d\":[9223372036854775807,true]} 007 [1]",
            "2 0.1 text [{\"a\":null}] 1 []");
    assertThat(letters.get(0).reason()).contains("MissingNode has no value");
    assertThatIllegalArgumentException().isThrownBy(() -> Change.upsert(two.get("list")));
  }

  @Test
  void aPgObjectIsItsText() throws Exception {
    createVersioned("doc Nullable(String), counts Map(String, Int8)");
    write(
        writer(),
        upsert(1, "id", 1, "doc", jsonb("{\"a\": 1.10}"), "counts", jsonb("{\"a\": 1}")),
        upsert(1, "id", 2, "doc", jsonb(null)));

    assertThat(raw("id, doc, counts")).containsExactly("1 {\"a\": 1.10} {'a':1}", "2 \\N {}");
  }

  @Test
  void anAvroRecordIsARowThatDeclaresItsColumns() {
    createVersioned("paid_at Nullable(DateTime64(6, 'UTC'))");
    write(
        writer(),
        Change.upsert(1, payment(1)),
        Change.upsert(1, new Payment()),
        Change.upsert(1, record(PAYMENT, 3L)),
        Change.upsert(1, payment(4)),
        Change.delete(2, record(PAYMENT, 4L)));

    assertThat(raw("id, amount, paid_at, toTypeName(amount)"))
        .containsExactly(
            "1 -2.56 1969-12-31 23:59:59.999999 Nullable(Decimal(9, 2))",
            "2 3.1 2024-05-06 07:08:09.000000 Nullable(Decimal(9, 2))",
            "3 \\N \\N Nullable(Decimal(9, 2))");
  }

  @Test
  void avrosLogicalTypesAreReadAtAnyDepth() {
    Schema schema =
        avro(
            """
            {"type": "record", "name": "All", "fields": [
              {"name": "days", "type": {"type": "array", "items": ["null", "long", {"type": "int", "logicalType": "date"}]}},
              {"name": "times", "type": ["null", {"type": "map", "values": {"type": "int", "logicalType": "time-millis"}}]},
              {"name": "local", "type": {"type": "long", "logicalType": "local-timestamp-nanos"}},
              {"name": "price", "type": {"type": "fixed", "name": "P", "size": 1, "logicalType": "decimal", "precision": 2, "scale": 1}},
              {"name": "big", "type": {"type": "bytes", "logicalType": "big-decimal"}},
              {"name": "uuid", "type": {"type": "fixed", "name": "U", "size": 16, "logicalType": "uuid"}},
              {"name": "span", "type": {"type": "fixed", "name": "S", "size": 12, "logicalType": "duration"}},
              {"name": "kind", "type": {"type": "enum", "name": "K", "symbols": ["A", "B"]}}]}""");
    List<Schema> types = schema.getFields().stream().map(Schema.Field::schema).toList();
    GenericData.Array<Object> days = new GenericData.Array<>(types.get(0), List.of(1, 1L));
    GenericRecord all =
        record(
            schema,
            days,
            Map.of(new Utf8("a"), 1500, new Utf8("b"), 86_400_000),
            1L,
            new GenericData.Fixed(types.get(3), new byte[] {15}),
            new Conversions.BigDecimalConversion().toBytes(new BigDecimal("-1.230"), null, null),
            new GenericData.Fixed(types.get(5), ByteBuffer.allocate(16).putLong(8, 1).array()),
            new GenericData.Fixed(
                types.get(6), new byte[] {1, 0, 0, 0, 2, 0, 0, 0, -1, -1, -1, -1}),
            new GenericData.EnumSymbol(types.get(7), "B"));
    createVersioned("doc String, days Array(String), kind Enum8('B' = 5), bytes String");
    Utf8 notText = new Utf8(new byte[] {-1});
    write(
        writer(),
        upsert(1, "id", 1, "doc", all, "days", days, "kind", all.get("kind"), "bytes", notText));

    assertThat(raw("days, kind, hex(bytes)")).containsExactly("['1970-01-02','1'] B FF");
    assertThat(JsonMapper.shared().readTree(raw("doc").get(0)))
        .isEqualTo(
            JsonMapper.shared()
                .readTree(
                    """
                    {"days": ["1970-01-02", 1], "times": {"a": "00:00:01.5", "b": "24:00:00"},
                     "local": "1970-01-01T00:00:00.000000001", "price": 1.5, "big": -1.230,
                     "uuid": "00000000-0000-0000-0000-000000000001",
                     "span": {"months": 1, "days": 2, "millis": 4294967295}, "kind": "B"}"""));
  }

  @Test
  void aDurationThatAvroHasConvertedIsStored() {
    Schema schema =
        avro(
            """
            {"type": "record", "name": "Lease", "fields": [
              {"name": "id", "type": "long"},
              {"name": "span", "type": ["null", {"type": "fixed", "name": "S", "size": 12, "logicalType": "duration"}]}]}""");
    createVersioned("span Tuple(months UInt32, days UInt32, millis UInt32)");
    write(writer(), Change.upsert(1, record(schema, 1L, TimePeriod.of(1, 2, 4294967295L))));

    assertThat(raw("span")).containsExactly("(1,2,4294967295)");
  }

  @Test
  void aProtobufMessageIsARowThatDeclaresItsColumns() throws Exception {
    createVersioned("extra Nullable(String)");
    write(
        writer(),
        Change.upsert(1, event("").build()),
        Change.upsert(
            1,
            event(
                    """
                    id: 18446744073709551615 kind: 7 sizes: 4294967295 counts { key: 4294967295 value: PAID }
                    seen_at { seconds: -1 nanos: 1 } total { value: 18446744073709551614 } rank: 0
                    extra { fields { key: "aB" value { list_value { values { null_value: NULL_VALUE } values { number_value: 1.5 } } } } }""")
                .build()));

    assertThat(raw("id, kind, sizes, counts, seen_at, total, rank, extra"))
        .containsExactly(
            "0 NEW [] {} \\N \\N \\N \\N",
            "18446744073709551615 7 [4294967295] {4294967295:'PAID'} 1969-12-31 23:59:59.000000001"
                + " 18446744073709551614 0 {\"aB\":[null,1.5]}");
  }

  @Test
  void protobufsValuesAreStoredOrRefusedWithAReason() {
    createVersioned(
        "bytes String, at DateTime64(9, 'UTC'), took String, origin Tuple(fileName String)");
    Timestamp.Builder at = Timestamp.newBuilder().setSeconds(1);
    write(
        writerWithSink(),
        upsert(
            1,
            "id",
            1,
            "bytes",
            ByteString.copyFrom(new byte[] {-1, 0}),
            "at",
            at.build(),
            "took",
            Duration.newBuilder().setSeconds(-1).setNanos(-5).build(),
            "origin",
            SourceContext.newBuilder().setFileName("f").build()),
        upsert(2, "id", 2, "at", at.setNanos(-1).build()));

    assertThat(raw("hex(bytes), at, took, origin.fileName"))
        .containsExactly("FF00 1970-01-01 00:00:01.000000000 -00:00:01.000000005 f");
    assertThat(letters.get(0).reason()).contains("not a valid google.protobuf.Timestamp");
  }

  @Test
  void aProtobufConstantOutsideAMessageMeansWhatItDoesInOne() {
    enum Own {
      UNRECOGNIZED,
      NULL_VALUE
    }
    createVersioned("s Nullable(String)");
    write(
        writerWithSink(),
        upsert(1, "id", 1, "s", Syntax.SYNTAX_PROTO3),
        upsert(2, "id", 2, "s", NullValue.NULL_VALUE),
        upsert(3, "id", 3, "s", List.of(Own.values())),
        upsert(4, "id", 4, "s", Syntax.UNRECOGNIZED),
        upsert(5, "id", 5, "s", List.of(NullValue.UNRECOGNIZED)));

    assertThat(finalRows("id, s"))
        .containsExactly("1 SYNTAX_PROTO3", "2 \\N", "3 [\"UNRECOGNIZED\",\"NULL_VALUE\"]");
    assertThat(letterVersions()).containsExactly(4L, 5L);
    assertThat(letters).allMatch(letter -> letter.reason().contains("send its number"));
  }

  @Test
  void aFieldThatTheDescriptorLacksIsNotLostSilently() throws Exception {
    createVersioned("extra Nullable(String)");
    UnknownFieldSet newer = UnknownFieldSet.parseFrom(new byte[] {9 << 3, 1});

    assertThat(stopOn(writer(), Change.upsert(1, event("id: 1").setUnknownFields(newer).build())))
        .hasMessageContaining("`unknown_field_9`, which has no column");
  }

  @Test
  void deadLettersKeepTheObjectsWholeAndReplayThem(@TempDir Path directory) throws Exception {
    createVersioned(
        "small_count Int8, a Tuple(Int8, Decimal(9, 2), DateTime64(6, 'UTC')), p String, j String, g String,"
            + " b Tuple(amount Decimal(9, 2))");
    DeadLetterFile file = new DeadLetterFile(directory.resolve("letters"));
    GenericRecord payment = payment(1);
    CdcWriter cdc = open(builder().deadLetters(file));
    cdc.table(t())
        .write(
            upsert(
                1,
                "id",
                1,
                "smallCount",
                300,
                "a",
                payment,
                "p",
                SourceContext.newBuilder().setFileName("f"),
                "j",
                JsonNodeFactory.instance.arrayNode().add(new BigDecimal("0.10")),
                "g",
                jsonb("{}"),
                "b",
                new JavaObjectsTest.Money()));
    payment.put("id", 2L);
    cdc.flush();
    db.execute("ALTER TABLE t MODIFY COLUMN small_count Int16");
    file.read(letters::add);
    write(writer(), letters.stream().map(DeadLetter::change).toArray(Change[]::new));

    assertThat(raw("small_count, a, p, j, g, b.amount"))
        .containsExactly(
            "300 (1,-2.56,'1969-12-31 23:59:59.999999') {\"file_name\":\"f\"} [0.10] {} 1.5");
  }
}
