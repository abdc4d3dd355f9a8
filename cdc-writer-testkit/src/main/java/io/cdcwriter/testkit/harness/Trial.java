package io.cdcwriter.testkit.harness;

import static java.util.Objects.requireNonNull;

import io.cdcwriter.Change;
import io.cdcwriter.DeadLetter;
import io.cdcwriter.testkit.FaultProxy;
import io.cdcwriter.testkit.TestDatabase;
import io.cdcwriter.testkit.harness.Step.Action;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Plays one schedule, as a source and an operator who restarts the pipeline would. */
final class Trial {
  /** The pipeline broke a promise. */
  static final class Broken extends Exception {
    private static final long serialVersionUID = 1;

    Broken(String problem, @Nullable Throwable cause) {
      super(problem, cause);
    }
  }

  private static final long ABOVE_THE_LOG = 1_000_000;

  private final Servers servers;
  private final TestDatabase db;
  private final Pipeline.Factory factory;
  private final boolean mayStopAtAnyFault;
  private final int batchRows;
  private final Story story;
  private final Script script;
  private final Oracle oracle;
  private final Table table;
  private final Network network;
  private final List<DeadLetter> letters = new CopyOnWriteArrayList<>();

  private @Nullable FaultProxy proxy;
  private @Nullable Pipeline pipeline;
  private int faultsAtStart;
  private int exchangesAtStart;
  private int starts;
  private int renames;
  private int delivered;
  private int safe;

  Trial(
      Servers servers,
      Schedule schedule,
      Pipeline.Factory factory,
      boolean mayStopAtAnyFault,
      Story story) {
    this.servers = servers;
    db = servers.databases().get(0);
    this.factory = factory;
    this.mayStopAtAnyFault = mayStopAtAnyFault;
    this.story = story;
    batchRows = schedule.batchRows();
    script = new Script(schedule);
    oracle = new Oracle(script);
    table = new Table(servers, schedule.shape());
    network = new Network(servers, table, story);
  }

  Harness.Summary play() throws Broken, InterruptedException {
    int last = script.deliveries.size();
    try {
      for (Script.Cue cue : script.cues) {
        advance(cue.delivered(), cue.step() == Action.FLUSH);
        perform(cue.step());
      }
      advance(last, true);
      network.disarm();
      sendTruncatedRow();
    } finally {
      end();
    }
    servers.sync();
    List<String> problems = oracle.judge(servers, table, letters);
    if (safe != last) {
      problems.add("after the last flush the safe offset is " + safe + ", not " + last);
    }
    if (!problems.isEmpty()) {
      throw new Broken(String.join("\n", problems), null);
    }
    return new Harness.Summary(1, last, network.faults(), starts - 1, letters.size());
  }

  private void perform(Step step) throws Broken, InterruptedException {
    if (step == Action.FLUSH) {
      network.deliverHeld();
      return;
    }
    network.awaitQuiet();
    if (step instanceof Step.Inject inject) {
      network.inject(inject);
    } else if (step instanceof Step.Alter alter) {
      network.alter(alter);
    } else if (step instanceof Step.Route route) {
      network.route(route);
    } else if (step instanceof Step.Disrupt disrupt) {
      network.disrupt(disrupt);
    } else if (step == Action.MERGE) {
      network.merge();
    } else if (step instanceof Step.Repeat repeat) {
      restart("crash");
      delivered = Math.max(0, delivered - repeat.changes());
      story.tell("the source goes back to offset " + delivered);
    } else if (step == Action.RELOAD) {
      restart("crash");
      story.tell("the tables are emptied, and the source starts again");
      if (delivered % 2 == 0) {
        table.empty();
      } else {
        table.recreate();
      }
      oracle.allowNoCopies();
      delivered = 0;
      safe = 0;
    } else if (step == Action.MISSPELT_FIELD) {
      requireStop(Change.patch(ABOVE_THE_LOG, misspeltFields()));
    } else if (step == Action.SHORT_NOTE) {
      requireStop(Change.upsert(ABOVE_THE_LOG, new Row(Row.SPARE_ID, 0, 1, "US").fields()));
    } else if (step == Action.LOSING_VERSION) {
      advance(delivered, true);
      restart("crash");
      advance(delivered, false);
      Integer id = storedId();
      // A truncate at version 1 leaves tombstones at 0, which then looks like a replay's version.
      if (id != null && !script.source.log().get(0).isTruncate()) {
        requireStop(Change.upsert(0, new Row(id, 0, 1, null).fields()));
      }
    } else {
      restart("crash");
    }
  }

