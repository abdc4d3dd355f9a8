package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.CdcException;
import io.cdcwriter.Change;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.bind.Binding;
import io.cdcwriter.internal.bind.ColumnAction;
import io.cdcwriter.internal.bind.Plan;
import io.cdcwriter.internal.bind.Slot;
import io.cdcwriter.internal.buffer.Cells;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.ColumnEncoder;
import io.cdcwriter.internal.codec.column.NativeBlock;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.jdbc.JdbcRows;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.schema.FieldColumns;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Some of the source's rows, bound to the table's columns by the writer's own rules. */
public final class SourceBatch {
  /** Stands for a value that a row leaves out and the server computes. It is not compared. */
  public record Computed() {}

  /** Stands for a value that its column cannot hold. */
  record Unfit(String reason) {}

  private final AuditedTable audited;
  private final ChangeBuffer buffer;
  private final long rowsBefore;
  private final Map<String, Column> columns;
  private final Function<Column, ValueRules> rules;
  private final Map<Column, Row> literals;
  private final QueryTarget query;
  private final Coercions coercions;
  private final Map<Column, Cells> sent = new LinkedHashMap<>();
  private final List<Column> key;

  private SourceBatch(Reader reader) {
    audited = reader.audited;
    buffer = reader.buffer;
    rowsBefore = reader.rows;
    literals = reader.literals;
    query = reader.query;
    coercions = reader.coercions;
    columns = audited.schema().columns();
    ChangeRange all = new ChangeRange(buffer, 0, buffer.size(), Set.of());
    all.bad()
        .forEach(
            (row, reason) -> {
              throw failure(row, reason);
            });
    Plan plan = Plan.of(audited.schema(), audited.config(), all);
    rules = plan.rules();
    plan.actions().forEach((field, action) -> requirePlace(field.name(), action));
    Binding binding = new Binding(plan, buffer);
    for (Slot slot : binding.slots()) {
      Column column = columns.get(slot.name());
      Cells cells = slot.after();
      if (column != null && cells != null) {
        sent.put(column, cells);
      }
    }
    List<Column> named = binding.keys().key().stream().map(s -> columns.get(s.name())).toList();
    key = named.stream().allMatch(Column::isStored) ? named : List.of();
    if (key.isEmpty() && audited.merges()) {
      throw new CdcException("its sorting key does not tell rows apart. Name the source's key.");
    }
  }

  /** Reads the source from its start. There is always a batch, which may be empty. */
  static void read(AuditedTable audited, SourceRows source, Consumer<SourceBatch> batches) {
    Reader reader = new Reader(audited, source instanceof JdbcRows, batches);
    try {
      if (source instanceof JdbcRows query) {
        query.read(reader.query, reader::add);
      } else {
        source.read(reader::add);
      }
    } catch (RuntimeException e) {
      throw e;
    } catch (InterruptedException e) {
      throw Threads.interrupted();
    } catch (Exception e) {
      throw new CdcException("reading the source failed: " + e.getMessage(), e);
    }
    reader.flush();
  }

  private static final class Reader {
    private final AuditedTable audited;
    private final Consumer<SourceBatch> batches;
    private final Map<Column, Row> literals = new HashMap<>();
    private final QueryTarget query;
    private final Coercions coercions;
    private final long maxRows;
    private ChangeBuffer buffer;
    private long rows;

    Reader(AuditedTable audited, boolean typed, Consumer<SourceBatch> batches) {
      this.audited = audited;
      this.batches = batches;
      query = new QueryTarget(audited.schema().fields(), new HashMap<>(), new ArrayList<>());
      coercions = new Coercions(typed, audited.schema().storage().isCreatedByWriter());
      long width = audited.storedColumns().stream().mapToLong(c -> c.type().minWidth()).sum();
      maxRows =
          Math.min(audited.services().settings().batchRows(), audited.stageBytes() / (width + 1));
      buffer = newBuffer();
    }

    private ChangeBuffer newBuffer() {
      long rowLimit = audited.services().settings().memoryBudget() / 4;
      return new ChangeBuffer(
          audited.services().pool(),
          new ValueCopier(rowLimit, audited.config()::converts),
          audited.stageBytes());
    }

    void add(Map<String, ? extends @Nullable Object> row) {
      if (buffer.size() > 0
          && (buffer.size() >= maxRows || buffer.bytes() >= audited.stageBytes())) {
        flush();
      }
      buffer.add(Change.upsert(row));
    }

    void flush() {
      batches.accept(new SourceBatch(this));
      rows += buffer.size();
      buffer.release();
      buffer = newBuffer();
    }
  }

