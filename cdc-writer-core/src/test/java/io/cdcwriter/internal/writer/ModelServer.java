package io.cdcwriter.internal.writer;

import io.cdcwriter.Change.Operation;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.InsertPolicy;
import io.cdcwriter.internal.insert.InsertState;
import io.cdcwriter.internal.insert.Outcome;
import io.cdcwriter.internal.resolve.StoredRows;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.writer.BatchQueue.Task;
import io.cdcwriter.internal.writer.BatchState.Sending;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A model of one table, and of the commands that work on it. A row has the columns a and b, of
 * which a patch names only a. An insert that was encoded before harmful DDL stores damaged rows.
 */
final class ModelServer {
  private static final int DAMAGED = -1;
  private static final NativeBlock NO_BLOCK = new NativeBlock(0, List.of());

  /** A change of the source, whose id is also the value that it writes. */
  record Source(int id, Operation operation, int key, long version, boolean bad) {}

  record Stored(long version, int a, int b) {}

  private record Encoded(Source source, Stored row) {}

  private record Block(int schema, List<Encoded> rows) {}

  final boolean appendOnly;
  final Map<Integer, Stored> rows = new TreeMap<>();
  final Map<Integer, Integer> copies = new HashMap<>();
  final Set<Integer> intact = new HashSet<>();
  final List<Integer> letters = new ArrayList<>();
  double faultRate;

  private final Random random;
  private final Map<QueuedBuffer, List<Source>> sources;
  private final Map<UUID, Block> blocks = new HashMap<>();
  private final Set<String> tokens = new HashSet<>();
  private final Set<String> committed = new HashSet<>();
  private int schema;
  private int lastHarm = -1;
  private int knownSchema;
  private long floor;

  ModelServer(Random random, Map<QueuedBuffer, List<Source>> sources) {
    this.random = random;
    this.sources = sources;
    appendOnly = random.nextInt(3) == 0;
    faultRate = random.nextDouble() * 0.4;
  }

  void alter(boolean harmful) {
    lastHarm = harmful ? schema : lastHarm;
    schema++;
  }

  List<Event> run(Task task, long now) {
    Batch batch = task.batch();
    Command command = task.command();
    if (command == Command.STOP) {
      return schema == knownSchema && !fails() ? List.of(new Event.Confirmed(now)) : List.of();
    }
    if (command == Command.SEND) {
      return List.of(new Event.Attempted(attempt(batch.state()), now));
    }
    List<Event> events = new ArrayList<>();
    if (command.isCheck() && schema != knownSchema && !fails()) {
      knownSchema = schema;
      events.add(new Event.Changed(this::damage, false, true, appendOnly));
    }
    if (command == Command.ENCODE_AHEAD) {
      events.add(fails() ? new Event.Needs(Command.ENCODE) : encode(batch, true));
    } else if (fails() || (command.isCheck() && schema != knownSchema)) {
      events.add(new Event.Failed(fault(202, 202, 202, 159, 497)));
    } else {
      events.add(succeed(batch, command, now));
    }
    return events;
  }

  private Optional<String> damage(Impact.Usage usage) {
    return usage.fields().stream()
        .filter(encodedFor -> Integer.parseInt(encodedFor) <= lastHarm)
        .findFirst();
  }

  private Event succeed(Batch batch, Command command, long now) {
    switch (command) {
      case ENCODE -> {
        return encode(batch, false);
      }
      case SPLIT -> {
        return new Event.Split(split(batch.state().inserts().get(0)));
      }
      case TRUNCATE -> {
        Source truncate = changes(batch).get(0);
        floor = Math.max(floor, truncate.version);
        rows.values().removeIf(row -> row.version < floor);
        intact.add(truncate.id);
        return new Event.Delivered();
      }
      case SET_ASIDE -> {
        if (batch.history().delivery() == null) {
          changes(batch).stream().filter(Source::bad).forEach(bad -> letters.add(bad.id));
        }
        return new Event.Delivered();
      }
      default -> {
        return new Event.Confirmed(now);
      }
    }
  }

  private List<Source> changes(Batch batch) {
    return sources.get(batch.source()).subList(batch.from(), batch.to());
  }

