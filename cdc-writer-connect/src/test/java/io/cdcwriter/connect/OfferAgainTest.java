package io.cdcwriter.connect;

import static io.cdcwriter.connect.Source.LARGE;
import static io.cdcwriter.connect.Source.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcException;
import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.SourceState;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableWriter;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Fails each call that a stream makes on its writer in turn, and offers the event again. The
 * changes and the stored state must be those of a run without a failure. No server could afford
 * every call.
 */
class OfferAgainTest {
  private static final String ROW = "'s':''";

  private final Source source = new Source(TEXT);

  private static final class Failure extends CdcException {
    private static final long serialVersionUID = 1;

    Failure() {
      super("planted");
    }

    @Override
    public boolean isRetriable() {
      return true;
    }
  }

  /** A writer that keeps what it is given, and fails once. */
  private static final class Recorder implements SourceState {
    final List<List<Object>> changes = new ArrayList<>();
    final Map<String, Set<String>> state = new HashMap<>();
    private final int failing;
    int calls;

    Recorder(int failing, List<JsonEvent> events) {
      this.failing = failing;
      TableEditor editor =
          stub(
              TableEditor.class,
              (method, args) ->
                  Optional.of(new TableEditor.Description(List.of(), false, true, false)));
      CdcWriter cdc =
          stub(
              CdcWriter.class,
              (method, args) ->
                  switch (method) {
                    case "sourceState" -> this;
                    case "editor" -> editor;
                    default -> table(args[0]);
                  });
      DebeziumWriter debezium = DebeziumWriter.builder(cdc, "db").appendKeyless(true).build();
      for (JsonEvent event : events) {
        try {
          debezium.write(event);
        } catch (Failure e) {
          debezium.write(event);
        }
      }
    }

    private TableWriter table(Object name) {
      mayFail();
      return stub(
          TableWriter.class,
          (method, args) -> method.equals("write") ? write(name, (Change) args[0]) : null);
    }

    private Object write(Object table, Change change) {
      mayFail();
      List<Object> written =
          Arrays.asList(table, change.operation(), change.version(), change.before(), change.row());
      return changes.add(written);
    }

    @Override
    public Set<String> values(String key) {
      mayFail();
      return new TreeSet<>(state.getOrDefault(key, Set.of()));
    }

    @Override
    public Set<String> keys(String prefix) {
      throw new AssertionError("No database is dropped");
    }

    @Override
    public void add(String key, String value) {
      mayFail();
      state.computeIfAbsent(key, unused -> new TreeSet<>()).add(value);
      mayFail();
    }

    private void mayFail() {
      if (++calls == failing) {
        throw new Failure();
      }
    }
  }

  private static <T> T stub(Class<T> type, BiFunction<String, Object[], Object> answer) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (self, method, args) -> answer.apply(method.getName(), args)));
  }

  private static void check(List<JsonEvent> events) {
    Recorder expected = new Recorder(0, events);
    assertThat(expected.changes).isNotEmpty();
    for (int call = 1; call <= expected.calls; call++) {
      Recorder actual = new Recorder(call, events);
      assertThat(actual.changes)
          .as("changes after call %s failed", call)
          .isEqualTo(expected.changes);
      assertThat(actual.state).as("state after call %s failed", call).isEqualTo(expected.state);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "pg-resnapshot",
        "pg-straddle",
        "pg-signals",
        "mysql-resnapshot",
        "mysql-compressed"
      })
  void aCapturedStream(String name) {
    check(new Capture(name, "t").events());
  }

  @Test
  void aChangeOfKeyInAStreamsFirstTransaction() {
    check(source.postgres(null, 20).move(1, 2, "'s':" + LARGE));
  }

  @Test
  void equalRowsOfATableWithoutAKey() {
    source.keyless().postgres(null, 20);
    check(
        List.of(
            source.read("first", 1, ROW),
            source.read("true", 1, ROW),
            source.read("last", 1, ROW)));
  }

  @Test
  void aTruncateBeforeTheFirstRow() {
    check(List.of(source.postgres(10).truncate(), source.postgres(20).create(1, ROW)));
  }

  @Test
  void rowNumbersThatBeginAnewInACompressedBinlog() {
    check(
        List.of(
            source.mysql(1, "a:1", 1, 100, 0).create(1, ROW),
            source.mysql(1, "a:2", 1, 200, 3).create(2, ROW),
            source.mysql(1, "a:2", 1, 200, 0).update(2, ROW)));
  }

  @Test
  void anotherServerInTheSameBinlog() {
    check(
        List.of(
            source.mysql(1, "a:1", 1, 100, 0).create(1, ROW),
            source.mysql(2, "b:1", 1, 200, 0).create(2, ROW)));
  }

  @Test
  void aSchemaEventThatProvesASnapshotLate() {
    JsonEvent old = source.mysql(1, "a:1", 1, 100, 0).create(9, ROW);
    JsonEvent proof = source.mysql(0, null, 1, 900, 0).marked("true").databaseDdl();
    check(List.of(old, source.read("last_in_data_collection", 1, ROW), proof));
  }
}
