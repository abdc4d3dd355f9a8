package io.cdcwriter.flink;

import io.cdcwriter.Change;
import io.cdcwriter.TableOptions;
import io.cdcwriter.clickhouse.TableProperties;
import io.cdcwriter.clickhouse.WriterProperties;
import java.io.Serializable;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/**
 * Writes a Flink stream into ClickHouse, with one writer for each subtask. Immutable.
 *
 * <p>A checkpoint completes only when every change before it is stored, or is a dead letter. A
 * stopped table or a failed write fails the task. The sink keeps no state in Flink.
 *
 * <p>Two defaults differ from a plain writer's. Since subtasks share a JVM, {@code memoryBudget} is
 * a quarter of the heap divided by the parallelism, or by 8 if that is less, and at most 256 MiB.
 * So that a task is cancelled soon, {@code closeTimeout} is 3 seconds.
 *
 * @param <T> the stream's elements
 */
public final class CdcSink<T> implements Sink<T> {
  private static final long serialVersionUID = 1;

  /** Turns elements into changes. After a restore it must give the same changes again. */
  @FunctionalInterface
  public interface Mapper<T> extends Serializable {
    /**
     * Hands over any number of changes, each with its {@code database.table}.
     *
     * @throws Exception fails the task
     */
    void map(T element, BiConsumer<String, Change> out) throws Exception;
  }

  /** Sets a table's options, when a subtask gets its first change for that table. */
  @FunctionalInterface
  public interface Options extends Serializable {
    void set(String table, TableOptions options);
  }

  private final WriterProperties properties;
  private final Mapper<T> mapper;
  private final Options options;

  private CdcSink(WriterProperties properties, Mapper<T> mapper, Options options) {
    this.properties = Objects.requireNonNull(properties, "properties");
    this.mapper = Objects.requireNonNull(mapper, "mapper");
    this.options = Objects.requireNonNull(options, "options");
  }

  /** The properties are serialized with the job, the password included. */
  public static <T> CdcSink<T> of(WriterProperties properties, Mapper<T> mapper) {
    return new CdcSink<>(properties, mapper, (table, options) -> {});
  }

  /** Returns this sink with these options for every table, in place of any it had. */
  public CdcSink<T> withTableOptions(TableProperties all) {
    Objects.requireNonNull(all, "all");
    return withTableOptions((table, options) -> all.accept(options));
  }

  /** Returns this sink with options that may differ by table, in place of any it had. */
  public CdcSink<T> withTableOptions(Options byTable) {
    return new CdcSink<>(properties, mapper, byTable);
  }

  @Override
  public SinkWriter<T> createWriter(WriterInitContext context) {
    return new SubtaskWriter<>(properties, mapper, options, context);
  }
}
