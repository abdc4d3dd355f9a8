package io.cdcwriter.testkit.harness;

import io.cdcwriter.testkit.ClickHouseCluster;
import io.cdcwriter.testkit.ClickHouseServer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import net.jqwik.api.sessions.JqwikSession;
import org.jspecify.annotations.Nullable;

/**
 * Tests a pipeline against a real ClickHouse, with a new database for each schedule. Not
 * thread-safe.
 *
 * <pre>{@code
 * Harness.of(MyPipeline::new).run(1, 200);
 * }</pre>
 *
 * <p>When a schedule ends, a versioned table must equal the source under {@code FINAL}. An
 * append-only table and its view must hold each good row once, or more often only if it was
 * replayed and has no version. The dead letters must hold each bad change that no newer one
 * replaces, and no good one. The safe offset must have reached the end.
 *
 * <p>A seed always gives the same {@linkplain Step steps}. The pipeline's threads are not
 * controlled, so a failure that rests on a race may need several runs.
 *
 * <p>The harness uses one table at a time, and passes one request at a time. It does not cover
 * Distributed tables, timeouts, mutations, TTLs, the range of column types, or DDL that has reached
 * only one replica. Turn request compression off if DDL is to fall within an insert, because the
 * server cannot start on a compressed body that is held back.
 */
public final class Harness {
  private static final Duration HANG = Duration.ofMinutes(2);
  private static final int GENERATOR_SIZE = 1000;

  /**
   * What a run did.
   *
   * @param changes changes delivered, with duplicates but without replays
   * @param faults mishaps that met a request, outside DDL, and disruptions of replicas
   * @param restarts starts after a crash or a stop
   */
  public record Summary(int schedules, long changes, long faults, long restarts, long deadLetters) {
    Summary plus(Summary other) {
      return new Summary(
          schedules + other.schedules,
          changes + other.changes,
          faults + other.faults,
          restarts + other.restarts,
          deadLetters + other.deadLetters);
    }
  }

  private static final class Failure extends Exception {
    private static final long serialVersionUID = 1;

    Failure(Schedule schedule, Story story, String problems, @Nullable Throwable cause) {
      super(
          "On a table of shape %s, in batches of %s:\n%sIn the end:\n%s"
              .formatted(
                  schedule.shape(),
                  schedule.batchRows(),
                  story.toString().indent(2),
                  problems.indent(2)),
          cause);
    }
  }

  private final Pipeline.Factory factory;
  private @Nullable ClickHouseServer server;
  private @Nullable ClickHouseCluster cluster;
  private List<Shape> shapes = List.of();
  private Predicate<Step> leftOut = step -> false;
  private boolean mayStopAtAnyFault;
  private Duration shrinkFor = Duration.ofMinutes(1);

  private Harness(Pipeline.Factory factory) {
    this.factory = factory;
  }

  public static Harness of(Pipeline.Factory factory) {
    return new Harness(factory);
  }

  /** The default is {@link ClickHouseServer#shared()}. */
  public Harness server(ClickHouseServer server) {
    this.server = server;
    cluster = null;
    return this;
  }

  /**
   * Plays on Replicated tables behind a load balancer, with {@linkplain Step.Disrupt disruptions},
   * and judges every replica. Nothing else may use the cluster meanwhile.
   */
  public Harness replicas(ClickHouseCluster cluster) {
    if (cluster.replicas().size() < 2) {
      throw new IllegalArgumentException("A failover needs at least two replicas");
    }
    this.cluster = cluster;
    return this;
  }

  /** Generates these shapes. The default is those up to {@link Shape#WITH_VIEW}. */
  public Harness shapes(Shape... shapes) {
    this.shapes = List.of(shapes);
    return this;
  }

  /** Leaves these steps out of generated schedules, such as edits that the source never makes. */
  public Harness without(Predicate<Step> steps) {
    leftOut = leftOut.or(steps);
    return this;
  }

  /** Suits a pipeline that recovers by restarting. By default it must outlast passing faults. */
  public Harness mayStopAtAnyFault() {
    mayStopAtAnyFault = true;
    return this;
  }

