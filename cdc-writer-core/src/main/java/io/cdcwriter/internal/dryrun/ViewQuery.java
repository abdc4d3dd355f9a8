package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.sql.Token;
import java.util.List;

/** Points a view's query at other rows. It goes by tokens, as a text may spell the table's name. */
final class ViewQuery {
  private ViewQuery() {}

  /** Returns the query with the subquery in place of its source table. */
  static String over(String select, TableName source, String subquery) {
    Fragment sql = Fragment.of(select);
    List<Token> tokens = sql.tokens();
    String alias = alias(sql, source);
    StringBuilder result = new StringBuilder();
    int copied = 0;
    for (int i = 0; i < tokens.size(); i++) {
      if (!names(sql, i, source)) {
        continue;
      }
      result.append(select, copied, tokens.get(i).start());
      int last = i + 2;
      if (sql.has(i + 3, ".")) {
        result.append(alias);
      } else if (sql.has(i - 1, "FROM") || sql.has(i - 1, "JOIN")) {
        last += sql.has(i + 3, "AS") ? 2 : 0;
        result.append(subquery).append(" AS ").append(Sql.name(sql.value(last)));
        last += sql.has(last + 1, "FINAL") ? 1 : 0;
      } else {
        result.append(source.sql());
      }
      copied = tokens.get(last).end();
      i = last;
    }
    return result.append(select, copied, select.length()).toString();
  }

  private static String alias(Fragment sql, TableName source) {
    for (int i = 0; i < sql.size(); i++) {
      if (names(sql, i, source) && sql.has(i - 1, "FROM") && sql.has(i + 3, "AS")) {
        return Sql.name(sql.value(i + 4));
      }
    }
    return Sql.name(source.table());
  }

  private static boolean names(Fragment sql, int at, TableName table) {
    return sql.has(at + 1, ".")
        && at + 2 < sql.size()
        && !sql.has(at - 1, ".")
        && sql.tokens().get(at).isName()
        && sql.value(at).equals(table.database())
        && sql.value(at + 2).equals(table.table());
  }
}
