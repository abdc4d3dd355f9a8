package io.cdcwriter.connect.internal.sink;

import java.util.LinkedHashMap;
import org.apache.kafka.common.metrics.Gauge;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.sink.SinkTaskContext;

/** Shows a task's stopped tables among Connect's metrics. Loading it needs Kafka 4.1. */
final class StopMetrics {
  private StopMetrics() {}

  static void register(SinkTaskContext context, Recovery recovery) {
    PluginMetrics metrics = context.pluginMetrics();
    Gauge<Integer> count = (config, now) -> recovery.stoppedTables().size();
    Gauge<String> reasons = (config, now) -> recovery.reasons();
    metrics.addMetric(
        metrics.metricName(
            "stopped-tables", "How many tables have stopped.", new LinkedHashMap<>()),
        count);
    metrics.addMetric(
        metrics.metricName("stop-reasons", "Each one's cause and remedy.", new LinkedHashMap<>()),
        reasons);
  }
}