  /** An audit runs no ALTER, and a field that it passed over would make "equal" untrue. */
  private void requirePlace(String field, ColumnAction action) {
    if (!audited.only().isEmpty()
        && Collections.disjoint(query.fields().match(field), audited.only())) {
      return;
    }
    if (action instanceof ColumnAction.Halt halt) {
      throw new UnmatchedField(halt.reason());
    }
    if (action instanceof ColumnAction.Refuse refusal) {
      throw new UnmatchedField(refusal.reason());
    }
    if (action instanceof ColumnAction.Add) {
      throw new UnmatchedField(
          "the source's field %s has no column. Add it, or exclude the field."
              .formatted(Sql.name(field)));
    }
  }

  QueryTarget query() {
    return query;
  }

  /** Returns nothing for an append-only table without a key. */
  public List<Column> key() {
    return key;
  }

  public Set<Column> sent() {
    return sent.keySet();
  }

  /** Returns a row's place in the source, counted from 1. */
  public long number(int row) {
    return rowsBefore + row + 1;
  }

  long rowsSoFar() {
    return rowsBefore + buffer.size();
  }

  int[] allRows() {
    return IntStream.range(0, buffer.size()).toArray();
  }

  /** Returns the rows that do not say that they are deleted. */
  int[] liveRows() {
    Column flag = audited.schema().deleteColumn().filter(sent::containsKey).orElse(null);
    if (flag == null) {
      return allRows();
    }
    List<List<@Nullable Object>> flags = values(List.of(flag), allRows());
    return IntStream.range(0, buffer.size())
        .filter(row -> !Engine.isDeleted(flags.get(row).get(0)))
        .toArray();
  }

  /** Returns the rows as the table would store them, with stand-ins for what it would not. */
  public List<List<@Nullable Object>> values(List<Column> wanted, int[] rows) {
    List<List<@Nullable Object>> values = new ArrayList<>();
    for (int i = 0; i < rows.length; i++) {
      values.add(new ArrayList<>(wanted.size()));
    }
    for (Column column : rows.length == 0 ? List.<Column>of() : wanted) {
      Map<Integer, Object> standIns = new HashMap<>();
      NativeBlock.Column encoded = encode(column, rows, standIns::put);
      List<@Nullable Object> decoded = audited.decode(encoded, rows.length);
      encoded.data().release();
      standIns.forEach(decoded::set);
      for (int i = 0; i < rows.length; i++) {
        values.get(i).add(decoded.get(i));
      }
    }
    return values;
  }

  /** Encodes a column. Where it has to put a default, it reports the place and a stand-in. */
  public NativeBlock.Column encode(
      Column column, int[] rows, BiConsumer<Integer, Object> standIns) {
    FieldColumns fields = query.fields();
    boolean mayRound = audited.config().rounds(fields.nameOf(column), fields.names());
    ValueRules own = mayRound ? rules.apply(column) : coercions.unrounded(rules.apply(column));
    ColumnEncoder out =
        ColumnEncoder.create(column.type(), own, rows.length, audited.services().pool());
    StorageType leaf = Coercions.leaf(column.type());
    boolean checked = coercions.appliesTo(leaf, own);
    Cells cells = sent.get(column);
    boolean isKey = key.contains(column);
    boolean isLiteral = column.isComputed() && Expressions.isLiteral(column.expression());
    for (int i = 0; i < rows.length; i++) {
      try {
        if (cells != null && cells.has(rows[i])) {
          if (checked) {
            coercions.check(cells.get(rows[i]), leaf, mayRound);
          }
          cells.encode(rows[i], out);
        } else if (isKey) {
          throw failure(rows[i], "it lacks the key column " + Sql.name(column.name()));
        } else if (isLiteral) {
          out.append(literals.computeIfAbsent(column, this::evaluate).values().get(0));
        } else {
          out.appendDefault();
          if (column.isComputed()) {
            standIns.accept(i, new Computed());
          }
        }
      } catch (BadValueException e) {
        if (isKey) {
          throw failure(rows[i], AuditedTable.reason(column, e));
        }
        out.appendDefault();
        standIns.accept(i, new Unfit(AuditedTable.reason(column, e)));
      }
    }
    return new NativeBlock.Column(column.name(), column.type(), out);
  }

  private Row evaluate(Column literal) {
    String type = Sql.text(literal.type().text());
    return audited.select("SELECT CAST(" + literal.expression() + ", " + type + ")").get(0);
  }

  private CdcException failure(int row, String reason) {
    return new CdcException("row " + number(row) + " of the source: " + reason);
  }
}
