package io.cdcwriter.bench;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.memory.ArrayPool;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The time to check and encode one value, by type. It needs no server. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(EncoderBenchmark.ROWS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(1)
public class EncoderBenchmark {
  static final int ROWS = 8192;

  /** A column's type, and the Java values that it is given. */
  public enum Values {
    LONG("Int64"),
    DOUBLE("Float64"),
    DECIMAL("Decimal(18, 2)"),
    ASCII("String"),
    UNICODE("String"),
    NULLABLE("Nullable(String)"),
    LOW_CARDINALITY("LowCardinality(String)"),
    INSTANT("DateTime64(3, 'UTC')"),
    TIMESTAMP_TEXT("DateTime64(3, 'UTC')"),
    UUID_OBJECT("UUID"),
    ARRAY("Array(Int32)"),
    JSON("JSON");

    private final String type;

    Values(String type) {
      this.type = type;
    }

    private @Nullable Object next(Random random) {
      int number = random.nextInt(1_000_000_000);
      return switch (this) {
        case LONG -> random.nextLong();
        case DOUBLE -> random.nextDouble();
        case DECIMAL -> BigDecimal.valueOf(number, 2);
        case ASCII -> "customer-" + number;
        case UNICODE -> "Zoë, 東京 " + number;
        case NULLABLE -> number % 10 < 3 ? null : "note " + number;
        case LOW_CARDINALITY -> "status-" + number % 8;
        case INSTANT -> Instant.ofEpochMilli(1_767_225_600_000L + number);
        case TIMESTAMP_TEXT -> String.valueOf(INSTANT.next(random));
        case UUID_OBJECT -> new UUID(random.nextLong(), random.nextLong());
        case ARRAY -> List.of(number, number + 1, number + 2);
        case JSON -> Map.of("id", number, "tag", "sensor");
      };
    }
  }

  private final ValueRules rules = ValueRules.strict(ZoneOffset.UTC, "26.11");
  private final ArrayPool pool = new ArrayPool(16 << 20);
  private final OutputStream nowhere = OutputStream.nullOutputStream();
  private final @Nullable Object[] input = new Object[ROWS];
  private ColumnType type = ColumnType.parse("Int64");

  @Param public Values values = Values.LONG;

  @Setup
  public void generate() {
    Random random = new Random(1);
    Arrays.setAll(input, row -> values.next(random));
    type = ColumnType.parse(values.type);
  }

  @Benchmark
  public long encode() throws BadValueException, IOException {
    ColumnEncoder column = ColumnEncoder.create(type, rules, ROWS, pool);
    for (Object value : input) {
      column.append(value);
    }
    column.writeTo(nowhere);
    long size = column.size();
    column.release();
    return size;
  }
}
