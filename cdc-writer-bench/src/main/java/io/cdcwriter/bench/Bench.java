package io.cdcwriter.bench;

import com.clickhouse.client.api.Client;
import io.cdcwriter.cli.Progress;
import io.cdcwriter.cli.Shell;
import io.cdcwriter.testkit.ClickHouseServer;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Measures this library against the other ways to insert from Java. */
@Command(
    name = "bench",
    sortOptions = false,
    description = {
      "Measure this library against other ways to insert.",
      "A name also picks those that continue it after a hyphen: patches picks patches-recent."
    })
public final class Bench implements Callable<Integer> {
  /** The input in all its forms, and room to work. */
  private static final long HEAP_PER_ROW = 5000;

  private final Shell shell;
  private final Supplier<ClickHouseServer> servers;

  @Option(names = "--scenarios", split = ",", paramLabel = "NAME", description = "Default: all.")
  List<String> scenarios = new ArrayList<>();

  @Option(names = "--contenders", split = ",", paramLabel = "NAME", description = "Default: all.")
  List<String> contenders = new ArrayList<>();

  @Option(names = "--list", description = "Name the scenarios and their contenders.")
  boolean list;

  @Option(
      names = "--rows",
      split = ",",
      paramLabel = "N",
      description = "Rows a sample, at each size; a fifth with 100 columns. Default: 400000,40000.")
  List<Integer> sizes = List.of(400_000, 40_000);

  @Option(
      names = "--batch",
      paramLabel = "N",
      description = "Rows in a peer's insert; a fifth likewise. Default: ${DEFAULT-VALUE}.")
  int batch = 100_000;

  @Option(names = "--ascending", description = "Take keys from a sequence, not at random.")
  boolean ascending;

  @Option(names = "--rounds", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
  int rounds = 3;

  @Option(
      names = "--warmups",
      paramLabel = "N",
      description = "Rounds that do not count. Default: ${DEFAULT-VALUE}.")
  int warmups = 1;

  public Bench(Shell shell, Supplier<ClickHouseServer> servers) {
    this.servers = servers;
    this.shell = shell;
  }

  @Override
  public Integer call() throws Exception {
    List<Scenario> chosen = chosen();
    if (list) {
      for (Scenario scenario : chosen) {
        List<String> names = scenario.contenders().stream().map(Contender::name).toList();
        shell.out().println(scenario.name() + ": " + String.join(" ", names));
      }
      return 0;
    }
    checkSizes();
    ClickHouseServer server = servers.get();
    describeRun(server);
    Report report = new Report(shell.out());
    for (Scenario scenario : chosen) {
      for (int rows : scenario.sizes(sizes)) {
        Source source = scenario.source(rows, batch, ascending);
        long start = System.nanoTime();
        List<Result> results = race(scenario, source, server);
        long seconds = (System.nanoTime() - start) / 1_000_000_000;
        report.results(
            "%s, %s rows, %s rounds in %s s"
                .formatted(scenario.name(), source.rows(), scenario.rounds(rounds), seconds),
            results);
      }
    }
    return 0;
  }

  private List<Result> race(Scenario scenario, Source source, ClickHouseServer server)
      throws Exception {
    try (TestDatabase db = server.createDatabase();
        Client client = Logins.client(Logins.of(server)).build();
        Progress progress = new Progress(shell)) {
      return new Race(scenario, new Dataset(source, client), db)
          .run(scenario.warmups(warmups), scenario.rounds(rounds), progress);
    }
  }

  private List<Scenario> chosen() {
    List<Scenario> named = pick(Scenario.all(), Scenario::name, scenarios);
    List<Contender> all = named.stream().flatMap(s -> s.contenders().stream()).toList();
    List<Contender> picked = pick(all, Contender::name, contenders);
    return named.stream()
        .map(s -> s.with(s.contenders().stream().filter(picked::contains).toList()))
        .filter(s -> !s.contenders().isEmpty())
        .toList();
  }

  private static <T> List<T> pick(List<T> all, Function<T, String> name, List<String> wanted) {
    for (String word : wanted) {
      if (all.stream().noneMatch(item -> matches(name.apply(item), word))) {
        throw new IllegalArgumentException("Nothing is named " + word + ". Try: run bench --list");
      }
    }
    return all.stream()
        .filter(t -> wanted.isEmpty() || wanted.stream().anyMatch(w -> matches(name.apply(t), w)))
        .toList();
  }

  private static boolean matches(String name, String word) {
    return (name + "-").startsWith(word + "-");
  }

  private void checkSizes() {
    if (Collections.min(sizes) < 1 || batch < 1 || rounds < 1 || warmups < 0) {
      throw new IllegalArgumentException(
          "--rows, --batch and --rounds must be at least 1, and --warmups at least 0");
    }
    long needed = Collections.max(sizes) * HEAP_PER_ROW;
    if (needed > Runtime.getRuntime().maxMemory()) {
      throw new IllegalArgumentException(
          "So many rows need more heap. Lower --rows, or set JAVA_OPTS=-Xmx%sg"
              .formatted((needed >> 30) + 2));
    }
  }

  private void describeRun(ClickHouseServer server) {
    shell
        .out()
        .printf(
            """
            ClickHouse %s, Java %s, %s cores, %s MiB of heap.
            Medians of shuffled rounds, after %s to warm up; in brackets, the lowest and highest.
            A ratio is the median of each round's ratio to the table's first contender.
            CPU and allocation are this whole JVM's. Each sample's stored rows are compared with
            the source's by checksum.
            """,
            server.version(),
            Runtime.version(),
            Runtime.getRuntime().availableProcessors(),
            Runtime.getRuntime().maxMemory() >> 20,
            warmups);
  }
}
