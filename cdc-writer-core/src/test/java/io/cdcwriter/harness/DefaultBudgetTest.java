package io.cdcwriter.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The default budget bounds a heap of 64 MB, also under G1, which rounds large arrays up. */
@ExtendWith(ClickHouseExtension.class)
@Timeout(value = 20, unit = TimeUnit.MINUTES) // Room for a busy machine.
class DefaultBudgetTest {
  @TempDir private Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          patch  | 1  | 300000 | 1       | id
          patch  | 1  | 60000  | 2000    | id
          upsert | 1  | 300000 | 1       | (s, id)
          upsert | 1  | 100    | 1100000 | id
          patch  | 16 | 10000  | 200     | id
          """)
  void everyChangeIsStored(
      String operation, int tables, int ids, int length, String order, TestDatabase db)
      throws Exception {
    boolean patches = operation.equals("patch");
    for (int i = 0; i < tables; i++) {
      db.execute(
          ("CREATE TABLE t%s (id UInt64, n UInt64, s String, _v UInt64, _del UInt8)"
                  + " ENGINE = ReplacingMergeTree(_v, _del) ORDER BY %s")
              .formatted(i, order),
          "INSERT INTO t%s SELECT number, 7, repeat('a', %s), 1, 0 FROM numbers(%s)"
              .formatted(i, patches ? length : 1, ids));
    }

    List<String> heap = List.of("-Xmx64m", "-XX:+UseG1GC");
    try (ChildJvm child =
        new ChildJvm(
            directory,
            heap,
            SmallHeapStream.class,
            db.url(),
            db.name(),
            operation,
            tables,
            ids,
            length)) {
      child.awaitSuccess();
    }

    String right =
        "n = id AND length(s) = %s AND trim(BOTH '%s' FROM s) = ''"
            .formatted(length, patches ? "a" : "b");
    for (int i = 0; i < tables; i++) {
      assertThat(db.value("SELECT count(), uniqExactIf(id, " + right + ") FROM t" + i + " FINAL"))
          .isEqualTo(ids + "\t" + ids);
    }
  }
}
