package io.cdcwriter.internal.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A run of tokens in SQL that the server printed. It finds structure without a grammar. */
public final class Fragment {
  private final String sql;
  private final List<Token> tokens;

  private Fragment(String sql, List<Token> tokens) {
    this.sql = sql;
    this.tokens = tokens;
  }

  public static Fragment of(String sql) {
    return new Fragment(sql, Token.all(sql));
  }

  public List<Token> tokens() {
    return tokens;
  }

  public int size() {
    return tokens.size();
  }

  public String value(int index) {
    return tokens.get(index).value();
  }

  /** Whether there is a token at this index, and it is the keyword or symbol. */
  public boolean has(int index, String keywordOrSymbol) {
    return index >= 0 && index < size() && tokens.get(index).is(keywordOrSymbol);
  }

  public Fragment slice(int from, int to) {
    return new Fragment(sql, tokens.subList(Math.min(from, to), to));
  }

  /** Returns the index of the next of these keywords or symbols outside brackets, else the size. */
  public int find(int from, Set<String> wanted) {
    for (int i = from; i < size(); i++) {
      Token token = tokens.get(i);
      if (token.depth() == tokens.get(0).depth()
          && wanted.contains(token.value())
          && token.is(token.value())
          && (token.kind() == Token.Kind.SYMBOL || !followsOperator(i))) {
        return i;
      }
    }
    return size();
  }

  /** After an operator, a word that looks like a keyword is a column of that name. */
  private boolean followsOperator(int index) {
    return index > 0
        && tokens.get(index - 1).kind() == Token.Kind.SYMBOL
        && !")].".contains(value(index - 1));
  }

  /** Returns what the bracket at this index encloses. */
  public Fragment inside(int bracket) {
    int end = bracket + 1;
    while (end < size() && tokens.get(end).depth() > tokens.get(bracket).depth()) {
      end++;
    }
    return slice(bracket + 1, end);
  }

  /** Splits at the commas outside brackets. */
  public List<Fragment> split() {
    List<Fragment> parts = new ArrayList<>();
    for (int start = 0; start < size(); ) {
      int comma = find(start, Set.of(","));
      parts.add(slice(start, comma));
      start = comma + 1;
    }
    return parts;
  }

  /** Returns every name that is not a function's, as the parts between its dots. */
  public List<List<String>> paths() {
    List<List<String>> paths = new ArrayList<>();
    for (int i = 0; i < size(); i++) {
      if (tokens.get(i).isName() && !has(i + 1, "(")) {
        if (!has(i - 1, ".") || paths.isEmpty()) {
          paths.add(new ArrayList<>());
        }
        paths.get(paths.size() - 1).add(value(i));
      }
    }
    return paths;
  }

  /** A function's name and its arguments. */
  public record Call(String function, List<Fragment> arguments) {}

  /** Returns the calls at any depth. */
  public List<Call> calls() {
    List<Call> calls = new ArrayList<>();
    for (int i = 0; i < size(); i++) {
      if (tokens.get(i).isName() && has(i + 1, "(")) {
        calls.add(new Call(value(i), inside(i + 1).split()));
      }
    }
    return calls;
  }

  /** Returns the original text. */
  @Override
  public String toString() {
    return tokens.isEmpty()
        ? ""
        : sql.substring(tokens.get(0).start(), tokens.get(size() - 1).end());
  }
}
