package io.cdcwriter.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.Fault;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.Reply;
import io.cdcwriter.testkit.TestDatabase;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(ClickHouseExtension.class)
class SparkRecipeIT {
  @Test
  void aTaskThatFailsIsRunAgainBeforeTheBatchIsCommitted(TestDatabase db, @TempDir Path directory)
      throws Exception {
    Path input = Files.createDirectory(directory.resolve("input"));
    Files.writeString(
        input.resolve("a.json"),
        """
        {"lsn": 5, "op": "upsert", "id": 1, "status": "paid", "total": 12345678901234567.89}
        {"lsn": 2, "op": "upsert", "id": 2, "status": "new", "total": 1.50}
        {"lsn": 6, "op": "upsert", "id": 4, "status": "new", "total": 4}
        """);
    Files.writeString(
        input.resolve("b.json"),
        """
        {"lsn": 1, "op": "upsert", "id": 1, "status": "new", "total": 19.90}
        {"lsn": 3, "op": "upsert", "id": 3, "status": "new", "total": 0.05}
        {"lsn": 4, "op": "delete", "id": 2}
        """);
    Path checkpoint = directory.resolve("checkpoint");

    try (FaultProxy proxy = FaultProxy.to(db.url())) {
      proxy.once(
          FaultProxy.inserts(), Fault.beforeCommit(Reply.error(497, "Not enough privileges")));
      try (Program job =
          Program.recipe(
              "spark",
              db,
              "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
              "-Dspark.master=local[2,2]",
              "-Dspark.driver.host=127.0.0.1",
              "-Dspark.ui.enabled=false",
              "io.cdcwriter.recipes.OrderJob",
              input.toString(),
              checkpoint.toString(),
              proxy.url(),
              Orders.create(db))) {
        assertThat(job.awaitExit(0)).containsPattern("Finished task \\d\\.1 ");
      }
    }
    assertThat(Orders.rows(db))
        .containsExactly("1 paid 12345678901234567.89", "3 new 0.05", "4 new 4");
    assertThat(checkpoint.resolve("commits/0")).exists();
  }
}
