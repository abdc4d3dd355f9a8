package io.cdcwriter.cli;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** One line that is redrawn in place on a terminal, and is never printed elsewhere. */
public final class Progress implements AutoCloseable {
  private static final long INTERVAL = TimeUnit.MILLISECONDS.toNanos(200);

  private final Shell shell;
  private long drawnAt = System.nanoTime() - INTERVAL;

  public Progress(Shell shell) {
    this.shell = shell;
  }

  /** Cheap enough to call for every row: the text is asked for five times a second at most. */
  public void show(Supplier<String> text) {
    if (shell.terminal() && System.nanoTime() - drawnAt >= INTERVAL) {
      drawnAt = System.nanoTime();
      shell.err().append(Shell.ERASE_LINE + text.get()).flush();
    }
  }

  /** Erases the line. */
  @Override
  public void close() {
    if (shell.terminal()) {
      shell.err().append(Shell.ERASE_LINE).flush();
    }
  }
}
