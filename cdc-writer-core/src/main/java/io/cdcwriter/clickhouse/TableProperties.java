package io.cdcwriter.clickhouse;

import io.cdcwriter.Finding;
import io.cdcwriter.TableOptions;
import io.cdcwriter.TableOptions.OnMaterialized;
import io.cdcwriter.TableOptions.OnMissing;
import io.cdcwriter.internal.bind.TableConfig;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A table's options as plain properties, whose keys are named after the methods of {@link
 * TableOptions}. Immutable. Add the options that take code or a schema with {@link #andThen}.
 *
 * <pre>{@code
 * cdc.table("pm.metrics", TableProperties.of(Map.of("key", "id", "epochUnit.at", "seconds")))
 * }</pre>
 */
public final class TableProperties implements Consumer<TableOptions>, Serializable {
  private static final long serialVersionUID = 1;

  private final TreeMap<String, String> values;

  private TableProperties(Map<String, String> values) {
    this.values = new TreeMap<>(values);
  }

  /**
   * Copies and checks a map or a {@link java.util.Properties}.
   *
   * @throws IllegalArgumentException a key is unknown or its value is bad; the message names the
   *     key
   */
  public static TableProperties of(Map<?, ?> properties) {
    TableProperties checked = new TableProperties(Property.copy(properties));
    TableConfig.of(checked);
    checked.requireOneFallback();
    return checked;
  }

  /** In code the later call wins, but properties have no order. */
  private void requireOneFallback() {
    if (!Collections.disjoint(list("clamp"), list("nullWhenBad"))) {
      throw new IllegalArgumentException("clamp and nullWhenBad: name a column in only one");
    }
  }

  private List<String> list(String key) {
    return List.of(new Property(values.getOrDefault(key, "")).list());
  }

  @Override
  public void accept(TableOptions options) {
    values.forEach(
        (key, text) -> Property.naming(key, () -> set(options, key, new Property(text))));
  }

  private static void set(TableOptions options, String key, Property value) {
    int dot = key.indexOf('.');
    if (dot > 0 && dot < key.length() - 1) {
      setForColumn(options, key.substring(0, dot), key.substring(dot + 1), value);
      return;
    }
    switch (key) {
      case "key" -> options.key(value.list());
      case "immutable" -> options.immutable(value.list());
      case "json" -> options.json(value.list());
      case "exclude" -> options.exclude(value.list());
      case "nullWhenBad" -> options.nullWhenBad(value.list());
      case "round" -> options.round(value.list());
      case "clamp" -> options.clamp(value.list());
      case "onMaterialized" -> options.onMaterialized(value.oneOf(OnMaterialized.class));
      case "onMissing" -> options.onMissing(value.oneOf(OnMissing.class));
      case "maxColumns" -> options.maxColumns(value.integer());
      case "neverWiden" -> {
        // The method takes no name to mean all columns, which an empty list must not.
        if (value.text().equals("*")) {
          options.neverWiden();
        } else if (!value.text().isEmpty()) {
          options.neverWiden(value.list());
        }
      }
      case "accept" -> {
        for (String code : value.list()) {
          options.accept(new Property(code).oneOf(Finding.Code.class));
        }
      }
      default -> throw Property.unknown();
    }
  }

  private static void setForColumn(
      TableOptions options, String method, String column, Property value) {
    switch (method) {
      case "onMaterialized" -> options.onMaterialized(value.oneOf(OnMaterialized.class), column);
      case "onMissing" -> options.onMissing(value.oneOf(OnMissing.class), column);
      case "epochUnit" -> options.epochUnit(column, value.oneOf(TimeUnit.class));
      case "timePattern" -> options.timePattern(column, value.text());
      default -> throw Property.unknown();
    }
  }

  @Override
  public String toString() {
    return values.toString();
  }
}
