package io.cdcwriter.internal;

import io.cdcwriter.CdcException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Starts and ends the writer's threads. They are daemons, so they never keep a JVM alive. */
public final class Threads {
  private static final long STOP_SECONDS = 5;

  private Threads() {}

  public static ScheduledExecutorService timer(String name) {
    ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, named(name));
    timer.setRemoveOnCancelPolicy(true);
    return timer;
  }

  /** Returns a pool of at most so many threads, which end when they are idle. */
  public static ExecutorService pool(String name, int threads) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads, threads, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), named(name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** Interrupts the threads, and gives them a few seconds to end. */
  public static void stop(ExecutorService executor) {
    executor.shutdownNow();
    boolean interrupted = Thread.interrupted();
    try {
      executor.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  public static void sleep(long nanos) {
    try {
      TimeUnit.NANOSECONDS.sleep(nanos);
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  /** Restores the thread's interrupt, and returns the exception that reports it. */
  public static CdcException interrupted() {
    Thread.currentThread().interrupt();
    return new CdcException("The wait was interrupted", new InterruptedException());
  }

  private static ThreadFactory named(String name) {
    return task -> {
      Thread thread = new Thread(task, "cdc-writer-" + name);
      thread.setDaemon(true);
      return thread;
    };
  }
}
