package io.cdcwriter.connect.internal.event;

import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;

/** What the schema of a key or a value says: its form, and the type of the row in it. */
record PartSchema(ConnectSchema whole, Form form, RowType type) {
  /** The schema names of what Debezium sends beside changes of rows. */
  private static final String NOT_DATA =
      "io\\.debezium\\..*\\.(Heartbeat|Notification|SchemaChangeValue|TransactionMetadataValue|MessageValue)";

  enum Form {
    ENVELOPE,
    ROW,
    NOT_DATA
  }

  static PartSchema of(ConnectSchema schema) {
    if (schema.name().matches(NOT_DATA)) {
      return new PartSchema(schema, Form.NOT_DATA, RowType.EMPTY);
    }
    Map<String, ConnectSchema> fields = new LinkedHashMap<>(schema.children());
    ConnectSchema after = fields.get("after");
    if (after != null && after.type() == Schema.Type.STRUCT && !fields.containsKey(Flattened.OP)) {
      return new PartSchema(schema, Form.ENVELOPE, new RowType(after, schema.name()));
    }
    Flattened.added(fields.keySet()).forEach(fields::remove);
    String name = schema.name().replaceFirst("\\.(Value|Key)$", ".Envelope");
    return new PartSchema(schema, Form.ROW, new RowType(ConnectSchema.struct(fields), name));
  }
}
