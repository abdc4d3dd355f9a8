package io.cdcwriter.internal.codec.type;

import io.cdcwriter.internal.codec.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A type as it is written. The grammar admits only names, numbers, quoted text and balanced
 * brackets, so text that parses cannot leave its place in a statement.
 */
record TypeSyntax(String text, String family, List<Argument> arguments) {
  sealed interface Argument {}

  /** A type, with a name in front of it in a named tuple or a JSON type. */
  record Member(@Nullable String name, TypeSyntax type) implements Argument {}

  record Numeral(String digits) implements Argument {}

  /** Quoted text, with the number that an enum assigns to it. */
  record Quoted(String text, @Nullable String number) implements Argument {}

  record Skip(String path, boolean isPattern) implements Argument {}

  /** A setting or a list of parameters, which does not affect how values are sent. */
  record Option() implements Argument {}

  static TypeSyntax parse(String text) {
    Parser parser = new Parser(text);
    TypeSyntax type = parser.type(0);
    parser.skipSpace();
    if (parser.at < text.length()) {
      throw parser.expected("the end");
    }
    return type;
  }

  private static final class Parser {
    private static final Pattern WORD = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*+");
    private static final Pattern NUMBER = Pattern.compile("-?\\d++(\\.\\d*+)?([eE][-+]?\\d++)?");

    private final String text;
    private int at;

    Parser(String text) {
      this.text = text;
    }

    TypeSyntax type(int depth) {
      skipSpace();
      int start = at;
      String family = match(WORD, "a type's name");
      int end = at;
      List<Argument> arguments = List.of();
      if (accept('(')) {
        arguments = arguments(')', depth + 1);
        end = at;
      }
      return new TypeSyntax(text.substring(start, end), family, arguments);
    }

    private List<Argument> arguments(char close, int depth) {
      if (depth > 2 * Limits.NESTING) {
        throw expected("less nesting");
      }
      List<Argument> arguments = new ArrayList<>();
      if (!accept(close)) {
        do {
          arguments.add(argument(depth));
        } while (accept(','));
        if (!accept(close)) {
          throw expected("a comma or " + close);
        }
      }
      return List.copyOf(arguments);
    }

    private Argument argument(int depth) {
      char first = peek();
      if (first == '\'') {
        return new Quoted(quoted(), accept('=') ? match(NUMBER, "a number") : null);
      }
      if (first == '-' || (first >= '0' && first <= '9')) {
        return new Numeral(match(NUMBER, "a number"));
      }
      if (accept('[')) {
        arguments(']', depth + 1);
        return new Option();
      }
      int start = at;
      String name = path();
      if (accept('=')) {
        match(NUMBER, "a number");
        return new Option();
      }
      if ("(),]".indexOf(peek()) >= 0) {
        at = start;
        return new Member(null, type(depth));
      }
      if (first == 'S' && name.equals("SKIP")) {
        String path = path();
        return path.equals("REGEXP") && peek() == '\''
            ? new Skip(quoted(), true)
            : new Skip(path, false);
      }
      return new Member(name, type(depth));
    }

    private String path() {
      List<String> parts = new ArrayList<>();
      do {
        parts.add(peek() == '`' || peek() == '"' ? quoted() : match(WORD, "a name"));
      } while (accept('.'));
      return String.join(".", parts);
    }

    private String quoted() {
      char quote = text.charAt(at++);
      StringBuilder content = new StringBuilder();
      while (at < text.length()) {
        char next = text.charAt(at++);
        if (next == '\\' && at < text.length()) {
          content.append(unescape(text.charAt(at++)));
        } else if (next != quote) {
          content.append(next);
        } else if (at < text.length() && text.charAt(at) == quote) {
          content.append(text.charAt(at++));
        } else {
          return content.toString();
        }
      }
      throw expected("a closing quote");
    }

    /** Knows the escapes that the server prints. It keeps the backslash of one it does not know. */
    private String unescape(char escaped) {
      return switch (escaped) {
        case 'b' -> "\b";
        case 'f' -> "\f";
        case 'n' -> "\n";
        case 'r' -> "\r";
        case 't' -> "\t";
        case '0' -> "\0";
        case '\\', '\'', '"', '`', '/', '=' -> String.valueOf(escaped);
        case 'x', 'a', 'e', 'v', 'N' -> throw expected("the character itself, not its escape,");
        default -> "\\" + escaped;
      };
    }

    private String match(Pattern pattern, String what) {
      skipSpace();
      Matcher matcher = pattern.matcher(text).region(at, text.length());
      if (!matcher.lookingAt()) {
        throw expected(what);
      }
      at = matcher.end();
      return matcher.group();
    }

    private boolean accept(char symbol) {
      boolean found = peek() == symbol;
      if (found) {
        at++;
      }
      return found;
    }

    private char peek() {
      skipSpace();
      return at < text.length() ? text.charAt(at) : '\0';
    }

    void skipSpace() {
      while (at < text.length() && " \t\r\n".indexOf(text.charAt(at)) >= 0) {
        at++;
      }
    }

    IllegalArgumentException expected(String what) {
      return new IllegalArgumentException(
          "Not a ClickHouse type: expected " + what + " at character " + (at + 1));
    }
  }
}
