package io.cdcwriter.connect.internal.ddl;

import io.cdcwriter.connect.internal.ddl.DdlChange.Table;
import io.debezium.ddl.parser.mariadb.generated.MariaDBLexer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;

/** A cursor over the tokens of a statement, or of a part of one. */
final class Words {
  private static final Pattern VERSION_COMMENT =
      Pattern.compile("/\\*(M?)!(?:\\d{5,6})?(.*)\\*/", Pattern.DOTALL);
  private static final Pattern NAME =
      Pattern.compile("[\\w$\\P{ASCII}]+|`.+`|\".+\"", Pattern.DOTALL);

  private final List<String> words;
  private int at;

  private Words(List<String> words) {
    this.words = words;
  }

  static Words of(String statement, boolean mariadb) {
    List<String> words = new ArrayList<>();
    lex(statement, mariadb, words);
    int end = words.indexOf(";");
    return new Words(end < 0 ? words : words.subList(0, end));
  }

  private static void lex(String text, boolean mariadb, List<String> words) {
    MariaDBLexer lexer = new MariaDBLexer(CharStreams.fromString(text));
    lexer.removeErrorListeners();
    for (Token token : lexer.getAllTokens()) {
      String word = token.getText();
      Matcher comment = VERSION_COMMENT.matcher(word);
      // A server blanks the mark of a comment that it skipped, so those in its log were run.
      if (comment.matches() && (mariadb || comment.group(1).isEmpty())) {
        lex(comment.group(2), mariadb, words);
      } else if (token.getChannel() == Token.DEFAULT_CHANNEL) {
        words.add(word);
      }
    }
  }

  /** The next word, which is empty at the end. */
  String peek() {
    return at < words.size() ? words.get(at) : "";
  }

  String next() {
    if (at == words.size()) {
      throw unreadable("it ends too early");
    }
    return words.get(at++);
  }

  /** Passes the first of these upper-case phrases that comes next, if any does. */
  boolean accept(String... phrases) {
    for (String phrase : phrases) {
      List<String> wanted = List.of(phrase.split(" "));
      if (words.stream().skip(at).limit(wanted.size()).map(Words::upper).toList().equals(wanted)) {
        at += wanted.size();
        return true;
      }
    }
    return false;
  }

  /** Passes everything up to and with one of these phrases. Passes nothing if none comes. */
  boolean find(String... phrases) {
    int start = at;
    for (; at < words.size(); at++) {
      if (accept(phrases)) {
        return true;
      }
    }
    at = start;
    return false;
  }

  boolean has(String... phrases) {
    return copy().find(phrases);
  }

  Words copy() {
    return new Words(words.subList(at, words.size()));
  }

  /** The rest, without what is inside parentheses, and up to any of these words. */
  Words outline(String... ends) {
    List<String> outline = new ArrayList<>();
    for (Words rest = copy(); !rest.peek().isEmpty() && !rest.accept(ends); rest.skip()) {
      outline.add(rest.peek());
    }
    return new Words(outline);
  }

  /** Passes one word, or a pair of parentheses with what is inside, and returns the inside. */
  Words skip() {
    int start = at;
    int depth = 0;
    do {
      switch (next()) {
        case "(" -> depth++;
        case ")" -> depth--;
        case "'", "\"", "`" -> throw unreadable("a quote is not closed");
        default -> {}
      }
    } while (depth > 0);
    return new Words(at - start < 2 ? List.of() : words.subList(start + 1, at - 1));
  }

  /** Passes the rest, and returns its parts between the commas outside parentheses. */
  List<Words> split() {
    List<Words> parts = new ArrayList<>();
    while (at < words.size()) {
      int start = at;
      while (at < words.size() && !peek().equals(",")) {
        skip();
      }
      parts.add(new Words(words.subList(start, at)));
      accept(",");
    }
    return parts;
  }

  String name() {
    return name(next());
  }

  private static String name(String word) {
    if (!NAME.matcher(word).matches()) {
      throw unreadable("a name is missing");
    }
    String quote = word.substring(0, 1);
    return "`\"".contains(quote)
        ? word.substring(1, word.length() - 1).replace(quote + quote, quote)
        : word;
  }

  /** Reads a name of one or more parts, whose last two may be a table's or a column's. */
  Table table(String database) {
    Table table = new Table(database, name());
    while (peek().startsWith(".")) {
      // The lexer joins a dot with an unquoted name.
      table = new Table(table.name(), accept(".") ? name() : name(next().substring(1)));
    }
    if (accept("WAIT")) {
      next();
    }
    accept("NOWAIT");
    return table;
  }

  String column() {
    return table("").name();
  }

  static String upper(String word) {
    return word.toUpperCase(Locale.ROOT);
  }

  /** The text is left out, since it may hold values. */
  static IllegalArgumentException unreadable(String reason) {
    return new IllegalArgumentException("the DDL statement cannot be read: " + reason);
  }
}