  private Map<String, @Nullable Object> misspeltFields() {
    Integer id = storedId();
    Map<String, @Nullable Object> fields = new Row(id == null ? 1 : id, 0, 1, null).key();
    fields.put("ntoe", null);
    return fields;
  }

  private @Nullable Integer storedId() {
    servers.sync();
    return table.select(Row.KEY, db).stream().map(Integer::valueOf).findFirst().orElse(null);
  }

  /** Sends a change that cannot show as it was sent. */
  private void requireStop(Change mistake) throws Broken, InterruptedException {
    int faults = network.faults();
    // Only a read shows that a change loses, and nothing waits for one that fails.
    if (!stopsAt(mistake) && network.faults() == faults) {
      throw new Broken("nobody was told of the mistake", null);
    }
  }

  /** A row from before a truncate must stay hidden, though the table has another name by now. */
  private void sendTruncatedRow() throws Broken, InterruptedException {
    int version = script.source.truncatedAt();
    if (script.shape == Shape.DECLARED && version > 0) {
      restart("crash");
      advance(delivered, false);
      stopsAt(Change.upsert(version - 1, new Row(0, 0, 1, null).fields()));
    }
  }

  /** Flushes a change that is not in the log, and so is not sent again after the restart. */
  private boolean stopsAt(Change change) throws Broken, InterruptedException {
    story.tell("outside the log: " + Event.describe(change));
    try {
      requireNonNull(pipeline).accept(delivered, script.shape.declare(change));
      pipeline.flush();
    } catch (InterruptedException e) {
      throw e;
    } catch (Exception stop) {
      restart("stop (" + stop.getMessage() + ")");
      return true;
    }
    restart("crash");
    return false;
  }

  /** Delivers up to an offset. Each restart uses up a fault, so the loop ends. */
  private void advance(int offset, boolean flush) throws Broken, InterruptedException {
    while (true) {
      if (proxy == null) {
        faultsAtStart = network.faults();
        exchangesAtStart = table.exchanges();
        proxy = network.connect();
      }
      try {
        drive(proxy.url(), offset, flush);
        if (!network.isDown()) {
          return;
        }
        restart("crash");
      } catch (Broken | InterruptedException e) {
        throw e;
      } catch (Exception stop) {
        // Nothing is lost by a failed start, so any fault excuses one.
        boolean anyFaultWillDo = mayStopAtAnyFault || pipeline == null;
        if (network.isDown()) {
          restart("crash");
        } else if (network.mayStop() || (anyFaultWillDo && network.faults() > faultsAtStart)) {
          restart("stop (" + stop.getMessage() + ")");
        } else {
          throw new Broken("the pipeline stopped though it could have gone on: " + stop, stop);
        }
      }
    }
  }

  private void drive(String url, int offset, boolean flush) throws Exception {
    if (pipeline == null) {
      starts++;
      pipeline =
          factory.start(
              new Pipeline.Target(
                  url,
                  db.user(),
                  db.password(),
                  table.qualifiedName(),
                  script.shape == Shape.DECLARED ? "" : Row.KEY,
                  batchRows,
                  this::store));
    }
    while (delivered < offset) {
      Event event = script.deliveries.get(delivered++);
      story.tell(
          "#" + delivered + " " + Event.describe(event.change()) + (event.bad() ? " (bad)" : ""));
      pipeline.accept(delivered, script.shape.declare(event.change()));
    }
    if (flush) {
      story.tell("flush");
      pipeline.flush();
    }
  }

  private void store(List<DeadLetter> refused) throws IOException {
    if (network.isDown()) {
      throw new IOException("The pipeline has crashed");
    }
    letters.addAll(refused);
  }

  private void restart(String why) throws Broken {
    end();
    story.tell(why + "; the safe offset is " + safe);
    if (script.shape == Shape.DECLARED) {
      table.rename(Shape.TABLE + ++renames);
    }
    // A table's copy does not know the old table's tokens, so a retry may have been stored too.
    int copies = 1 + table.exchanges() - exchangesAtStart;
    for (; delivered > safe; delivered--) {
      oracle.allowCopies(delivered, copies);
    }
  }

  private void end() throws Broken {
    network.cut();
    Pipeline ending = pipeline;
    pipeline = null;
    try (FaultProxy closing = proxy) {
      proxy = null;
      if (closing != null) {
        network.deliverHeld();
      }
      if (ending != null) {
        close(ending);
        long claimed = ending.safeOffset();
        if (claimed > delivered) {
          throw new Broken("the safe offset " + claimed + " was never delivered", null);
        }
        safe = (int) Math.max(safe, claimed);
      }
    }
  }

  private static void close(Pipeline ending) {
    try {
      ending.close();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Exception e) {
      // The network is cut, so a pipeline with work left is right to complain.
    }
  }
}
