package io.cdcwriter.internal.objects;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BinaryNode;
import tools.jackson.databind.node.POJONode;

/** Reads a node of Jackson 3's trees. A number keeps the Java type that it has in the tree. */
final class Jackson3Adapter implements Adapter {
  @Override
  public @Nullable Object read(Object value) {
    JsonNode node = (JsonNode) value;
    return switch (node.getNodeType()) {
      case OBJECT -> {
        Map<String, JsonNode> members = new LinkedHashMap<>();
        node.properties().forEach(member -> members.put(member.getKey(), member.getValue()));
        yield members;
      }
      case ARRAY -> {
        List<JsonNode> elements = new ArrayList<>(node.size());
        node.forEach(elements::add);
        yield elements;
      }
      case STRING -> node.stringValue();
      case NUMBER -> node.numberValue();
      case BOOLEAN -> node.booleanValue();
      case BINARY -> ((BinaryNode) node).binaryValue();
      case POJO -> ((POJONode) node).getPojo();
      case NULL -> null;
      case MISSING -> new Unreadable(node, "a MissingNode has no value; send null if it is NULL");
    };
  }
}