  private Event encode(Batch batch, boolean ahead) {
    List<Source> changes = changes(batch);
    boolean blames = changes.stream().anyMatch(Source::bad);
    boolean reads = batch.buildsOnEarlierRows();
    if (ahead && (blames || reads)) {
      return new Event.Needs(Command.ENCODE);
    }
    StoredRows base =
        batch.builtOn() != null
            ? batch.builtOn()
            : new StoredRows(List.of(), List.of(new Row(List.of(Map.copyOf(rows)))), 7);
    Map<Object, Object> current = new HashMap<>((Map<?, ?>) base.rows().get(0).values().get(0));
    List<Encoded> encoded = new ArrayList<>();
    for (Source change : changes) {
      Stored old = (Stored) current.get(change.key);
      if (change.operation == Operation.PATCH && old != null && old.version > change.version) {
        intact.add(change.id);
      } else if (!change.bad) {
        encoded.add(new Encoded(change, apply(change, old)));
        current.put(change.key, apply(change, old));
      }
    }
    List<Insert> inserts = new ArrayList<>();
    for (int from = 0, to; from < encoded.size(); from = to) {
      to = random.nextBoolean() ? encoded.size() : from + 1;
      inserts.add(insert(knownSchema, encoded.subList(from, to)));
    }
    Encoding encoding =
        new Encoding(
            new ChangeRange(batch.changes(), batch.from(), batch.to(), Set.of()),
            new InsertPolicy(appendOnly, false, 0, true, false, false),
            new Impact.Usage(
                List.of(String.valueOf(knownSchema)), List.of(), dryRun -> Optional.empty()),
            reads ? base : null,
            0,
            0,
            (insert, byPartition) -> split(insert),
            () -> {});
    Event result = new Event.Encoded(encoding, inserts);
    return blames ? new Event.Blamed(result) : result;
  }

  static Stored apply(Source change, Stored old) {
    boolean keeps = change.operation == Operation.PATCH;
    return new Stored(change.version, change.id, !keeps ? change.id : old == null ? 0 : old.b);
  }

  private Insert insert(int encodedFor, List<Encoded> content) {
    Rows numbers = new Rows(content.size());
    content.forEach(row -> numbers.add(row.source.id, null));
    UUID id = new UUID(0, blocks.size());
    blocks.put(id, new Block(encodedFor, content));
    return new Insert(id, numbers, NO_BLOCK, 10L * content.size(), false);
  }

  private List<Insert> split(Insert insert) {
    Block block = blocks.get(insert.id());
    int half = block.rows.size() / 2;
    return List.of(
        insert(block.schema, block.rows.subList(0, half)),
        insert(block.schema, block.rows.subList(half, block.rows.size())));
  }

  private Outcome attempt(BatchState state) {
    Sending sending =
        state instanceof BatchState.Encoded encoded ? encoded.start() : (Sending) state;
    Insert insert = sending.inserts().get(0);
    InsertState known = sending.first();
    if (known instanceof InsertState.Unverified resend) {
      return fails()
          ? new Outcome.Failed(fault(202, 497), false, false)
          : new Outcome.Checked(committed.contains(insert.id() + "-" + resend.before().renewals()));
    }
    int renewals =
        known instanceof InsertState.Unsent unsent
            ? unsent.renewals()
            : ((InsertState.Unknown) known).renewals();
    String token = insert.id() + "-" + renewals;
    if (!fails()) {
      store(token, blocks.get(insert.id()));
      return new Outcome.Accepted(null);
    }
    // A patch that is encoded again after some of it was damaged is beyond the writer's promises.
    boolean mayEncodeAgain = appendOnly || !sending.mayHaveLanded() || lastHarm < 0;
    switch (random.nextInt(6)) {
      case 0, 1 -> store(token, blocks.get(insert.id()));
      case 2 -> tokens.add(token);
      case 3 -> {
        return new Outcome.Failed(mayEncodeAgain ? fault(16, 241, 497) : fault(497), false, false);
      }
      default -> {
        return new Outcome.Failed(fault(202), false, false);
      }
    }
    return new Outcome.Failed(fault(319), true, false);
  }

  private void store(String token, Block block) {
    if (!tokens.add(token)) {
      return;
    }
    committed.add(token);
    boolean damaged = block.schema <= lastHarm;
    for (Encoded encoded : block.rows) {
      Source source = encoded.source;
      copies.merge(source.id, 1, Integer::sum);
      if (!damaged) {
        intact.add(source.id);
      }
      Stored old = rows.get(source.key);
      if (source.version >= floor && (old == null || old.version <= source.version)) {
        rows.put(source.key, damaged ? new Stored(source.version, DAMAGED, DAMAGED) : encoded.row);
      }
    }
  }

  private boolean fails() {
    return random.nextDouble() < faultRate;
  }

  private ServerFault fault(int... codes) {
    int code = codes[random.nextInt(codes.length)];
    return FAULTS.computeIfAbsent(code, unused -> ServerFault.of(code, "Query memory limit"));
  }

  private static final Map<Integer, ServerFault> FAULTS = new ConcurrentHashMap<>();
}
