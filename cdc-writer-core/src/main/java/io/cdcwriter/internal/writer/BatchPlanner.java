package io.cdcwriter.internal.writer;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.bind.Alterer;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.bind.Plan;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.encode.ChangeValidator;
import io.cdcwriter.internal.encode.RowEncoder;
import io.cdcwriter.internal.encode.Rows;
import io.cdcwriter.internal.losing.LosingVersions;
import io.cdcwriter.internal.receipt.LetterRuns;
import io.cdcwriter.internal.receipt.Receipts;
import io.cdcwriter.internal.resolve.ReadBack;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.state.Truncation;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;

/** Finds out what a batch needs next: a check, DDL, a stop, or just to be encoded. */
record BatchPlanner(
    Services services,
    DeclaredKey key,
    Ddl ddl,
    Truncation truncation,
    BadRows badRows,
    Receipts receipts,
    LosingVersions losing) {

  /** Stores nothing. A search for bad rows that is cut short reports how far it has come. */
  Event plan(Batch batch, SchemaCheck.Table table, boolean ahead, Consumer<Event> report) {
    Set<Command> checked = ((BatchState.Ready) batch.state()).checked();
    Batch.Delivery earlier = batch.history().delivery();
    ChangeRange range =
        new ChangeRange(
            batch.changes(),
            batch.from(),
            batch.to(),
            earlier == null ? Set.of() : earlier.setAside());
    batch.history().rejected().forEach(range::refuse);
    Schema schema = table.schema();
    int otherKey = schema.isKeyed() ? DeclaredKey.firstOther(range) : -1;
    if (otherKey >= 0) {
      return ahead ? new Event.Needs(Command.ENCODE) : new Event.SplitAt(otherKey);
    }
    OptionalInt letters = schema.duplicatesMatter() ? LetterRuns.cut(range) : OptionalInt.empty();
    if (letters.isPresent()) {
      return ahead ? new Event.Needs(Command.ENCODE) : new Event.SplitAt(letters.getAsInt());
    }
    TableConfig config = key.configFor(schema, range);
    Plan plan = Plan.of(schema, config, range);
    if (!services.schemas().isProven(schema, plan.unplaced())) {
      if (!checked.contains(Command.CHECK_COLUMNS)) {
        return new Event.Needs(Command.CHECK_COLUMNS);
      }
      services.schemas().prove(schema, plan.unplaced());
    }
    if (!plan.isReady()) {
      if (ahead) {
        return new Event.Needs(Command.ENCODE);
      }
      // A bad row must cause no DDL and no stop, so the rows are checked against the table to be.
      validate(plan, range).check(Rows.of(range));
      plan = table.dryRun().widenings().harmless(Plan.of(schema, config, range), range);
    }
    if (!plan.isReady()) {
      return new Event.Blamed(badRows.tolerates(range) ? alter(plan) : stopAtBadRow(batch, range));
    }
    RowEncoder encoder = validate(plan, range);
    List<Integer> truncated = truncation.older(encoder);
    if (!truncated.isEmpty() && !checked.contains(Command.CHECK_SKIPPED)) {
      return new Event.Needs(Command.CHECK_SKIPPED);
    }
    if (ahead && ReadBack.mayApply(encoder.binding(), range)) {
      return new Event.Needs(Command.ENCODE);
    }
    losing.sending(encoder, truncation.truncateVersion());
    truncated.forEach(range::skip);
    UUID run = LetterRuns.runOf(range, batch.source().run, batch.source().number);
    if (!ahead) {
      receipts.identify(encoder, run);
      OptionalInt cut = receipts.cut(range);
      if (cut.isPresent()) {
        return new Event.SplitAt(cut.getAsInt());
      }
    } else if (!receipts.identifyAhead(encoder, run)) {
      return new Event.Needs(Command.ENCODE);
    }
    BatchEncoder passes = new BatchEncoder(services, table, batch, encoder, badRows, ahead, report);
    Optional<Event.Encoded> encoded =
        passes
            .run(
                plan.fields(),
                truncated.size() + range.replayed().length,
                earlier == null && !receipts.hasUnproven())
            .map(
                all ->
                    ahead
                        ? all
                        : new Event.Encoded(
                            all.encoding(), receipts.withEarlierToken(all.inserts())));
    if (encoded.isPresent() && range.bad().isEmpty()) {
      return encoded.get();
    }
    if (ahead) {
      return new Event.Needs(Command.ENCODE);
    }
    if (passes.cut().isPresent()) {
      return new Event.SplitAt(passes.cut().getAsInt());
    }
    return new Event.Blamed(
        encoded.isEmpty() || earlier != null ? stopAtBadRow(batch, range) : encoded.get());
  }

  /** Binds a range to its table, and marks the changes that have the wrong shape. */
  private RowEncoder validate(Plan plan, ChangeRange range) {
    long maxBytes = 2 * services.settings().batchBytes();
    RowEncoder encoder =
        new RowEncoder(new Binding(plan, range.buffer()), range, services.pool(), maxBytes);
    new ChangeValidator(encoder).run();
    return encoder;
  }

  private Event alter(Plan plan) {
    return plan.halt()
        .<Event>map(halt -> new Event.Failed(new Stop(halt.reason())))
        .orElseGet(() -> new Event.NeedsDdl(new Alterer(plan, ddl)));
  }

  private Event stopAtBadRow(Batch batch, ChangeRange range) {
    int first = range.bad().firstKey();
    if (batch.history().delivery() != null) {
      String reason =
          "DDL ran while they were written, and the table now refuses %s: %s"
              .formatted(batch.changes().change(first), range.bad().get(first));
      return new Event.Failed(Stop.inDoubt(batch.toString(), reason, null));
    }
    return badRows.hasSink() || first == batch.from()
        ? new Event.Failed(badRows.refusal(range))
        : new Event.SplitAt(first);
  }
}
