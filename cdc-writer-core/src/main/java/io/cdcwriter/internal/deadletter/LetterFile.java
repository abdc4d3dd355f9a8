package io.cdcwriter.internal.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.cdcwriter.CdcException;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.internal.Clock;
import io.cdcwriter.internal.Threads;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.channels.ReadableByteChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Letters in a JSON-lines file, which is open only during a call. Thread-safe. */
public final class LetterFile {
  private static final Logger LOG = LoggerFactory.getLogger("io.cdcwriter");
  private static final long LOCK_SECONDS = 30;
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  private final UnstoredValues unstored;
  private final Path path;
  private final boolean posix;

  public LetterFile(Path path, UnstoredValues unstored) {
    this.unstored = unstored;
    this.path = path;
    posix = path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }

  public synchronized void append(List<DeadLetter> letters) {
    try (FileChannel file = openForWriting()) {
      lock(file);
      Tail tail = Tail.of(file);
      if (tail.torn()) {
        LOG.warn("{}: removing an unfinished last line, which no offset has passed", path);
      }
      file.truncate(tail.soundEnd()).position(tail.soundEnd());
      OutputStream out = new BufferedOutputStream(Channels.newOutputStream(file));
      if (tail.soundEnd() > tail.start()) {
        out.write('\n');
      }
      Instant now = Instant.now();
      for (DeadLetter letter : letters) {
        out.write(LetterWriter.line(letter, now, unstored));
        out.write('\n');
      }
      out.flush();
      file.force(true);
      syncDirectory();
    } catch (IOException e) {
      throw new CdcException("Cannot write dead letters to " + path + ": " + e, e);
    }
  }

  /** Letters hold row values, so a new file is its owner's alone. */
  private FileChannel openForWriting() throws IOException {
    return posix
        ? FileChannel.open(
            path,
            Set.of(CREATE, READ, WRITE),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
        : FileChannel.open(path, CREATE, READ, WRITE);
  }

  /** A new file's name is durable only with its directory, which Windows cannot open. */
  private void syncDirectory() throws IOException {
    if (posix) {
      try (FileChannel directory = FileChannel.open(path.toRealPath().getParent(), READ)) {
        directory.force(true);
      }
    }
  }

  /** Without the lock, a line that another writer has begun would look torn. */
  private static void lock(FileChannel file) throws IOException {
    long deadline = Clock.SYSTEM.nanos() + TimeUnit.SECONDS.toNanos(LOCK_SECONDS);
    while (!tryLock(file)) {
      if (Clock.SYSTEM.nanos() - deadline > 0) {
        throw new IOException("Another writer has held its lock for " + LOCK_SECONDS + " s");
      }
      Threads.sleep(TimeUnit.MILLISECONDS.toNanos(2));
    }
  }

  private static boolean tryLock(FileChannel file) throws IOException {
    try {
      // A byte past any data, because on Windows a lock also keeps readers out.
      return file.tryLock(Long.MAX_VALUE - 1, 1, false) != null;
    } catch (OverlappingFileLockException heldInThisJvm) {
      return false;
    }
  }

  public void read(Consumer<? super DeadLetter> consumer) {
    try (FileChannel file = FileChannel.open(path, READ)) {
      Tail tail = Tail.of(file);
      if (tail.torn()) {
        LOG.warn("{}: skipping an unfinished last line, which no offset has passed", path);
      }
      // A replay that ended at a damaged line could double the rows before it when run again.
      read(file, tail.soundEnd(), letter -> {});
      read(file, tail.soundEnd(), consumer);
    } catch (NoSuchFileException e) {
      throw new CdcException(
          "Cannot read dead letters from %s: there is no such file. Either there are no letters yet, or the name is wrong."
              .formatted(path),
          e);
    } catch (CharacterCodingException e) {
      throw new CdcException(path + " is not in UTF-8; save it in that encoding", e);
    } catch (IOException e) {
      throw new CdcException("Cannot read dead letters from " + path + ": " + e, e);
    }
  }

  private void read(FileChannel file, long end, Consumer<? super DeadLetter> consumer)
      throws IOException {
    BufferedReader lines =
        new BufferedReader(Channels.newReader(new Head(file.position(0), end), UTF_8));
    LetterReader reader = new LetterReader(unstored);
    long number = 0;
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      number++;
      String json = line.startsWith(BYTE_ORDER_MARK) ? line.substring(1) : line;
      try {
        if (!json.isBlank()) {
          consumer.accept(reader.read(json));
        }
      } catch (Malformed e) {
        throw new CdcException(
            "Line %s of %s is not a dead letter: %s".formatted(number, path, e.getMessage()));
      }
    }
  }

  /** Ends where the file ended, so that a replay never meets the letters that it causes. */
  private record Head(FileChannel file, long end) implements ReadableByteChannel {
    @Override
    public int read(ByteBuffer into) throws IOException {
      long left = end - file.position();
      if (left <= 0) {
        return -1;
      }
      int read = file.read(into.slice().limit((int) Math.min(left, into.remaining())));
      into.position(into.position() + Math.max(read, 0));
      return read;
    }

    @Override
    public boolean isOpen() {
      return file.isOpen();
    }

    @Override
    public void close() {}
  }
}
