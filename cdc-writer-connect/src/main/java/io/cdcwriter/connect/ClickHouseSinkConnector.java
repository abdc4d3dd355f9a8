package io.cdcwriter.connect;

import io.cdcwriter.connect.internal.sink.SinkSettings;
import io.cdcwriter.connect.internal.sink.SinkValidation;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;

/**
 * A Kafka Connect sink for Debezium topics and plain JSON topics. It commits an offset only when
 * every record before it is in ClickHouse or in the dead-letter queue.
 */
public final class ClickHouseSinkConnector extends SinkConnector {
  private Map<String, String> settings = Map.of();

  public ClickHouseSinkConnector() {}

  @Override
  public String version() {
    return Objects.requireNonNullElse(getClass().getPackage().getImplementationVersion(), "0");
  }

  @Override
  public ConfigDef config() {
    return SinkSettings.definition();
  }

  @Override
  public Config validate(Map<String, String> settings) {
    return SinkValidation.validate(settings);
  }

  @Override
  public void start(Map<String, String> settings) {
    this.settings = settings;
  }

  @Override
  public Class<? extends Task> taskClass() {
    return ClickHouseSinkTask.class;
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return Collections.nCopies(maxTasks, settings);
  }

  @Override
  public void stop() {}
}
