package io.cdcwriter.internal.codec;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Map, which is an array of pairs. As such it keeps their order, and may repeat a key. */
final class MapEncoder extends ArrayEncoder {
  MapEncoder(Shape.Mapping shape, EncodeContext context, int expectedRows) {
    super(
        new TupleEncoder(
            new Shape.Tuple(List.of("key", "value"), List.of(shape.key(), shape.value())),
            context,
            expectedRows),
        context,
        expectedRows);
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value instanceof Map<?, ?> map) {
      appendAll(map.entrySet());
    } else if (value instanceof Record record) {
      appendAll(Containers.components(record).entrySet());
    } else {
      appendAll(Containers.elements(value, "a Map, or a list of pairs"));
    }
  }
}
