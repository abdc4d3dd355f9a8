package io.cdcwriter.bench;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;

/** Measures the whole JVM, so that work on a contender's own threads, and its garbage, count. */
final class Meter {
  private final Map<Long, Long> allocatedAtStart = allocatedByThread();
  private final long cpuAtStart = cpuNanos();
  private final long startedAt = System.nanoTime();

  void stop(long rows, Result result) {
    double seconds = (System.nanoTime() - startedAt) / 1e9;
    double cpu = (double) (cpuNanos() - cpuAtStart);
    double allocated =
        allocatedByThread().entrySet().stream()
            .mapToDouble(
                now ->
                    Math.max(0, now.getValue() - allocatedAtStart.getOrDefault(now.getKey(), 0L)))
            .sum();
    result.add(Metric.ROWS_PER_SECOND, rows / seconds);
    result.add(Metric.CPU, cpu / rows);
    result.add(Metric.ALLOCATION, allocated / rows);
  }

  static long liveHeapBytes() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static long cpuNanos() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
  }

  /** A thread that ends takes its count with it, so contenders keep theirs between samples. */
  private static Map<Long, Long> allocatedByThread() {
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    Map<Long, Long> allocated = new HashMap<>();
    for (long id : threads.getAllThreadIds()) {
      allocated.put(id, threads.getThreadAllocatedBytes(id));
    }
    return allocated;
  }
}