  /** Limits the search for a shorter story. The default is one minute. */
  public Harness shrinkFor(Duration limit) {
    shrinkFor = limit;
    return this;
  }

  /**
   * Plays one generated schedule for each seed from {@code firstSeed} on.
   *
   * @throws AssertionError a promise was broken; the message is the seed and the shrunk story
   */
  public Summary run(long firstSeed, int schedules) {
    if (schedules < 1) {
      throw new IllegalArgumentException("A run needs at least one schedule, not " + schedules);
    }
    Summary total = new Summary(0, 0, 0, 0, 0);
    for (int i = 0; i < schedules; i++) {
      long seed = firstSeed + i;
      Schedule schedule = generate(seed);
      try {
        total = total.plus(play(schedule));
      } catch (Failure first) {
        Failure shortest = shrink(schedule, first);
        throw new AssertionError(
            "Seed %s fails; run(%s, 1) plays it again. %s"
                .formatted(seed, seed, shortest.getMessage()),
            shortest.getCause());
      } catch (IllegalStateException e) {
        throw new IllegalStateException("Seed " + seed + ": " + e.getMessage(), e.getCause());
      }
    }
    return total;
  }

  /**
   * Plays one schedule, from a jqwik property or written by hand, and does not shrink it.
   *
   * @throws AssertionError a promise was broken; the message is the story
   */
  public Summary check(Schedule schedule) {
    try {
      return play(schedule);
    } catch (Failure failure) {
      throw new AssertionError(failure.getMessage(), failure.getCause());
    }
  }

  Schedule generate(long seed) {
    // Random's first numbers are alike for neighbouring seeds.
    Random random = new Random(new SplittableRandom(seed).nextLong());
    AtomicReference<@Nullable Schedule> generated = new AtomicReference<>();
    Shape[] chosen = shapes.toArray(Shape[]::new);
    Runnable generate =
        () ->
            generated.set(
                (cluster == null ? Schedules.over(chosen) : Schedules.onReplicas(chosen))
                    .generator(GENERATOR_SIZE)
                    .next(random)
                    .value());
    if (JqwikSession.isActive()) {
      generate.run();
    } else {
      JqwikSession.run(generate::run);
    }
    Schedule schedule = Objects.requireNonNull(generated.get());
    return schedule.withSteps(schedule.steps().stream().filter(leftOut.negate()).toList());
  }

  private Failure shrink(Schedule schedule, Failure first) {
    long deadline = System.nanoTime() + shrinkFor.toNanos();
    AtomicReference<Failure> shortest = new AtomicReference<>(first);
    Shrinker.shrink(
        schedule,
        smaller -> {
          try {
            if (System.nanoTime() - deadline < 0) {
              play(smaller);
            }
            return false;
          } catch (Failure failure) {
            shortest.set(failure);
            return true;
          }
        });
    return Objects.requireNonNull(shortest.get());
  }

  private Servers open(Story story) {
    return cluster != null
        ? new Replicas(cluster, story)
        : new SingleServer((server == null ? ClickHouseServer.shared() : server).createDatabase());
  }

  private Summary play(Schedule schedule) throws Failure {
    Story story = new Story();
    try (Servers servers = open(story)) {
      FutureTask<Summary> trial =
          new FutureTask<>(new Trial(servers, schedule, factory, mayStopAtAnyFault, story)::play);
      Thread thread = new Thread(trial, "harness");
      thread.setDaemon(true);
      thread.start();
      try {
        return trial.get(HANG.toSeconds(), TimeUnit.SECONDS);
      } catch (TimeoutException e) {
        e.setStackTrace(thread.getStackTrace());
        throw new Failure(schedule, story, "the pipeline hung for " + HANG.toSeconds() + " s", e);
      } finally {
        trial.cancel(true);
      }
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Trial.Broken broken) {
        throw new Failure(schedule, story, String.valueOf(broken.getMessage()), broken.getCause());
      }
      throw new IllegalStateException("The harness could not go on after:\n" + story, e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while playing a schedule", e);
    }
  }
}
