package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.cdcwriter.testkit.TestDatabase;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The rows of a source table, which need have no key, as the source dumped them. */
record Dump(List<JsonNode> rows) {

  static Dump of(String name) {
    return new Dump(Capture.lines(name + ".expected").stream().map(Capture::parse).toList());
  }

  /** Takes cells as "id.column". */
  Dump withNull(Set<String> cells) {
    for (JsonNode row : rows) {
      for (String cell : cells) {
        if (cell.startsWith(row.get("id") + ".")) {
          ((ObjectNode) row).putNull(cell.substring(cell.indexOf('.') + 1));
        }
      }
    }
    return this;
  }

  /** Compares the source's columns, since the mirror may keep others. */
  void assertStored(TestDatabase db, String mirror) {
    List<String> stored =
        db
            .rows(
                "SELECT * FROM `%s` SETTINGS final = 1, output_format_json_quote_64bit_integers = 0 FORMAT JSONEachRow"
                    .formatted(mirror))
            .stream()
            .map(row -> spell(Capture.parse(row)))
            .toList();
    assertThat(stored)
        .as(mirror)
        .containsExactlyInAnyOrderElementsOf(rows.stream().map(this::spell).toList());
  }

  private String spell(JsonNode row) {
    List<String> cells = new ArrayList<>();
    for (Map.Entry<String, JsonNode> column : rows.get(0).properties()) {
      String name = column.getKey();
      JsonNode value = row.has("source_" + name) ? row.get("source_" + name) : row.path(name);
      boolean numeric = rows.stream().anyMatch(each -> each.get(name).isNumber());
      String text;
      if (value.isNull() || !row.path(name + "_is_not_null").asBoolean(true)) {
        text = "NULL";
      } else if (numeric) {
        text = new BigDecimal(value.asText()).stripTrailingZeros().toPlainString();
      } else {
        // The far ends of the ranges of old and new servers.
        text =
            Capture.plain(value)
                .replaceAll("^(2299|9999)-12-31.*", "infinity")
                .replaceAll("^(1900|000[01])-01-01.*", "-infinity");
      }
      cells.add(name + "=" + text);
    }
    return String.join(", ", cells);
  }
}
