package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.Token;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** What can be told about an expression from the functions that it calls. */
public final class Expressions {
  private static final Pattern UNSTABLE =
      Pattern.compile(
          "now\\w*|today|yesterday|UTC_?timestamp|cur(rent_)?(date|timestamp)|rand\\w*|generate\\w*"
              + "|rowNumberIn\\w+|blockNumber|hostName",
          Pattern.CASE_INSENSITIVE);

  /** Newer servers call these without brackets. */
  private static final Pattern CLOCK_WORD =
      Pattern.compile("(?i)current_(date|timestamp)|localtimestamp");

  private static final Pattern JSON_FUNCTION =
      Pattern.compile("(JSON|simpleJSON|visitParam|isValidJSON)\\w*");
  private static final Pattern HASH =
      Pattern.compile(
          "(?i)\\w*(hash|fingerprint)\\w*|halfMD5|MD[45]|SHA\\d\\w*|CRC\\d\\w*|xxh3\\w*|BLAKE3");
  private static final Set<String> LITERAL_WORDS = Set.of("true", "false", "NULL", "CAST");

  private Expressions() {}

  /** Whether it reads a clock or a random number, itself or through a computed column. */
  public static boolean isUnstable(Definition table, String expression) {
    return callsUnstable(expression)
        || table.inputsOf(expression).stream()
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
    Fragment sql = Fragment.of(expression);
    return sql.calls().stream().anyMatch(call -> UNSTABLE.matcher(call.function()).matches())
        || sql.tokens().stream()
            .filter(Token::isName)
            .anyMatch(name -> CLOCK_WORD.matcher(name.value()).matches());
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

  public static boolean isHash(String function) {
    return HASH.matcher(function).matches();
  }

  public static Fragment withoutBrackets(String expression) {
    Fragment sql = Fragment.of(expression);
    while (sql.has(0, "(") && sql.inside(0).size() == sql.size() - 2) {
      sql = sql.inside(0);
    }
    return sql;
  }

  /** Returns the call that is all of the expression, if it is one. */
  public static Optional<Fragment.Call> outerCall(String expression) {
    Fragment sql = withoutBrackets(expression);
    return sql.has(1, "(") && sql.tokens().get(0).isName() && sql.inside(1).size() == sql.size() - 3
        ? Optional.of(new Fragment.Call(sql.value(0), sql.inside(1).split()))
        : Optional.empty();
  }

  /** Puts in the SQL for each name that has some. A table's name before such a name is dropped. */
  public static String substitute(String expression, Function<String, Optional<String>> sqlFor) {
    Fragment sql = Fragment.of(expression);
    List<Token> tokens = sql.tokens();
    StringBuilder result = new StringBuilder();
    int copied = 0;
    for (int i = 0; i < sql.size(); i++) {
      if (!tokens.get(i).isName() || sql.has(i + 1, "(")) {
        continue;
      }
      int first = i;
      List<String> path = new ArrayList<>(List.of(sql.value(i)));
      while (sql.has(i + 1, ".") && i + 2 < sql.size() && tokens.get(i + 2).isName()) {
        i += 2;
        path.add(sql.value(i));
      }
      Optional<String> replacement = substitute(path, sqlFor);
      if (replacement.isPresent()) {
        result.append(expression, copied, tokens.get(first).start()).append(replacement.get());
        copied = tokens.get(i).end();
      }
    }
    return result.append(expression, copied, expression.length()).toString();
  }

  private static Optional<String> substitute(
      List<String> path, Function<String, Optional<String>> sqlFor) {
    for (int start = 0; start < path.size(); start++) {
      for (int end = path.size(); end > start; end--) {
        Optional<String> found = sqlFor.apply(String.join(".", path.subList(start, end)));
        if (found.isPresent()) {
          String value =
              Fragment.of(found.get()).size() > 1 ? "(" + found.get() + ")" : found.get();
          List<String> members = path.subList(end, path.size());
          return Optional.of(
              members.isEmpty()
                  ? value
                  : "getSubcolumn(%s, %s)".formatted(value, Sql.text(String.join(".", members))));
        }
      }
    }
    return Optional.empty();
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
