package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.TableWriter;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Fields in camelCase meet columns in snake_case, and two fields never share a column. */
class FieldNamesTest extends WriterTestBase {
  record Address(String zipCode) {}

  record Line(int unitCount) {}

  record Order(long orderID, String customerName, Address shipTo, List<Line> orderLines) {}

  private static SourceSchema declaring(String... texts) {
    return new SourceSchema(
        Arrays.stream(texts).map(name -> new Field(name, "String")).toList(), List.of("id"));
  }

  private List<String> columns() {
    return select(
        "SELECT name FROM system.columns WHERE database = currentDatabase() AND table = 't'"
            + " AND name NOT LIKE '\\\\_%' ORDER BY position");
  }

  private static Order order(long id, String name) {
    return new Order(id, name, new Address("0" + id), List.of(new Line(2), new Line(3)));
  }

  @Test
  void everyKindOfChangeAndTheAuditFindTheColumns() {
    db.execute(
        "CREATE TABLE t (order_id UInt64, customer_name String, ship_to Tuple(zip_code String),"
            + " order_lines Nested(unit_count Int8), _v UInt64, _del UInt8)"
            + " ENGINE = ReplacingMergeTree(_v, _del) ORDER BY order_id");
    CdcWriter cdc = writer();
    TableWriter table = cdc.table(t(), options -> options.key("orderID"));
    write(cdc, Change.upsert(1, order(1, "a")), Change.upsert(1, order(2, "b")));
    table.write(Change.upsert(1, order(3, "c")));
    table.write(Change.patch(2, row("orderID", 1, "customerName", "patched")));
    table.write(Change.update(2, order(2, "b"), order(4, "moved")));
    table.rowWriter("orderId").setLong(0, 3).delete(2);
    cdc.flush();

    String all = "order_id, customer_name, ship_to.zip_code, order_lines.unit_count";
    assertThat(finalRows(all)).containsExactly("1 patched 01 [2,3]", "4 moved 04 [2,3]");
    assertThat(columns()).hasSize(4);

    SourceRows source = SourceRows.ofRecords(List.of(order(1, "mended"), order(4, "moved")));
    cdc.audit(t()).repair(source, Repair.preview().apply());
    assertThat(finalRows(all)).containsExactly("1 mended 01 [2,3]", "4 moved 04 [2,3]");
  }

  @Test
  void optionsTakeEitherSpelling() {
    record Visit(long id, long seenAt, int pageCount, String userNote, String passwordHash) {}
    createVersioned("seen_at DateTime('UTC'), page_count Int8, user_note String");
    CdcWriter cdc = writer();
    cdc.table(
        t(),
        options ->
            options
                .epochUnit("seenAt", TimeUnit.SECONDS)
                .clamp("page_count")
                .exclude("userNote", "password_hash"));
    write(cdc, Change.upsert(1, new Visit(1, 60, 300, "private", "secret")));

    assertThat(finalRows("seen_at, page_count, user_note = ''"))
        .containsExactly("1970-01-01 00:01:00 127 1");
    assertThat(columns()).containsExactly("id", "seen_at", "page_count", "user_note");
  }

  @Test
  void anExactNameWinsAndTheKeysOfMapsStay() {
    createVersioned("fooBar Map(String, Int8), foo_bar String DEFAULT 'unset', a_doc String");
    write(writer(), upsert(1, "id", 1, "fooBar", row("aB", 1), "aDoc", new Address("x")));

    assertThat(finalRows("mapKeys(fooBar)[1], foo_bar, a_doc"))
        .containsExactly("aB unset {\"zipCode\":\"x\"}");
  }

  @Test
  void whatIsAmbiguousIsRefused() {
    createVersioned("line_2_b Int8, line2_b Int8, my_count Int8, place Tuple(zip_code String)");
    CdcWriter cdc = writerWithSink();
    write(
        cdc,
        upsert(1, "id", 1, "line2B", 1),
        upsert(2, "id", 2, "myCount", 1, "MyCount", 2),
        upsert(3, "id", 3, "place", row("zipCode", "a", "zip_code", "b")));

    assertThat(letters.stream().map(DeadLetter::reason))
        .satisfiesExactly(
            reason -> assertThat(reason).contains("could mean any of the columns"),
            reason -> assertThat(reason).contains("two fields of the row name this column"),
            reason -> assertThat(reason).contains("no element of its own"));
    assertThat(finalRows("id")).isEmpty();
  }

  @Test
  void aRowWithBothSpellingsHasTwoFields() {
    createVersioned("foo_bar String");
    Change both = upsert(1, "id", 1, "fooBar", "camel", "foo_bar", "snake");
    assertThat(stopOn(writer(), both)).hasMessageContaining("`fooBar`, which has no column");

    CdcWriter cdc = writer();
    cdc.table(t(), options -> options.exclude("fooBar"));
    write(cdc, both);
    write(cdc, upsert(1, "id", 2, "foo_bar", "alone"));
    assertThat(finalRows("id, foo_bar")).containsExactly("1 snake", "2 alone");
  }

  @Test
  void aSourceThatDeclaresBothSpellingsGetsTwoColumns() {
    createVersioned("foo_bar String");
    CdcWriter cdc = writer();
    write(cdc, upsert(1, "id", 1, "fooBar", "one").withSchema(declaring("id", "fooBar")));
    assertThat(columns()).containsExactly("id", "foo_bar");

    SourceSchema both = declaring("id", "foo_bar", "fooBar");
    write(cdc, Change.patch(2, row("id", 1, "fooBar", "two")).withSchema(both));
    assertThat(finalRows("foo_bar, fooBar")).containsExactly("one two");
  }

  @Test
  void aTableThatTheWriterCreatedKeepsItsSourcesSpellingsApart() {
    record Row(String id, String fooBar) {}
    SourceSchema first = declaring("id", "foo_bar", "a_b", "aB");
    CdcWriter cdc = writer();
    cdc.table(t(), options -> options.createIfMissing(first).exclude("aB"));
    write(cdc, Change.upsert(1, new Row("1", "record")));
    write(cdc, upsert(1, "id", "2", "a_b", "kept", "aB", "excluded").withSchema(first));
    write(cdc, upsert(1, "id", "3", "fooBar", "new").withSchema(declaring("id", "fooBar")));

    assertThat(columns()).containsExactly("id", "foo_bar", "a_b", "fooBar");
    assertThat(finalRows("concat(id, ':', foo_bar, ':', a_b, ':', ifNull(fooBar, ''))"))
        .containsExactly("1:record::", "2::kept:", "3:::new");
  }

  @Test
  void aNewColumnTakesTheDeclaredSpelling() {
    record Row(long id, String fooBar) {}
    createVersioned("n Int8");
    write(writer(), Change.upsert(1, new Row(1, "x")).withSchema(declaring("id", "foo_bar")));

    assertThat(finalRows("id, foo_bar")).containsExactly("1 x");
  }

  @Test
  void aSourcesOwnFlagIsNotTheEngines() {
    db.execute(
        "CREATE TABLE t (id String, v UInt64, is_deleted UInt8)"
            + " ENGINE = ReplacingMergeTree(v, is_deleted) ORDER BY id");
    write(
        writer(), upsert(1, "id", "1", "isDeleted", "1").withSchema(declaring("id", "isDeleted")));

    assertThat(finalRows("id, isDeleted")).containsExactly("1 1");
  }
}
