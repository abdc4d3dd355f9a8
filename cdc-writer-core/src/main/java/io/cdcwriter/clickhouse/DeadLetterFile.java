package io.cdcwriter.clickhouse;

import io.cdcwriter.CdcException;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.DeadLetterSink;
import io.cdcwriter.internal.deadletter.LetterFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * Keeps dead letters in a JSON-lines file. Thread-safe, and needs no closing.
 *
 * <pre>{@code
 * DeadLetterFile letters = new DeadLetterFile(Path.of("letters.jsonl"));
 * builder.deadLetters(letters);
 * letters.read(letter -> cdc.table(letter.table()).write(letter.change()));
 * }</pre>
 *
 * <p>A new file can be read only by its owner, where permissions are POSIX's. A crash can leave an
 * unfinished last line. No offset has passed that letter, so reading skips it and the next append
 * removes it. An editor may add a byte-order mark, CRLF or blank lines.
 */
public final class DeadLetterFile implements DeadLetterSink {
  private final LetterFile file;

  /**
   * Names the file, which is created with its first letter.
   *
   * @throws IllegalArgumentException the path is a directory, or its directory does not exist
   */
  public DeadLetterFile(Path path) {
    Path absolute = path.toAbsolutePath();
    Path directory = absolute.getParent();
    if (directory == null || !Files.isDirectory(directory) || Files.isDirectory(absolute)) {
      throw new IllegalArgumentException(
          "Dead letters need a file in a directory that exists, which " + absolute + " is not");
    }
    file = new LetterFile(absolute, new UnstoredValueAdapter());
  }

  /**
   * Appends the letters and forces them to disk.
   *
   * @throws CdcException the file cannot be written; some of the letters may be in it
   */
  @Override
  public void store(List<DeadLetter> letters) {
    file.append(letters);
  }

  /**
   * Hands over the letters that the file holds now, oldest first, and leaves them in it. What the
   * consumer throws ends the reading and is passed on.
   *
   * @throws CdcException the file is missing, or a line is damaged; no letter was handed over
   */
  public void read(Consumer<? super DeadLetter> consumer) {
    file.read(consumer);
  }
}
