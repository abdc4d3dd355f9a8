package io.cdcwriter.connect.internal.sink;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableWriter;
import io.cdcwriter.connect.RefusedEventException;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.event.ConnectSchema;
import io.cdcwriter.connect.internal.event.Json;
import io.cdcwriter.connect.internal.event.Names;
import io.cdcwriter.connect.internal.event.RowType;
import io.cdcwriter.connect.internal.mirror.FailedOpen;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Writes topics whose records are rows, as JSON objects or structs, into existing tables. */
final class PlainRecords implements RecordWriter {
  private record Declared(RowType type, SourceSchema schema) {}

  private final CdcWriter cdc;
  private final SinkSettings settings;
  private final boolean versionsByOffset;
  private final Map<String, TableWriter> tablesByTopic = new HashMap<>();
  private final Map<String, TableWriter> tablesByName = new HashMap<>();
  private final LoadingCache<Schema, Declared> schemas =
      Caffeine.newBuilder()
          .weakKeys()
          .executor(Runnable::run)
          .build(
              schema -> {
                RowType type = new RowType(ConnectSchema.of(schema), "");
                return new Declared(type, type.declare(List.of()));
              });

  PlainRecords(CdcWriter cdc, SinkSettings settings) {
    this.cdc = cdc;
    this.settings = settings;
    versionsByOffset = settings.versionsByOffset();
  }

  @Override
  public void write(SinkRecord record, TopicPartition partition, Object origin) {
    Change change =
        change(record)
            .withOrigin(origin)
            .withPosition(partition.toString(), Position.inPartition(record));
    tablesByTopic.computeIfAbsent(record.topic(), this::open).write(change);
  }

  @Override
  public void release(Collection<TopicPartition> partitions) {
    tablesByName.values().forEach(TableWriter::rewind);
  }

  private Change change(SinkRecord record) {
    Object value = record.value();
    long offset = record.originalKafkaOffset();
    if (value == null) {
      if (!versionsByOffset || record.key() == null) {
        throw new RefusedEventException(
            "The record has no value. It deletes a row only if it has a key and "
                + SinkSettings.JSON_VERSION
                + "=offset");
      }
      return Change.delete(offset, row(record.key()));
    }
    Change change =
        versionsByOffset ? Change.upsert(offset, row(value)) : Change.upsert(row(value));
    return value instanceof Struct struct
        ? change.withSchema(schemas.get(struct.schema()).schema())
        : change;
  }

  private Map<String, @Nullable Object> row(Object value) {
    Map<String, @Nullable Object> fields = ConnectSchema.fields(value);
    if (fields == null) {
      return Json.object(Json.text(value));
    }
    return value instanceof Struct struct
        ? schemas.get(struct.schema()).type().read(fields)
        : fields;
  }

  private TableWriter open(String topic) {
    return tablesByName.computeIfAbsent(
        settings.tableName(new SourceTable("", "", "", topic)), this::openTable);
  }

  private TableWriter openTable(String name) {
    String table = Names.table(settings.database(), name);
    try {
      return cdc.table(table, options -> settings.applyOptions(name, options));
    } catch (CdcException e) {
      // With a cause a request has failed, as it does for every table after a wrong login.
      throw e.getCause() != null ? e : FailedOpen.of(table, e);
    }
  }
}
