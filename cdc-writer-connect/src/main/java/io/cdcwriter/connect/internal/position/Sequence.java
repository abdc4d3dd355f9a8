package io.cdcwriter.connect.internal.position;

import io.cdcwriter.connect.internal.event.Event;

/**
 * PostgreSQL's {@code source.sequence}, such as {@code ["24023128","24023384"]}. Each event has
 * one, and a regular expression would take longer than all else that places the event.
 *
 * @param commit the LSN of the previous commit, if there {@linkplain #hasCommit() is one}
 */
record Sequence(long commit, long lsn) {
  private static final long NULL = -1;
  private static final long MALFORMED = -2;
  private static final int MAX_DIGITS = 18;

  static Sequence of(Event event) {
    String text = event.text("sequence");
    int comma = text.indexOf(',');
    if (comma > 0 && text.startsWith("[") && text.endsWith("]")) {
      long commit = element(text, 1, comma);
      long lsn = element(text, comma + 1, text.length() - 1);
      if (commit != MALFORMED && lsn >= 0) {
        return new Sequence(commit, lsn);
      }
    }
    throw event.noPosition("sequence");
  }

  boolean hasCommit() {
    return commit != NULL;
  }

  private static long element(String text, int from, int to) {
    while (from < to && Character.isWhitespace(text.charAt(from))) {
      from++;
    }
    while (from < to && Character.isWhitespace(text.charAt(to - 1))) {
      to--;
    }
    if (to - from == 4 && text.startsWith("null", from)) {
      return NULL;
    }
    // Connect's default header converter parses the text into a list, which has no quotes.
    from += text.charAt(from) == '"' ? 1 : 0;
    to -= text.charAt(to - 1) == '"' ? 1 : 0;
    long number = 0;
    for (int at = from; at < to; at++) {
      int digit = text.charAt(at) - '0';
      if (digit < 0 || digit > 9) {
        return MALFORMED;
      }
      number = 10 * number + digit;
    }
    return from < to && to - from <= MAX_DIGITS ? number : MALFORMED;
  }
}
