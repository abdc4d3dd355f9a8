package io.cdcwriter.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.CdcListener;
import io.cdcwriter.Finding;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.lang.ProcessBuilder.Redirect;
import java.util.Map;

/**
 * A command's surroundings. Results go to {@code out}, and all else to {@code err}.
 *
 * @param terminal whether {@code err} is a terminal
 */
public record Shell(
    Map<String, String> env, InputStream in, PrintWriter out, PrintWriter err, boolean terminal) {
  static final String ERASE_LINE = "\r\u001b[K";

  /** Returns this process's. */
  public static Shell system() {
    return new Shell(
        System.getenv(),
        System.in,
        // System.out would hide a failure to write, as on a full disk.
        new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8),
        new PrintWriter(System.err, true, UTF_8),
        errIsTerminal());
  }

  /** Java's own test fails as soon as standard input or output is redirected. */
  private static boolean errIsTerminal() {
    try {
      ProcessBuilder test = new ProcessBuilder("sh", "-c", "test -t 2");
      return test.redirectError(Redirect.INHERIT).start().onExit().join().exitValue() == 0;
    } catch (IOException noShell) {
      return false;
    }
  }

  /** Prints a line on {@code err}, in place of any progress line. */
  public void tell(String message) {
    err.println(terminal ? ERASE_LINE + message : message);
  }

  /** Returns a listener that tells of retries, DDL and findings. */
  public CdcListener notices() {
    return new CdcListener() {
      @Override
      public void onRetry(String table, int code, String problem) {
        tell(table + ": retrying after " + problem);
      }

      @Override
      public void onDdl(String table, String sql) {
        tell(table + ": ran " + sql);
      }

      @Override
      public void onFinding(Finding finding) {
        tell(finding.severity() + " " + finding.table() + ": " + finding.evidence());
      }
    };
  }

  /** Leaves out the environment, which holds a password. */
  @Override
  public String toString() {
    return "Shell";
  }
}
