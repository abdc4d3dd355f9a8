package io.cdcwriter.cli;

import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** One line that is redrawn in place on a terminal. A log gets a new one every ten seconds. */
public final class Progress implements AutoCloseable {
  private final Shell shell;
  private final long interval;
  private long shownAt = System.nanoTime();

  public Progress(Shell shell) {
    this.shell = shell;
    interval = TimeUnit.MILLISECONDS.toNanos(shell.terminal() ? 200 : 10_000);
    shownAt -= shell.terminal() ? interval : 0;
  }

  /** Cheap enough to call for every row: the text is asked for five times a second at most. */
  public void show(Supplier<String> text) {
    if (System.nanoTime() - shownAt >= interval) {
      draw(text.get());
    }
  }

  /** Shows a step that may be the last for a long time, so a terminal never misses it. */
  void show(String step) {
    if (shell.terminal()) {
      draw(step);
    } else {
      show(() -> step);
    }
  }

  private void draw(String text) {
    shownAt = System.nanoTime();
    String line = AuditText.oneLine(text);
    if (shell.terminal()) {
      // A line that wraps could not be erased, so wrapping is off while it is printed.
      shell.err().append(Shell.ERASE_LINE + "\u001b[?7l" + line + "\u001b[?7h").flush();
    } else {
      shell.tell(line);
    }
  }

  /** Erases the line. More may be shown afterwards. */
  @Override
  public void close() {
    if (shell.terminal()) {
      shell.err().append(Shell.ERASE_LINE).flush();
    }
  }
}
