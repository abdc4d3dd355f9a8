package io.cdcwriter.internal.writer;

import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Alterer;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.Settings;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.guard.Inspector;
import io.cdcwriter.internal.insert.Insert;
import io.cdcwriter.internal.insert.InsertState;
import io.cdcwriter.internal.insert.Outcome;
import io.cdcwriter.internal.losing.Background;
import io.cdcwriter.internal.losing.LosingVersions;
import io.cdcwriter.internal.receipt.ReceiptTable;
import io.cdcwriter.internal.receipt.Receipts;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.state.Truncation;
import io.cdcwriter.internal.transport.ServerFault;
import io.cdcwriter.internal.writer.BatchQueue.Task;
import io.cdcwriter.internal.writer.BatchState.Altering;
import io.cdcwriter.internal.writer.BatchState.Encoded;
import io.cdcwriter.internal.writer.BatchState.Sending;
import io.cdcwriter.internal.writer.BatchState.SettingAside;
import io.cdcwriter.internal.writer.BatchState.Splitting;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/** Does one table's I/O. It runs a command once, and reports what happened. */
final class CommandRunner {
  private final Services services;
  private final TableEvents events;
  private final Truncation truncation;
  private final SchemaCheck schema;
  private final BadRows badRows;
  private final Receipts receipts;
  private final LosingVersions losing;
  private final BatchPlanner planner;

  /** Inspects the table. */
  CommandRunner(
      Services services,
      Schema loaded,
      TableConfig config,
      TableEvents events,
      ReceiptTable receiptTable,
      Background background) {
    this.services = services;
    this.events = events;
    Settings settings = services.settings();
    Ddl ddl = services.ddl(events::ranDdl);
    // A truncate reads the whole table, so it gets as long as a request with all its retries.
    Duration timeout = settings.retry().limit().plus(settings.connection().requestTimeout());
    truncation = new Truncation(loaded.name(), ddl, timeout);
    schema = new SchemaCheck(services, loaded, config, events, truncation);
    badRows = new BadRows(loaded.name(), services, events);
    receipts = new Receipts(services, receiptTable, loaded.name(), events);
    losing = new LosingVersions(services, events, background);
    DeclaredKey key = new DeclaredKey(services, config, events);
    planner = new BatchPlanner(services, key, ddl, truncation, badRows, receipts, losing);
  }

  void run(Task task, Consumer<Event> report) {
    Batch batch = task.batch();
    switch (task.command()) {
      case ENCODE -> report.accept(planner.plan(batch, schema.table(), false, report));
      case ENCODE_AHEAD -> report.accept(encodeAhead(batch, task.following(), report));
      case ALTER -> {
        alter(((Altering) batch.state()).alterer(), report);
        report.accept(new Event.Needs(Command.ENCODE));
      }
      case TRUNCATE -> {
        Version version = Objects.requireNonNull(batch.changes().version(batch.from()));
        losing.truncating(schema.table().schema(), version);
        truncation.apply(schema.table().schema(), version);
        receipts.truncated();
        Inspector.afterTruncate(schema.table().schema()).forEach(events::found);
        report.accept(new Event.Delivered());
      }
      case SEND -> send(batch, report);
      case SPLIT -> {
        Splitting state = (Splitting) batch.state();
        Encoding.Splitter splitter = state.sending().encoding().splitter();
        report.accept(new Event.Split(splitter.split(state.inserts().get(0), state.byPartition())));
        receipts.withdraw(state.inserts().get(0));
      }
      case SET_ASIDE -> {
        setAside(batch);
        losing.delivered();
        report.accept(new Event.Delivered());
      }
      case STOP -> {
        if (task.unsettled()) {
          schema.confirmIfCurrent(report);
        }
        receipts.save();
      }
      default -> {
        receipts.save();
        schema.check(task, report);
      }
    }
  }

  /** Comes before a stop's command, and also if that is left out. */
  void stopping() {
    receipts.stopped();
  }

  /** Comes when the writer has closed. */
  void ended() {
    losing.ended();
  }

  private void alter(Alterer alterer, Consumer<Event> report) {
    try {
      alterer.run(() -> schema.reload(List.of(), report), events::found);
    } catch (Stop stop) {
      if (!(stop.getCause() instanceof ServerFault fault)
          || !schema.table().dryRun().widenings().noteRefusal(alterer.alters(), fault)) {
        throw stop;
      }
    }
  }

  private Event encodeAhead(Batch batch, List<Batch> following, Consumer<Event> report) {
    try {
      SchemaCheck.Table table = schema.table();
      Event event = planner.plan(batch, table, true, report);
      if (!(event instanceof Event.Encoded encoded)) {
        return event;
      }
      List<ChangeRange> ranges =
          following.stream()
              .takeWhile(next -> next.source().run.equals(batch.source().run))
              .map(next -> new ChangeRange(next.changes(), next.from(), next.to(), Set.of()))
              .toList();
      Encoding encoding = encoded.encoding();
      return new Event.Encoded(
          encoding,
          receipts.announceAhead(table.schema(), encoding.changes(), encoded.inserts(), ranges));
    } catch (RuntimeException e) {
      // The batch meets the same obstacle in its turn, where it can be dealt with.
      return new Event.Needs(Command.ENCODE);
    }
  }

  private void send(Batch batch, Consumer<Event> report) {
    Sending sending =
        batch.state() instanceof Encoded encoded ? encoded.start() : (Sending) batch.state();
    Insert insert = sending.inserts().get(0);
    SchemaCheck.Table table = schema.table();
    InsertState before = sending.first();
    // An unverified insert is only looked for, and not sent.
    if (!(before instanceof InsertState.Unverified)
        && !receipts.announce(
            table.schema(),
            sending.encoding().changes(),
            sending.inserts(),
            sending.stored() == 0)) {
      report.accept(new Event.Needs(Command.ENCODE));
      return;
    }
    long startedAt = services.clock().nanos();
    Outcome outcome = table.inserter().attempt(insert, before, batch.toString());
    report.accept(new Event.Attempted(outcome, startedAt));
    boolean duplicatesMatter = sending.encoding().policy().duplicatesMatter();
    if (before.after(outcome, startedAt, duplicatesMatter) instanceof InsertState.Stored) {
      receipts.stored(insert);
      long since = batch.backoff() == null ? startedAt : batch.backoff().since();
      Duration took = Duration.ofNanos(services.clock().nanos() - since);
      events.inserted(insert.rows().size(), insert.bytes(), took);
    } else {
      receipts.attempted(insert, outcome);
    }
  }

  private void setAside(Batch batch) {
    Encoding encoding = ((SettingAside) batch.state()).encoding();
    if (batch.history().delivery() == null) {
      encoding.remember().run();
      badRows.setAside(
          encoding.changes(),
          () ->
              receipts.badChanges(schema.table().schema(), encoding.changes(), batch.source().run));
      receipts.delivered(encoding.changes());
      events.delivered(encoding.superseded(), encoding.changedValues());
    } else {
      events.warn("{}: {} were written again, because DDL may have damaged them", batch);
    }
  }
}
