package io.cdcwriter.connect.internal.ddl;

import io.cdcwriter.connect.internal.ddl.DdlChange.DropDatabase;
import io.cdcwriter.connect.internal.ddl.DdlChange.DropTable;
import io.cdcwriter.connect.internal.ddl.DdlChange.RenameTable;
import io.cdcwriter.connect.internal.ddl.DdlChange.Table;
import io.cdcwriter.connect.internal.ddl.DdlChange.Truncate;
import java.util.List;

/**
 * Parses statements, and never executes them.
 *
 * <p>Debezium's lexer splits the text. Its grammars refuse valid statements, such as MariaDB's
 * CONVERT PARTITION, so only the words that say what happened to rows are read from its tokens.
 */
public final class DdlParser {
  private DdlParser() {}

  /**
   * Returns the changes in an order in which they can be applied one by one.
   *
   * <p>Names are spelled as in the statement, and the server ignores the case of a column's. A
   * statement with IF EXISTS or IF NOT EXISTS is logged even if it did nothing. So a change did not
   * happen if it adds a column that is there, or renames to a name that is in use.
   *
   * @param database the one that the statement's session had chosen
   * @throws IllegalArgumentException it may concern a table, and cannot be parsed
   */
  public static List<DdlChange> parse(String connector, String database, String statement) {
    Words words = Words.of(statement, connector.equals("mariadb"));
    if (words.accept("SET STATEMENT")) {
      words.find("FOR");
    }
    if (words.accept(
        "DROP DATABASE", "DROP SCHEMA", "CREATE OR REPLACE DATABASE", "CREATE OR REPLACE SCHEMA")) {
      words.accept("IF EXISTS");
      return List.of(new DropDatabase(words.name()));
    }
    if (words.accept("CREATE OR REPLACE TABLE")) {
      return List.of(new DropTable(words.table(database)));
    }
    if (words.accept("TRUNCATE TABLE", "TRUNCATE")) {
      return List.of(new Truncate(words.table(database)));
    }
    if (words.accept("DROP TABLE", "DROP TABLES")) {
      words.accept("IF EXISTS");
      return words.split().stream().<DdlChange>map(w -> new DropTable(w.table(database))).toList();
    }
    if (words.accept("RENAME TABLE", "RENAME TABLES")) {
      words.accept("IF EXISTS");
      return words.split().stream().map(pair -> rename(pair, database)).toList();
    }
    if (words.accept("ALTER")) {
      words.accept("ONLINE", "OFFLINE");
      boolean ignore = words.accept("IGNORE");
      words.accept("ONLINE");
      if (words.accept("TABLE")) {
        words.accept("IF EXISTS");
        return new AlterTable(database, words.table(database), ignore).read(words);
      }
    }
    return List.of();
  }

  private static DdlChange rename(Words pair, String database) {
    Table table = pair.table(database);
    if (!pair.accept("TO")) {
      throw Words.unreadable("TO is missing");
    }
    return new RenameTable(table, pair.table(database));
  }
}
