package io.cdcwriter.bench;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.DataStreamWriter;
import com.clickhouse.client.api.data_formats.RowBinaryFormatWriter;
import com.clickhouse.client.api.insert.InsertResponse;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.client.api.metadata.TableSchema;
import com.clickhouse.data.ClickHouseFormat;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.SerializedString;
import io.cdcwriter.bench.Column.Kind;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The ways to insert with client-v2. Each starts from the input that suits it best. */
final class ClientFeeder implements Feeder {
  private static final JsonFactory JSON =
      JsonFactory.builder().disable(StreamWriteFeature.AUTO_CLOSE_TARGET).build();

  /** Those of the library's settings that bear on speed, where keys are distinct. */
  private static final Map<String, String> TUNED =
      Map.of("async_insert", "0", "optimize_on_insert", "0");

  private final Client client;
  private final List<String> tables;
  private final List<Supplier<Future<InsertResponse>>> inserts = new ArrayList<>();

  private ClientFeeder(Tables tables, Map<String, String> settings) {
    Client.Builder builder = Logins.client(tables.login());
    settings.forEach(builder::serverSetting);
    client = builder.setDefaultDatabase(tables.db().name()).build();
    int prefix = tables.db().table("").length();
    this.tables = tables.names().stream().map(name -> name.substring(prefix)).toList();
  }

  static Feeder preEncoded(Dataset data, Tables tables) {
    ClientFeeder feeder = new ClientFeeder(tables, TUNED);
    for (byte[] block : data.nativeBlocks()) {
      feeder.add(0, ClickHouseFormat.Native, out -> out.write(block));
    }
    return feeder;
  }

  static Feeder rowBinary(Dataset data, Tables tables) {
    return new ClientFeeder(tables, Map.of()).addRowBinary(data);
  }

  static Feeder tunedRowBinary(Dataset data, Tables tables) {
    return new ClientFeeder(tables, TUNED).addRowBinary(data);
  }

  /** Rows belong to the tables in turn, and are grouped beforehand. */
  private Feeder addRowBinary(Dataset data) {
    TableSchema schema = client.getTableSchema(tables.get(0));
    for (int table = 0; table < tables.size(); table++) {
      List<@Nullable Object[]> rows = new ArrayList<>();
      for (int row = table; row < data.arrays().size(); row += tables.size()) {
        rows.add(data.arrays().get(row));
      }
      for (List<@Nullable Object[]> batch : data.batches(rows)) {
        add(table, ClickHouseFormat.RowBinary, out -> writeRowBinary(out, schema, batch));
      }
    }
    return this;
  }

  static Feeder json(Dataset data, Tables tables) {
    ClientFeeder feeder = new ClientFeeder(tables, Map.of());
    for (List<@Nullable Object[]> batch : data.batches(data.arrays())) {
      feeder.add(0, ClickHouseFormat.JSONEachRow, out -> writeJson(out, data.source(), batch));
    }
    return feeder;
  }

  static Feeder pojo(Dataset data, Tables tables) throws IOException, ReflectiveOperationException {
    List<Object> pojos = Pojos.of(data.source().columns(), data.arrays());
    ClientFeeder feeder = new ClientFeeder(tables, Map.of());
    String table = feeder.tables.get(0);
    feeder.client.register(pojos.get(0).getClass(), feeder.client.getTableSchema(table));
    for (List<Object> batch : data.batches(pojos)) {
      feeder.inserts.add(() -> feeder.client.insert(table, batch));
    }
    return feeder;
  }

  private void add(int table, ClickHouseFormat format, DataStreamWriter body) {
    inserts.add(() -> client.insert(tables.get(table), body, format, new InsertSettings()));
  }

  private static void writeRowBinary(
      OutputStream out, TableSchema schema, List<@Nullable Object[]> rows) throws IOException {
    RowBinaryFormatWriter writer =
        new RowBinaryFormatWriter(out, schema, ClickHouseFormat.RowBinary);
    for (@Nullable Object[] row : rows) {
      for (int i = 0; i < row.length; i++) {
        writer.setValue(i + 1, row[i]);
      }
      writer.commitRow();
    }
  }

  private static void writeJson(OutputStream out, Source source, List<@Nullable Object[]> rows)
      throws IOException {
    List<Column> columns = source.columns();
    List<SerializedString> names =
        columns.stream().map(column -> new SerializedString(column.name())).toList();
    try (JsonGenerator json = JSON.createGenerator(out)) {
      json.setRootValueSeparator(new SerializedString("\n"));
      for (@Nullable Object[] row : rows) {
        json.writeStartObject();
        for (int i = 0; i < row.length; i++) {
          json.writeFieldName(names.get(i));
          writeValue(json, columns.get(i).kind(), row[i]);
        }
        json.writeEndObject();
      }
    }
  }

  private static void writeValue(JsonGenerator json, Kind kind, @Nullable Object value)
      throws IOException {
    if (value == null) {
      json.writeNull();
      return;
    }
    switch (kind) {
      case LONG, INT -> json.writeNumber(((Number) value).longValue());
      case DOUBLE -> json.writeNumber((Double) value);
      case DECIMAL -> json.writeNumber((BigDecimal) value);
      // Seconds since 1970 are the cheapest spelling for both sides.
      case INSTANT ->
          json.writeString(BigDecimal.valueOf(((Instant) value).toEpochMilli(), 3).toString());
      case TEXT -> json.writeString((String) value);
    }
  }

  @Override
  public void write() throws Exception {
    for (Supplier<Future<InsertResponse>> insert : inserts) {
      insert.get().get().close();
    }
  }

  @Override
  public void close() {
    client.close();
  }
}
