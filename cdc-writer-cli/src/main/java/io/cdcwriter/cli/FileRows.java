package io.cdcwriter.cli;

import io.cdcwriter.audit.SourceRows;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A source's rows, as a file of JSON lines. */
record FileRows(Path path) implements SourceRows {
  /** Takes a file, or standard input for {@code -}. */
  static FileRows of(String file, Shell shell) throws IOException {
    if (!file.equals("-") && Files.isRegularFile(Path.of(file))) {
      return new FileRows(Path.of(file));
    }
    // The source is read more than once, which a pipe cannot be.
    Path copy = Files.createTempFile("cdc-writer-verify", ".jsonl");
    copy.toFile().deleteOnExit();
    try (InputStream in = file.equals("-") ? shell.in() : new FileInputStream(file);
        OutputStream out = Files.newOutputStream(copy)) {
      in.transferTo(out);
    }
    return new FileRows(copy);
  }

  Set<String> fields() throws IOException {
    Set<String> fields = new HashSet<>();
    read(row -> fields.addAll(row.keySet()));
    return fields;
  }

  /** A line that was passed over would make its row look deleted, so a bad one ends the work. */
  @Override
  @SuppressWarnings("NullAway") // javac 17 hides the nullness of type arguments in another jar.
  public void read(Consumer<Map<String, ? extends @Nullable Object>> row) throws IOException {
    try (Lines lines = new Lines(Files.newInputStream(path))) {
      for (JsonLine line = lines.next(); line != null; line = lines.next()) {
        try {
          row.accept(line.object());
        } catch (JsonLine.Malformed e) {
          throw new IOException("line " + line.number() + ": " + e.getMessage(), e);
        }
      }
    }
  }
}
