package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Token;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** What can be told about an expression from the functions that it calls. */
public final class Expressions {
  private static final Pattern UNSTABLE =
      Pattern.compile(
          "now\\w*|today|yesterday|UTC_?timestamp|cur(rent_)?(date|timestamp)|rand\\w*|generate\\w*"
              + "|rowNumberIn\\w+|blockNumber|hostName",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern JSON_FUNCTION =
      Pattern.compile("(JSON|simpleJSON|visitParam|isValidJSON)\\w*");
  private static final Set<String> LITERAL_WORDS = Set.of("true", "false", "NULL", "CAST");

  private Expressions() {}

  /** Whether it reads a clock or a random number, itself or through a computed column. */
  public static boolean isUnstable(Definition table, String expression) {
    return callsUnstable(expression)
        || table.withInputs(table.columnsIn(expression)).stream()
            .map(table.columns()::get)
            .anyMatch(column -> callsUnstable(column.expression()));
  }

  /** Whether it does so even if the source sends every column that can be written. */
  public static boolean isAlwaysUnstable(Definition table, String expression) {
    return callsUnstable(expression)
        || table.columnsIn(expression).stream()
            .map(table.columns()::get)
            .anyMatch(
                column -> !column.isWritable() && isAlwaysUnstable(table, column.expression()));
  }

  public static boolean callsUnstable(String expression) {
    return Fragment.of(expression).calls().stream()
        .anyMatch(call -> UNSTABLE.matcher(call.function()).matches());
  }

  /** Whether the server has printed it with a secret left out, so that it cannot be run. */
  public static boolean hasSecret(String sql) {
    return sql.contains("[HIDDEN]");
  }

  /** Of {@code encrypt} and its kin, the server hides even the columns that they read. */
  public static boolean hidesInputs(String sql) {
    return hasSecret(sql)
        && Fragment.of(sql).calls().stream()
            .filter(call -> call.function().toLowerCase(Locale.ROOT).contains("crypt"))
            .anyMatch(call -> hasSecret(call.arguments().toString()));
  }

  /** Whether it is made of literals alone. */
  public static boolean isLiteral(String expression) {
    return Fragment.of(expression).tokens().stream()
        .allMatch(token -> !token.isName() || LITERAL_WORDS.stream().anyMatch(token::is));
  }

  /** Returns the names that the SQL parses as JSON. */
  public static Set<String> readAsJson(String sql) {
    Set<String> names = new HashSet<>();
    for (Fragment.Call call : Fragment.of(sql).calls()) {
      if (!call.arguments().isEmpty()
          && (JSON_FUNCTION.matcher(call.function()).matches() || castsToJson(call))) {
        call.arguments().get(0).paths().forEach(names::addAll);
      }
    }
    return names;
  }

  private static boolean castsToJson(Fragment.Call call) {
    Token type = call.arguments().get(call.arguments().size() - 1).tokens().get(0);
    return call.function().equals("CAST")
        && type.kind() == Token.Kind.TEXT
        && type.value().matches("(Nullable\\()?JSON.*");
  }
}
