package io.cdcwriter.cli;

import io.cdcwriter.DeadLetter;
import io.cdcwriter.clickhouse.DeadLetterFile;
import io.cdcwriter.internal.sql.TableName;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where dead letters are kept, and which of them to take. */
final class LetterStore {
  @Option(names = "--from-table", paramLabel = "DB.TABLE", description = "The dead-letter table.")
  @Nullable String fromTable;

  @Option(names = "--from-file", paramLabel = "FILE", description = "The dead-letter file.")
  @Nullable Path fromFile;

  @Option(names = "--table", paramLabel = "DB.TABLE", description = "Only this table's letters.")
  @Nullable String table;

  /** Hands over the letters, oldest first. */
  void read(Shell shell, Consumer<DeadLetter> letters) {
    TableName wanted = table == null ? null : TableName.parse(table);
    Consumer<DeadLetter> picked =
        letter -> {
          if (wanted == null || wanted.equals(TableName.parse(letter.table()))) {
            letters.accept(letter);
          }
        };
    if (fromFile != null && fromTable == null) {
      new DeadLetterFile(fromFile).read(picked);
    } else if (fromTable != null && fromFile == null) {
      ClickHouse.existing(shell).writer().readDeadLetterTable(fromTable, picked);
    } else {
      throw new IllegalArgumentException("Give either --from-table or --from-file");
    }
  }
}
