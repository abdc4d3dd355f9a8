package io.cdcwriter.cli;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.TableOptions;
import io.cdcwriter.audit.Repair;
import io.cdcwriter.audit.SourceRows;
import io.cdcwriter.audit.TableAudit;
import io.cdcwriter.cli.Pairing.Pair;
import io.cdcwriter.cli.SourceCatalog.Table;
import io.cdcwriter.cli.TableReport.Status;
import io.cdcwriter.internal.sql.TableName;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One run of {@code verify} or {@code repair}, over one table or a whole database. */
final class AuditRun {
  record Result(Map<Status, Integer> totals, List<TableReport> tables) {}

  private final Shell shell;
  private final AuditFlags flags;
  private final @Nullable Repair repair;
  private final ClickHouse server;
  private final CdcWriter cdc;
  private final Progress progress;
  private final Result result = new Result(new EnumMap<>(Status.class), new ArrayList<>());
  private String place = "";

  private AuditRun(
      Shell shell, AuditFlags flags, @Nullable Repair repair, ClickHouse server, CdcWriter cdc) {
    this.shell = shell;
    this.flags = flags;
    this.repair = repair;
    this.server = server;
    this.cdc = cdc;
    progress = new Progress(shell);
  }

  /** Returns the exit code. Without a repair, it only verifies. */
  static int run(Shell shell, AuditFlags flags, @Nullable Repair repair)
      throws IOException, SQLException {
    flags.check();
    ClickHouse server = ClickHouse.existing(shell);
    try (CdcWriter cdc = server.writer().build()) {
      return new AuditRun(shell, flags, repair, server, cdc).run();
    }
  }

  private int run() throws IOException, SQLException {
    if (flags.database != null) {
      auditDatabase(flags.database);
    } else {
      print(auditTable(Objects.requireNonNull(flags.table)));
    }
    if (flags.output.isJson()) {
      Json.print(shell, result);
    } else if (flags.database != null) {
      String totals =
          result.totals.entrySet().stream()
              .map(total -> total.getKey() + " " + total.getValue())
              .collect(Collectors.joining(", "));
      shell.out().println("Tables: " + totals);
    }
    return result.totals.keySet().stream().mapToInt(status -> status.exitCode).max().orElse(0);
  }

  private TableReport auditTable(String table) throws IOException, SQLException {
    TableName name = TableName.parse(table);
    OptionNames names = new OptionNames(server, flags);
    if (flags.file != null) {
      FileRows rows = FileRows.of(flags.file, shell);
      names.requireIn(name, rows::fields);
      return audit(table, null, flags.options, rows);
    }
    SourceDatabase source = source();
    MirrorTable mirror = MirrorTable.read(cdc, name);
    String query = flags.query;
    if (query != null) {
      names.requireIn(name, () -> source.labels(query));
      return audit(
          table, null, TableFlags.withKey(mirror.key(), flags.options), source.rows(query));
    }
    // Only a table that no Debezium writer has noted needs the others, to tell which is whose.
    List<MirrorTable> mirrors =
        mirror.source() != null
            ? List.of(mirror)
            : MirrorTable.readAll(server, cdc, mirror.name().database());
    if (!mirrors.contains(mirror)) {
      throw new IllegalArgumentException("The table " + mirror.name() + " does not exist");
    }
    SourceCatalog catalog = new SourceCatalog(source);
    Pair pair = new Pairing(source.name(), catalog.tables(), mirrors).of(mirror);
    if (pair.problem() != null) {
      throw new IllegalArgumentException(
          "%s has no source table: %s. Give its rows with --query."
              .formatted(mirror.name(), pair.message()));
    }
    names.requireIn(name, pair::sourceFields);
    return audit(source, catalog, pair, flags.options);
  }

  private void auditDatabase(String database) throws IOException, SQLException {
    SourceDatabase source = source();
    SourceCatalog catalog = new SourceCatalog(source);
    List<MirrorTable> mirrors = MirrorTable.readAll(server, cdc, database);
    List<Pair> all = new Pairing(source.name(), catalog.tables(), mirrors).all();
    List<Pair> pairs = Pairing.withoutRivals(flags.pick(all));
    new OptionNames(server, flags).requireIn(all);
    for (int i = 0; i < pairs.size(); i++) {
      place = "[%s/%s] ".formatted(i + 1, pairs.size());
      Pair pair = pairs.get(i);
      MirrorTable mirror = pair.mirror();
      print(
          mirror != null && pair.problem() == null
              ? audit(source, catalog, pair, flags.options.of(mirror.name().table()))
              : notCompared(catalog, pair));
    }
    if (result.totals.keySet().stream().allMatch(Status.SKIPPED::equals)) {
      throw new IllegalArgumentException(
          "No table of %s has a source table in %s to be compared with"
              .formatted(database, source.name()));
    }
  }

  private SourceDatabase source() throws SQLException {
    SourceDatabase source = new SourceDatabase(shell, flags.source);
    if (repair != null && repair.applies() && repair.asOf() == null && source.isReplica()) {
      throw new IllegalStateException(
          "The source is a read-only replica. If it is behind, a repair would overwrite newer"
              + " rows. Repair from the primary, or protect those rows with --as-of.");
    }
    return source;
  }

  private TableReport audit(
      SourceDatabase source, SourceCatalog catalog, Pair pair, Consumer<TableOptions> options) {
    MirrorTable mirror = Objects.requireNonNull(pair.mirror());
    Table table = Objects.requireNonNull(pair.source());
    return audit(
        mirror.name().toString(),
        table.name().toString(),
        TableFlags.withKey(mirror.source() != null ? mirror.key() : table.key(), options),
        source.rows(catalog.query(table)));
  }

  private TableReport audit(
      String table, @Nullable String source, Consumer<TableOptions> options, SourceRows rows) {
    try (progress) {
      Consumer<String> tell = line -> progress.show(place + table + ": " + line);
      tell.accept("reading the source");
      TableAudit audit = flags.limit(cdc.audit(table, options)).onProgress(tell);
      return new TableJob(table, source, audit, rows).run(repair);
    }
  }

  private static TableReport notCompared(SourceCatalog catalog, Pair pair) {
    MirrorTable mirror = pair.mirror();
    Table source = pair.source();
    Status status = Objects.requireNonNull(pair.problem());
    String message = pair.message();
    try {
      if (mirror == null && source != null && catalog.isEmpty(source)) {
        status = Status.SKIPPED;
        message = "it is empty, and gets a mirror with its first row";
      }
    } catch (SQLException e) {
      message += ", and it cannot be read: " + e.getMessage();
    }
    return new TableReport(
        mirror == null ? null : mirror.name().toString(),
        source == null ? null : source.name().toString(),
        status,
        message,
        null,
        null,
        null);
  }

  private void print(TableReport report) {
    result.totals.merge(report.status(), 1, Integer::sum);
    String prefix = flags.database == null ? "" : report.table() + ": ";
    if (flags.output.isJson()) {
      result.tables.add(report);
    } else if (flags.database != null || report.found() != null) {
      report.lines(prefix).forEach(shell.out()::println);
    }
    if (report.status() == Status.FAILED) {
      String message = String.valueOf(report.message());
      shell.tell(message.contains(String.valueOf(report.table())) ? message : prefix + message);
    }
  }
}
