package io.cdcwriter.examples;

import io.cdcwriter.cli.Shell;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;

/** What a command did. It runs in this JVM, and takes the tests' ClickHouse for its own. */
record Run(int exitCode, String out, String err) {
  static Run of(String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    Shell shell =
        new Shell(
            Map.of(),
            InputStream.nullInputStream(),
            new PrintWriter(out),
            new PrintWriter(err),
            false);
    return new Run(Main.run(shell, args), out.toString(), err.toString());
  }
}
