package io.cdcwriter.cli;

import java.util.regex.Pattern;

/** Keeps passwords off the command line, where other users of the machine can read them. */
final class Passwords {
  private static final Pattern URL = Pattern.compile("(?is)(--[\\w-]+=)?(jdbc:|\\w+://).*");
  private static final Pattern IN_URL =
      Pattern.compile("(?is)(password\\w*|pwd)=|//[^?]*:([^?]*|[^/]*)@");
  private static final Pattern OPTION = Pattern.compile("(?is)--([\\w-]*-)?password(=.*)?");

  private Passwords() {}

  static boolean isInUrl(String url) {
    return IN_URL.matcher(url).find();
  }

  static boolean isInArgument(String argument) {
    return OPTION.matcher(argument).matches()
        || (URL.matcher(argument).matches() && isInUrl(argument));
  }
}
