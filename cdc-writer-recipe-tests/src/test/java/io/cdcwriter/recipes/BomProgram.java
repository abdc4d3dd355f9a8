package io.cdcwriter.recipes;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import io.cdcwriter.connect.DebeziumWriter;
import io.cdcwriter.connect.JsonEvent;
import java.util.List;
import java.util.Map;

/** Takes a path through each library that a BOM could replace. */
final class BomProgram {
  private static final String KEY =
      """
      {"schema": {"type": "struct", "fields": [{"field": "id", "type": "int32"}]}, "payload": {"id": 7}}""";

  private static final String VALUE =
      """
      {"schema": {"type": "struct", "name": "shop.public.items.Envelope", "fields": [
        {"field": "after", "type": "struct", "fields": [{"field": "id", "type": "int32"},
          {"field": "price", "type": "bytes", "name": "org.apache.kafka.connect.data.Decimal",
           "parameters": {"scale": "2", "connect.decimal.precision": "12"}}]},
        {"field": "source", "type": "struct", "fields": [
          {"field": "connector", "type": "string"}, {"field": "name", "type": "string"},
          {"field": "db", "type": "string"}, {"field": "schema", "type": "string"},
          {"field": "table", "type": "string"}, {"field": "sequence", "type": "string"},
          {"field": "lsn", "type": "int64"}]},
        {"field": "op", "type": "string"}, {"field": "ts_ms", "type": "int64"}]},
       "payload": {"after": {"id": 7, "price": "BAE="}, "op": "c", "ts_ms": 1700000000000,
        "source": {"connector": "postgresql", "name": "shop", "db": "shop", "schema": "public",
          "table": "items", "sequence": "[\\"10\\",\\"20\\"]", "lsn": 20}}}""";

  private BomProgram() {}

  public static void main(String[] args) {
    String database = args[1];
    ClickHouseCdc.Builder builder =
        ClickHouseCdc.builder()
            .url(args[0])
            .credentials(System.getenv("CLICKHOUSE_USER"), System.getenv("CLICKHOUSE_PASSWORD"))
            .compress(true)
            .deadLetterTable(database + ".letters");
    try (CdcWriter cdc = builder.build();
        DebeziumWriter debezium = DebeziumWriter.builder(cdc, database).build()) {
      debezium.write(new JsonEvent(KEY, VALUE, Map.of()));

      TableWriter orders = cdc.table(database + ".orders");
      orders.write(Change.upsert(1, Map.of("id", 1, "status", "new", "total", "19.90")));
      orders.write(Change.upsert(2, Map.of("id", 2, "status", "new", "total", "no number")));
      cdc.flush();
      orders.write(Change.patch(3, Map.of("id", 1, "status", "paid")));
      cdc.flush();

      SourceRows source =
          SourceRows.of(
              List.of(
                  Map.of("id", 1, "status", "paid", "total", "19.90"),
                  Map.of("id", 3, "status", "repaired", "total", "0.05")));
      System.out.println(
          cdc.audit(database + ".orders").repair(source, Repair.preview().asOf(4).apply()).found());
    }
    builder.readDeadLetterTable(
        database + ".letters",
        letter -> System.out.println("set aside: " + letter.change().row().get("total")));
  }
}
