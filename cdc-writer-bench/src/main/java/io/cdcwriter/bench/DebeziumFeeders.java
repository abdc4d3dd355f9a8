package io.cdcwriter.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.data_formats.RowBinaryFormatWriter;
import com.clickhouse.client.api.insert.InsertSettings;
import com.clickhouse.client.api.metadata.TableSchema;
import com.clickhouse.data.ClickHouseFormat;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.bench.Column.Kind;
import io.cdcwriter.connect.ClickHouseSinkTask;
import io.cdcwriter.connect.DebeziumWriter;
import io.cdcwriter.connect.JsonEvent;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Proxy;
import java.math.BigInteger;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * The ways to store Debezium's events. This library starts each sample anew, or it would see a
 * replay, and takes the first event beforehand, by which it claims the table.
 */
final class DebeziumFeeders {
  private DebeziumFeeders() {}

  /** Takes the new row and the LSN from each value. It reads no key, and checks nothing. */
  static final class Peer implements Feeder {
    private final JsonConverter converter = Envelopes.converter();
    private final Client client;
    private final TableSchema table;
    private final Kind[] kinds;
    private final List<List<SinkRecord>> batches;

    Peer(Dataset data, Tables tables, boolean json) {
      client = Logins.client(tables.login()).setDefaultDatabase(tables.db().name()).build();
      table = client.getTableSchema("t_0");
      kinds = data.source().columns().stream().map(Column::kind).toArray(Kind[]::new);
      batches = data.batches(Envelopes.of(data, json));
    }

    @Override
    public void write() throws Exception {
      for (List<SinkRecord> batch : batches) {
        client
            .insert(
                "t_0", out -> write(out, batch), ClickHouseFormat.RowBinary, new InsertSettings())
            .get()
            .close();
      }
    }

    private void write(OutputStream out, List<SinkRecord> batch) throws IOException {
      RowBinaryFormatWriter writer =
          new RowBinaryFormatWriter(out, table, ClickHouseFormat.RowBinary);
      for (SinkRecord record : batch) {
        Struct envelope =
            (Struct)
                (record.value() instanceof byte[] json
                    ? converter.toConnectData(record.topic(), json).value()
                    : record.value());
        Struct after = envelope.getStruct("after");
        for (Field field : after.schema().fields()) {
          Object value = after.get(field);
          boolean isTime = kinds[field.index()] == Kind.INSTANT;
          writer.setValue(field.index() + 1, isTime ? OffsetDateTime.parse((String) value) : value);
        }
        long lsn = envelope.getStruct("source").getInt64("lsn");
        writer.setValue(kinds.length + 1, BigInteger.valueOf(lsn));
        writer.setValue(kinds.length + 2, 0);
        writer.commitRow();
      }
    }

    @Override
    public void close() {
      client.close();
    }
  }

  /** Gives a {@link DebeziumWriter} the JSON as strings. */
  static final class Writer implements Feeder {
    private final Tables tables;
    private final List<JsonEvent> events;
    private CdcWriter cdc;
    private DebeziumWriter debezium;

    Writer(Dataset data, Tables tables) {
      this.tables = tables;
      events =
          Envelopes.of(data, true).stream()
              .map(record -> new JsonEvent(text(record.key()), text(record.value()), Map.of()))
              .toList();
      open();
    }

    private static String text(Object json) {
      return new String((byte[]) json, UTF_8);
    }

    private void open() {
      cdc = tables.login().writer().build();
      debezium = DebeziumWriter.builder(cdc, tables.db().name()).build();
    }

    @Override
    public void prepare() {
      close();
      forgetSource(tables);
      open();
      debezium.write(events.get(0));
      cdc.flush();
    }

    @Override
    public void write() {
      events.subList(1, events.size()).forEach(debezium::write);
      cdc.flush();
    }

    @Override
    public void close() {
      debezium.close();
      cdc.close();
    }
  }

  /** Calls the sink's task as a worker would, and ends with a commit. */
  static final class Task implements Feeder {
    private static final int POLL = 500;

    private final Tables tables;
    private final List<SinkRecord> records;
    private SinkTask task = new ClickHouseSinkTask();

    Task(Dataset data, Tables tables, boolean json) {
      this.tables = tables;
      records = Envelopes.of(data, json);
    }

    @Override
    public void prepare() {
      close();
      forgetSource(tables);
      task = new ClickHouseSinkTask();
      Class<?>[] context = {SinkTaskContext.class};
      task.initialize(
          (SinkTaskContext)
              Proxy.newProxyInstance(
                  context[0].getClassLoader(), context, (self, m, args) -> null));
      task.start(
          Map.of(
              "clickhouse.url", tables.login().url(),
              "clickhouse.user", tables.login().user(),
              "clickhouse.password", tables.login().password(),
              "clickhouse.database", tables.db().name()));
      putAndCommit(0, 1);
    }

    @Override
    public void write() {
      putAndCommit(1, records.size());
    }

    private void putAndCommit(int start, int end) {
      for (int from = start; from < end; from += POLL) {
        task.put(records.subList(from, Math.min(end, from + POLL)));
      }
      Map<TopicPartition, OffsetAndMetadata> offsets =
          Map.of(new TopicPartition(Envelopes.TOPIC, 0), new OffsetAndMetadata(end));
      if (!task.preCommit(offsets).equals(offsets)) {
        throw new IllegalStateException("The task has not stored all records");
      }
    }

    @Override
    public void close() {
      task.stop();
    }
  }

  private static void forgetSource(Tables tables) {
    tables.db().execute("TRUNCATE TABLE IF EXISTS _cdc_writer_state SYNC");
  }
}
