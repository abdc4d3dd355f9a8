package io.cdcwriter.connect.internal.sink;

import java.util.ArrayList;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigValue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks the sink's settings, and those of Connect that would lose or change data silently. */
public final class SinkValidation {
  private static final Logger LOG = LoggerFactory.getLogger(SinkValidation.class);
  private static final String KEEP_NULLS = "value.converter.ignore.default.for.nullables";
  private static final String OPTIONALS = "value.converter.optional.for.nullables";
  private static final String WRAPPERS = "value.converter.wrapper.for.nullables";
  private static final String OWN_PREFIXES = "(clickhouse|input|table|columns|json|debezium)\\..*";
  private static final String USE_BYTES =
      "For JSON topics, use org.apache.kafka.connect.converters.ByteArrayConverter.";

  private final Map<String, String> settings;
  private final Map<String, ConfigValue> values;

  private SinkValidation(Map<String, String> settings) {
    this.settings = settings;
    values = SinkSettings.definition().validateAll(settings);
  }

  public static Config validate(Map<String, String> settings) {
    SinkValidation validation = new SinkValidation(settings);
    if (validation.values.values().stream().allMatch(value -> value.errorMessages().isEmpty())) {
      SinkSettings parsed = new SinkSettings(settings);
      validation.checkWriter(parsed);
      validation.checkConverter("value.converter", parsed);
      validation.checkConfluentConverter(parsed);
      if (parsed.isDebezium() || parsed.versionsByOffset()) {
        validation.checkConverter("key.converter", parsed);
      }
    }
    validation.checkNames();
    validation.checkTolerance();
    return new Config(new ArrayList<>(validation.values.values()));
  }

  private void checkNames() {
    Set<String> known = SinkSettings.definition().names();
    for (String name : settings.keySet()) {
      if (name.matches(OWN_PREFIXES) && !known.contains(name)) {
        error(SinkSettings.FORMAT, "There is no setting " + name + ".");
      }
    }
  }

  private void checkWriter(SinkSettings parsed) {
    try {
      parsed.clickHouse().build().close();
    } catch (IllegalArgumentException | IllegalStateException e) {
      error(SinkSettings.URL, Objects.toString(e.getMessage()));
    }
    try {
      parsed.versionFunction();
    } catch (KafkaException e) {
      error(SinkSettings.VERSION_CLASS, Objects.toString(e.getMessage()));
    }
  }

  private void checkConverter(String setting, SinkSettings parsed) {
    String converter = settings.get(setting);
    if (converter == null) {
      error(
          SinkSettings.FORMAT,
          "Set %s on this connector, as the worker's own may change values unseen. %s"
              .formatted(setting, USE_BYTES));
    } else if (converter.strip().matches("(org.apache.kafka.connect.json.)?Json(Converter)?")) {
      if (!parsed.acceptsJsonConverter()) {
        error(
            SinkSettings.FORMAT,
            "%s is JsonConverter, which reads NaN as 0 and rounds long numbers. %s Or set %s=true."
                .formatted(setting, USE_BYTES, SinkSettings.ACCEPT_JSON_CONVERTER));
      } else if (!"false".equalsIgnoreCase(settings.get(setting + ".replace.null.with.default"))) {
        error(
            SinkSettings.FORMAT,
            "Set %s.replace.null.with.default=false, or NULL becomes the column's default."
                .formatted(setting));
      }
    }
  }

  /** Confluent's converters replace NULL as they write, so the source's settings decide. */
  private void checkConfluentConverter(SinkSettings parsed) {
    String converter = text("value.converter");
    if (converter.matches("(io.confluent.connect.\\w+.)?(Avro|Protobuf|JsonSchema)(Converter)?")
        && !isTrue(KEEP_NULLS)) {
      LOG.warn(
          "NULL arrives as the column's default unless the source connector has {}=true. Set it"
              + " there, and then here to end this warning.",
          KEEP_NULLS);
    }
    // The reader needs the writer's choice too, to unwrap fields and to tell which take NULL.
    if (converter.matches("(io.confluent.connect.protobuf.)?Protobuf(Converter)?")
        && parsed.isDebezium()
        && !isTrue(OPTIONALS)
        && !isTrue(WRAPPERS)) {
      error(
          SinkSettings.FORMAT,
          ("Set %s=true or %s=true, the same here and on the source connector, or NULL becomes 0 or"
                  + " empty text. The source also needs %s=true.")
              .formatted(OPTIONALS, WRAPPERS, KEEP_NULLS));
    }
  }

  private boolean isTrue(String setting) {
    return "true".equalsIgnoreCase(text(setting));
  }

  private void checkTolerance() {
    if ("all".equalsIgnoreCase(text("errors.tolerance"))
        && text("errors.deadletterqueue.topic.name").isEmpty()) {
      error(
          SinkSettings.FORMAT,
          "errors.tolerance=all would drop bad records. Set errors.deadletterqueue.topic.name too.");
    }
  }

  private String text(String setting) {
    return Objects.toString(settings.get(setting), "").strip();
  }

  /** Connect counts only errors that are attached to one of the connector's own settings. */
  private void error(String ownSetting, String message) {
    Objects.requireNonNull(values.get(ownSetting)).addErrorMessage(message);
  }
}
