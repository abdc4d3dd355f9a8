package io.cdcwriter.internal.edit;

import io.cdcwriter.CdcException;
import io.cdcwriter.SourceSchema;
import io.cdcwriter.TableEditor;
import io.cdcwriter.TableStoppedException;
import io.cdcwriter.Version;
import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.Threads;
import io.cdcwriter.internal.audit.migrate.Copies;
import io.cdcwriter.internal.bind.Ddl;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.context.TableEvents;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Target;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Retry;
import io.cdcwriter.internal.transport.ServerFault;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs each call as attempts that start from the catalogue. So a passing fault, a crash and another
 * process that does the same all come down to looking again.
 */
public final class Editor implements TableEditor {
  /** A table or column has come or gone since the attempt looked. */
  private static final Set<Integer> OVERTAKEN = Set.of(10, 15, 16, 36, 47, 57, 60, 218);

  private static final int MAX_OVERTAKEN = 8;

  private final Services services;
  private final OpenTables writers;
  private final TableName name;
  private final TableConfig config;
  private final TableEvents events;
  private final Ddl ddl;

  public Editor(Services services, OpenTables writers, TableName name, TableConfig config) {
    this.services = services;
    this.writers = writers;
    this.name = name;
    this.config = config;
    events = services.events(name.toString());
    ddl = services.ddl(events::ranDdl);
  }

  @Override
  public Optional<Description> describe() {
    return call(() -> load().map(Editor::describe));
  }

  private static Description describe(EditedTable table) {
    List<SourceSchema.Field> fields = new ArrayList<>();
    table
        .fields()
        .all()
        .forEach(
            (field, column) -> {
              if (column.isWritable()) {
                fields.add(new SourceSchema.Field(field, table.fields().typeOf(column).text()));
              }
            });
    return new Description(
        fields,
        table.definition().isCreatedByWriter(),
        table.versionColumn().isPresent(),
        !table.schema().root().views().isEmpty());
  }

  @Override
  public Optional<Version> highestVersion() {
    return call(() -> load().flatMap(EditedTable::highestVersion));
  }

  @Override
  public boolean isEmpty() {
    return call(() -> load().map(EditedTable::isEmpty).orElse(true));
  }

  @Override
  public void renameTo(String other) {
    edit(
        table -> {
          TableName to = table.sibling(other);
          if (table.find(to).isPresent()) {
            return;
          }
          table.requireEditable("rename it", "RENAME TABLE " + name.sql() + " TO " + to.sql());
          List<Target.View> views = table.schema().root().views();
          if (!views.isEmpty()) {
            throw new Stop(
                "it has to be renamed to %s, after which the view %s would get the wrong rows or none. Drop the view, resume, and create it again."
                    .formatted(to, views.get(0).name()));
          }
          writers.whileClosed(name, () -> table.rename(name, to, "rename it"));
          services.schemas().forget(to);
        });
  }

  @Override
  public void renameColumn(String from, String to) {
    edit(
        table -> {
          change(table, table.fields().rename(from, to), List.of());
          // Until its files are renamed, a new column of the old name could show its values.
          table.awaitMutations();
        });
  }

  @Override
  public void changeTypes(List<SourceSchema.Field> fields) {
    edit(table -> changeTypes(table, fields));
  }

  private void changeTypes(EditedTable table, List<SourceSchema.Field> fields) {
    change(table, table.fields().retype(fields), table.fields().flagsFor(fields));
  }

  private void change(EditedTable table, List<ColumnChange> changes, List<Column> flags) {
    ColumnEditor columns = new ColumnEditor(table);
    flags.forEach(columns::checkFlag);
    if (!changes.isEmpty()) {
      columns.check(changes);
      writers.whileClosed(name, () -> columns.apply(changes));
    }
    flags.forEach(flag -> writers.whileClosed(name, () -> columns.addFlag(flag)));
  }

  @Override
  public void copyTo(String other) {
    edit(
        table -> {
          TableName to = table.sibling(other);
          WorkTables copies = new WorkTables(table, "copy");
          if (table.find(to).isEmpty()) {
            String purpose = "keep its rows in " + to;
            table.requireEditable(
                purpose,
                "CREATE TABLE %1$s AS %2$s; INSERT INTO %1$s SELECT * FROM %2$s"
                    .formatted(to.sql(), name.sql()));
            table.requireCopyable();
            writers.whileClosed(
                name,
                () -> {
                  table.awaitMutations();
                  TableName copy = copies.create(Copies.hash(other), List.of(), purpose).name();
                  copies.fill(copy, () -> WorkTables.linkPartitions("REPLACE", table, copy));
                  table.rename(copy, to, purpose);
                });
          }
          copies.list().stream()
              .filter(copy -> copies.noteOf(copy).equals(Copies.hash(other)))
              .forEach(copies::drop);
        });
  }

  @Override
  public void copyFrom(String other, Version above) {
    TableName source = new TableName(name.database(), other);
    writers.flush(source);
    call(
        () -> {
          load(source).ifPresent(from -> writers.whileClosed(name, () -> copyFrom(from, above)));
          return true;
        });
  }

  private void copyFrom(EditedTable from, Version above) {
    if (config.creation().isPresent()) {
      writers.create(name, config, events);
    }
    load()
        .ifPresent(
            table -> {
              changeTypes(table, new RowCopier(from, table).widerTypes());
              new RowCopier(from, table.load(name)).copy(above);
            });
  }

  private Optional<EditedTable> load() {
    return load(name);
  }

  /** Returns a table with all its rows, so it first ends a rebuild that was broken off. */
  private Optional<EditedTable> load(TableName which) {
    Optional<EditedTable> found = EditedTable.load(services, which, config, ddl);
    if (found.isEmpty() && !services.topology().tablesOnEachServer("1", List.of(which)).isEmpty()) {
      throw services.topology().onlyElsewhere(which);
    }
    found
        .map(Rebuilder::new)
        .ifPresent(rebuilder -> rebuilder.unfinished().forEach(rebuilder::finish));
    return found;
  }

  private void edit(Consumer<EditedTable> attempt) {
    call(
        () -> {
          load().ifPresent(attempt);
          return true;
        });
  }

  private <T> T call(Supplier<T> attempt) {
    writers.flush(name);
    Retry retry = services.settings().retry().observedBy(events::retrying);
    for (int overtaken = 0; ; overtaken++) {
      try {
        return retry.call(attempt);
      } catch (TableStoppedException e) {
        throw e;
      } catch (CdcException e) {
        if (e.isRetriable() || Thread.currentThread().isInterrupted()) {
          throw e;
        }
        Throwable cause = e instanceof ServerFault ? e : e.getCause();
        if (overtaken == MAX_OVERTAKEN
            || !(cause instanceof ServerFault fault && OVERTAKEN.contains(fault.code()))) {
          throw new Stop(reason(e, cause), e).of(name.toString());
        }
        Threads.sleep(retry.delayNanos(overtaken, ThreadLocalRandom.current().nextDouble()));
      }
    }
  }

  /** A grant on a work table would be of no use, since the next attempt makes another. */
  private String reason(CdcException failure, @Nullable Throwable cause) {
    String message = String.valueOf(failure.getMessage());
    return cause instanceof ServerFault fault && fault.isDenied() && WorkTables.areNamedIn(message)
        ? "it has to be copied, which the user may not do. Allow that: GRANT SELECT, INSERT, ALTER, CREATE TABLE, DROP TABLE ON %s.* TO <user>"
            .formatted(Sql.name(name.database()))
        : message;
  }
}
