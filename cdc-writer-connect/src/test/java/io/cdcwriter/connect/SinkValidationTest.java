package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.connect.internal.sink.SinkSettings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SinkValidationTest {
  private static final String BYTES = "org.apache.kafka.connect.converters.ByteArrayConverter";

  private final Map<String, String> settings =
      new HashMap<>(
          Map.of(
              "clickhouse.url", "http://127.0.0.1:8123",
              "clickhouse.database", "mirror",
              "clickhouse.password", "hunter2",
              "key.converter", BYTES,
              "value.converter", BYTES));

  private List<String> errors() {
    Config config = new ClickHouseSinkConnector().validate(settings);
    assertThat(config.configValues().stream().flatMap(value -> value.errorMessages().stream()))
        .noneMatch(message -> message.contains("hunter2"));
    return config.configValues().stream().flatMap(value -> value.errorMessages().stream()).toList();
  }

  @Test
  void goodSettingsPassAndHideThePassword() {
    assertThat(errors()).isEmpty();
    assertThat(new ClickHouseSinkConnector().validate(settings).configValues().toString())
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "clickhouse.database, , clickhouse.database",
    "clickhouse.url, localhost, must look like",
    "clickhouse.url, http://me:hunter2@127.0.0.1:8123, http",
    "clickhouse.pasword, hunter2, no setting clickhouse.pasword",
    "clickhouse.batch.rows, 0, batchRows",
    "input.format, avro, debezium",
    "table.name, ${table}, without a $",
    "table.name, {topic}, {table}",
    "table.accept.findings, ALL, NO_VERSION_COLUMN",
    "columns.exclude, secret, table.column",
    "debezium.epochs, 1, a time such as",
    "debezium.version.class, java.lang.String, VersionFunction",
    "errors.tolerance, all, would drop bad records",
    "value.converter, , Set value.converter",
    "key.converter, org.apache.kafka.connect.json.JsonConverter, reads NaN as 0"
  })
  void badSettingIsNamed(String name, String value, String message) {
    settings.compute(name, (unused, old) -> value);
    assertThat(errors()).anyMatch(error -> error.contains(message));
  }

  @Test
  void acceptedJsonConverterMustStillKeepNulls() {
    settings.put("value.converter", "JsonConverter");
    settings.put("input.accept.json.converter", "true");
    assertThat(errors()).singleElement().asString().contains("replace.null.with.default");
    settings.put("value.converter.replace.null.with.default", "false");
    assertThat(errors()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "io.confluent.connect.protobuf.ProtobufConverter, optional.for.nullables",
    "Protobuf, wrapper.for.nullables"
  })
  void protobufMustHaveAWayToSendNull(String converter, String setting) {
    settings.put("key.converter", converter);
    settings.put("value.converter", converter);
    assertThat(errors())
        .singleElement()
        .asString()
        .contains(setting, "ignore.default.for.nullables", "source");
    settings.put("value.converter." + setting, "true");
    assertThat(errors()).isEmpty();
  }

  @Test
  void avroNeedsNoSettingOnTheSink() {
    settings.put("value.converter", "io.confluent.connect.avro.AvroConverter");
    assertThat(errors()).isEmpty();
  }

  @Test
  void everySettingIsDocumented() throws Exception {
    assertThat(Files.readString(Path.of("../docs/kafka-connect.md")))
        .contains(
            SinkSettings.definition().names().stream().map(name -> "`" + name + "`").toList());
  }
}
