package io.cdcwriter.examples;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a shell script into its commands' words, without running anything. */
final class ShellBlock {
  private static final String QUOTED = "'([^']*)'|\"([^\"]*)\"";
  private static final Pattern TOKEN =
      Pattern.compile(
          "#.*|\\d?[<>]+&? *\\S+|(?<end>[|&;\\n])|(?<word>(?:" + QUOTED + "|[^\\s'\"|&;<>])+)");

  private ShellBlock() {}

  /** Leaves out comments, redirections and the variables that are set before a command. */
  static List<List<String>> commands(String script) {
    List<List<String>> commands = new ArrayList<>();
    List<String> words = new ArrayList<>();
    Matcher token = TOKEN.matcher(script.replace("\\\n", "") + "\n");
    while (token.find()) {
      String word = token.group("word");
      if (word != null && !(words.isEmpty() && word.matches("(?s)\\w+=.*"))) {
        words.add(word.replaceAll(QUOTED, "$1$2"));
      } else if (token.group("end") != null && !words.isEmpty()) {
        commands.add(List.copyOf(words));
        words.clear();
      }
    }
    return commands;
  }
}
