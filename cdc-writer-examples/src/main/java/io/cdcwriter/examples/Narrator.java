package io.cdcwriter.examples;

import java.io.PrintWriter;

/** Lays out a story. */
record Narrator(PrintWriter out) {
  void title(String title, String setting) {
    out.printf("%n== %s ==%n%s", title, setting.indent(0));
  }

  /** Starts what one way of writing does, such as "Plain inserts". */
  void part(String name) {
    out.printf("%n  %s%n", name);
  }

  void text(String text) {
    out.printf("%s", text.indent(4));
  }

  void figure(String label, Object value) {
    out.printf("    %-44s %s%n", label + ":", value);
  }
}
