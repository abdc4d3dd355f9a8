package io.cdcwriter.internal.audit;

import io.cdcwriter.CdcException;
import io.cdcwriter.audit.Comparison;
import io.cdcwriter.audit.Explanation;
import io.cdcwriter.audit.MergeTest;
import io.cdcwriter.audit.Migration;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.internal.audit.migrate.Migrator;
import io.cdcwriter.internal.audit.repair.Repairer;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.audit.table.Scope;
import io.cdcwriter.internal.audit.verify.DifferingRows;
import io.cdcwriter.internal.audit.verify.KeyRows;
import io.cdcwriter.internal.audit.verify.ScratchMerge;
import io.cdcwriter.internal.audit.verify.Tally;
import io.cdcwriter.internal.audit.verify.Verdicts;
import io.cdcwriter.internal.bind.TableConfig;
import io.cdcwriter.internal.context.Services;
import io.cdcwriter.internal.sql.TableName;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Holds an audit's choices, and starts each piece of work on a fresh reading of the table. */
public final class Auditor implements TableAudit {
  private final Services services;
  private final TableName table;
  private final TableConfig config;
  private final Scope scope;

  public Auditor(Services services, TableName table, TableConfig config) {
    this(services, table, config, Scope.WHOLE);
  }

  private Auditor(Services services, TableName table, TableConfig config, Scope scope) {
    this.services = services;
    this.table = table;
    this.config = config;
    this.scope = scope;
  }

  @Override
  public Auditor columns(String... names) {
    return with(scope.withColumns(List.of(names)));
  }

  @Override
  public TableAudit keyRange(@Nullable Object first, @Nullable Object last) {
    return with(scope.withRange(first, last));
  }

  @Override
  public TableAudit listAtMost(int differences) {
    if (differences < 0) {
      throw new IllegalArgumentException("The number of differences to list cannot be negative");
    }
    return with(scope.withListed(differences));
  }

  @Override
  public TableAudit recheckAfter(Duration wait) {
    if (wait.isNegative()) {
      throw new IllegalArgumentException("The time to wait cannot be negative");
    }
    return with(scope.withRecheckAfter(wait));
  }

  @Override
  public TableAudit onProgress(Consumer<String> listener) {
    return with(scope.withProgress(listener));
  }

  private Auditor with(Scope changed) {
    return new Auditor(services, table, config, changed);
  }

  @Override
  public Comparison verify(SourceRows source) {
    return run(
        "verify",
        audited -> {
          try (DifferingRows differingRows = DifferingRows.find(audited, source, false)) {
            return Tally.of(audited, differingRows);
          }
        });
  }

  @Override
  public Repair.Result repair(SourceRows source, Repair repair) {
    return run("repair", audited -> new Repairer(audited, repair).run(source));
  }

  @Override
  public List<Explanation> explain(List<? extends Map<String, ? extends @Nullable Object>> rows) {
    return run(
        "explain",
        audited -> rows.stream().map(row -> Verdicts.on(KeyRows.read(audited, row))).toList());
  }

  @Override
  public List<MergeTest> mergeTest(List<? extends Map<String, ? extends @Nullable Object>> keys) {
    // A limit on the columns would hide the version that a key gives for its sentinel.
    return columns()
        .run(
            "test merges of",
            audited ->
                keys.stream()
                    .map(key -> new ScratchMerge(audited).run(KeyRows.read(audited, key)))
                    .toList());
  }

  @Override
  public Migration.Result migrate(Migration migration) {
    return run("migrate", audited -> new Migrator(audited, migration).run());
  }

  private <T> T run(String verb, Function<AuditedTable, T> work) {
    try {
      return work.apply(AuditedTable.load(services, table, config, scope));
    } catch (CdcException e) {
      throw new CdcException("Cannot " + verb + " " + table + ": " + e.getMessage(), e);
    } catch (UncheckedIOException e) {
      throw new CdcException(
          "Cannot %s %s: the temporary file failed (%s). Check java.io.tmpdir."
              .formatted(verb, table, e.getCause()),
          e);
    }
  }
}
