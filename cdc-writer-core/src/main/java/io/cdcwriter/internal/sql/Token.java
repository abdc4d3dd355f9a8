package io.cdcwriter.internal.sql;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * One token of SQL as the server prints it, which holds no comments.
 *
 * @param value the token without quotes and escapes
 * @param depth how many brackets enclose it; a bracket does not enclose itself
 */
public record Token(Kind kind, String value, int start, int end, int depth) {
  /** A word is a keyword, a number or a bare name. */
  public enum Kind {
    WORD,
    QUOTED_NAME,
    TEXT,
    SYMBOL
  }

  static List<Token> all(String sql) {
    List<Token> tokens = new ArrayList<>();
    int depth = 0;
    for (int at = 0; at < sql.length(); ) {
      char c = sql.charAt(at);
      if (Character.isWhitespace(c)) {
        at++;
        continue;
      }
      depth -= c == ')' || c == ']' ? 1 : 0;
      Token token =
          c == '`' || c == '"' || c == '\'' ? quoted(sql, at, depth) : bare(sql, at, depth);
      depth += c == '(' || c == '[' ? 1 : 0;
      tokens.add(token);
      at = token.end;
    }
    return tokens;
  }

  private static Token bare(String sql, int start, int depth) {
    int end = start;
    while (end < sql.length() && isWordPart(sql.charAt(end))) {
      end++;
    }
    Kind kind = end > start ? Kind.WORD : Kind.SYMBOL;
    end = Math.max(end, start + 1);
    return new Token(kind, sql.substring(start, end), start, end, depth);
  }

  private static boolean isWordPart(char c) {
    return c == '_' || c == '$' || Character.isLetterOrDigit(c);
  }

  static Token quoted(String sql, int start, int depth) {
    char quote = sql.charAt(start);
    StringBuilder value = new StringBuilder();
    for (int at = start + 1; at < sql.length(); ) {
      char c = sql.charAt(at++);
      boolean more = at < sql.length();
      if (c == '\\' && sql.startsWith("x", at) && at + 3 <= sql.length()) {
        value.append((char) HexFormat.fromHexDigits(sql, at + 1, at + 3));
        at += 3;
      } else if (c == '\\' && more) {
        char escaped = sql.charAt(at++);
        int known = "0abfnrtv".indexOf(escaped);
        value.append(known < 0 ? escaped : "\0\007\b\f\n\r\t\013".charAt(known));
      } else if (c != quote) {
        value.append(c);
      } else if (more && sql.charAt(at) == quote) {
        value.append(quote);
        at++;
      } else {
        Kind kind = quote == '\'' ? Kind.TEXT : Kind.QUOTED_NAME;
        return new Token(kind, value.toString(), start, at, depth);
      }
    }
    throw new IllegalArgumentException("A quote is not closed");
  }

  /** Whether this is the given keyword or symbol, and not a quoted look-alike. */
  public boolean is(String keywordOrSymbol) {
    return (kind == Kind.WORD || kind == Kind.SYMBOL) && value.equals(keywordOrSymbol);
  }

  public boolean isName() {
    return kind == Kind.QUOTED_NAME || (kind == Kind.WORD && !Character.isDigit(value.charAt(0)));
  }
}
