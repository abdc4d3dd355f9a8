package io.cdcwriter.recipes;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.TableWriter;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import org.apache.spark.api.java.function.ForeachPartitionFunction;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Writes the changes in a folder's new JSON files into a table. A change's lsn is its position in
 * the source's log.
 *
 * <p>Arguments: the folder, a folder for the checkpoint, ClickHouse's URL and the table.
 */
public final class OrderJob {
  private OrderJob() {}

  public static void main(String[] args) throws StreamingQueryException, TimeoutException {
    String url = args[2];
    String table = args[3];
    try (SparkSession spark = SparkSession.builder().appName("orders").getOrCreate()) {
      Dataset<Row> changes =
          spark
              .readStream()
              // Spark rounds to the scale given here, so it is more than the source's.
              .schema("lsn LONG, op STRING, id LONG, status STRING, total DECIMAL(38, 18)")
              .option("mode", "FAILFAST") // By default, Spark reads a bad line as nulls.
              .json(args[0]);

      ForeachPartitionFunction<Row> partition = rows -> store(rows, url, table);
      VoidFunction2<Dataset<Row>, Long> batch = (rows, id) -> rows.foreachPartition(partition);
      changes
          .writeStream()
          .foreachBatch(batch) // Spark commits the batch's offsets when this returns.
          .option("checkpointLocation", args[1])
          .trigger(Trigger.AvailableNow())
          .start()
          .awaitTermination();
    }
  }

  private static void store(Iterator<Row> rows, String url, String table) {
    try (CdcWriter cdc = connect(url)) {
      TableWriter orders = cdc.table(table);
      rows.forEachRemaining(row -> orders.write(change(row)));
    } // Closing throws unless every change is stored, and Spark then runs the task again.
  }

  private static CdcWriter connect(String url) {
    String user = System.getenv().getOrDefault("CLICKHOUSE_USER", "default");
    String password = System.getenv().getOrDefault("CLICKHOUSE_PASSWORD", "");
    return ClickHouseCdc.builder()
        .url(url)
        .credentials(user, password)
        .memoryBudget(64 << 20) // Each running task has a writer of its own.
        .build();
  }

  private static Change change(Row row) {
    long lsn = row.<Long>getAs("lsn");
    Map<String, Object> fields = new HashMap<>();
    for (String name : List.of("id", "status", "total")) {
      fields.put(name, row.getAs(name));
    }
    return switch (row.<String>getAs("op")) {
      case "upsert" -> Change.upsert(lsn, fields);
      case "delete" -> Change.delete(lsn, Map.of("id", row.<Long>getAs("id")));
      default -> throw new IllegalArgumentException("Unknown op at lsn " + lsn);
    };
  }
}
