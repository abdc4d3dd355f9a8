package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.type.TypeText;
import io.cdcwriter.internal.codec.value.Containers;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Map, which is an array of pairs. As such it keeps their order, and may repeat a key. */
final class MapEncoder extends ArrayEncoder {
  MapEncoder(ColumnType type, StorageType.Mapping shape, EncodeContext context, int expectedRows) {
    super(type, Encoders.create(pair(shape), context, expectedRows), context, expectedRows);
  }

  private static ColumnType pair(StorageType.Mapping map) {
    StorageType.Tuple pair =
        new StorageType.Tuple(List.of("key", "value"), List.of(map.key(), map.value()));
    return new ColumnType(TypeText.tuple(pair.names(), pair.elements()), pair);
  }

  @Override
  void append(@Nullable Object given) throws BadValueException {
    Object value = Containers.spelled(given, type);
    Map<?, ?> map = Containers.fields(value);
    appendAll(
        map != null ? map.entrySet() : Containers.elements(value, "a Map, or a list of pairs"));
  }
}
