package io.cdcwriter.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Prints dead letters as they are read, so that any number fits in memory. */
@Command(
    name = "list",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Print each dead letter's table, change and reason, oldest first.",
      "The exit code is 1 if there are any."
    })
final class ListLetters implements Callable<Integer> {
  private final Shell shell;
  private long count;

  @Mixin LetterStore store = new LetterStore();

  @Option(names = "--values", description = "Also print each change's values and origin.")
  boolean values;

  @Mixin Output output = new Output();

  ListLetters(Shell shell) {
    this.shell = shell;
  }

  @Override
  public Integer call() throws IOException {
    if (output.isJson()) {
      printJson();
    } else {
      store.read(shell, this::print);
      shell.out().println("Dead letters: " + count);
    }
    return count == 0 ? 0 : 1;
  }

  private void print(DeadLetter letter) {
    count++;
    shell.out().println(AuditText.oneLine(letter));
    Map<String, ?> before = letter.change().before();
    if (values && before != null) {
      shell.out().println(AuditText.oneLine("  before: " + AuditText.values(before)));
    }
    if (values) {
      shell.out().println(AuditText.oneLine("  row: " + AuditText.values(letter.change().row())));
    }
    Object origin = letter.change().origin();
    if (values && origin != null) {
      shell.out().println(AuditText.oneLine("  origin: " + AuditText.value(origin)));
    }
  }

  private void printJson() throws IOException {
    // It is closed only on success, so a store that cannot be read prints nothing.
    JsonGenerator json = Json.open(shell);
    json.writeStartObject();
    json.writeArrayFieldStart("letters");
    store.read(
        shell,
        letter -> {
          count++;
          try {
            Json.write(json, members(letter));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
    json.writeEndArray();
    json.writeNumberField("count", count);
    json.writeEndObject();
    json.close();
    shell.out().println();
  }

  private Map<String, @Nullable Object> members(DeadLetter letter) {
    Change change = letter.change();
    Map<String, @Nullable Object> members = new LinkedHashMap<>();
    members.put("table", letter.table());
    members.put("operation", change.operation());
    members.put("version", change.version() == null ? null : Objects.toString(change.version()));
    members.put("stream", change.stream());
    members.put("position", change.position() == null ? null : Objects.toString(change.position()));
    members.put("reason", letter.reason());
    if (values) {
      members.put("before", change.before());
      members.put("row", change.row());
      members.put("origin", change.origin());
    }
    return members;
  }
}
