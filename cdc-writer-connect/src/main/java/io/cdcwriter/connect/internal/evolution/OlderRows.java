package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.SourceSchema.Field;
import io.cdcwriter.connect.internal.event.ConnectSchema;
import io.cdcwriter.connect.internal.event.Event;
import io.cdcwriter.connect.internal.event.RowType;
import java.time.Duration;
import java.util.Objects;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** Finds what the source has put into the rows that are older than a column. */
final class OlderRows {
  private OlderRows() {}

  /**
   * Returns a {@linkplain Field#constantDefault() constant default}, or null if it is not known.
   */
  static @Nullable Object value(Field field, Event first, Past past) {
    Step addition = past.addition(field.name()).orElse(null);
    if (addition != null) {
      return value(addition, field, first.type());
    }
    // Debezium declares no default for an array, bytes or a numeric without a scale. A NULL in the
    // first row is then the one sign that there is none.
    ConnectSchema schema = Objects.requireNonNull(first.type().fields().get(field.name()));
    boolean mayHideDefault =
        !schema.children().isEmpty()
            || (schema.type() == Schema.Type.BYTES && schema.name().isEmpty());
    boolean isNull =
        first.after().containsKey(field.name()) && first.after().get(field.name()) == null;
    return mayHideDefault && !isNull && Field.NULL.equals(field.constantDefault())
        ? null
        : field.constantDefault();
  }

  /** Takes the statement that added the field, or one that may have changed its default since. */
  private static @Nullable Object value(Step step, Field field, RowType type) {
    if (step.kind() != Step.Kind.ADD_COLUMN) {
      return null;
    }
    return switch (step.oldRows()) {
      case NULL -> Field.NULL;
      case DEFAULT -> type.declaredDefault(field.name());
      case ZERO -> step.firstLabel() != null ? step.firstLabel() : zero(field, type);
      case UNKNOWN -> null;
    };
  }

  /** A zero date, or the zeros that fill a BINARY, have no certain value in an event. */
  private static @Nullable Object zero(Field field, RowType type) {
    ConnectSchema schema = Objects.requireNonNull(type.fields().get(field.name()));
    return switch (SourceType.of(field.type(), schema).kind()) {
      case "integer", "real", "double", "decimal" -> schema.name().endsWith("Year") ? null : 0;
      case "boolean" -> false;
      case "text" -> schema.name().endsWith("Enum") ? null : "";
      case "time" -> Duration.ZERO;
      default -> null;
    };
  }
}
