package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Wire;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.DateRange;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.type.TypedValue;
import io.cdcwriter.internal.memory.ArrayPool;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decodes columns of any type. Building a column's decoder reads its prefix. */
final class Decoders {
  private final NativeInput in;
  private final ZoneId serverZone;

  Decoders(NativeInput in, ZoneId serverZone) {
    this.in = in;
    this.serverZone = serverZone;
  }

  List<@Nullable Object> readColumn(ColumnType type, int rows) throws IOException {
    return rows == 0 ? new ArrayList<>() : open(type).read(rows);
  }

  private Decoder open(ColumnType type) throws IOException {
    StorageType shape = type.shape();
    if (shape instanceof StorageType.OrNull nullable) {
      return nullable(open(nullable.inner()), nullable.asTuple());
    }
    if (shape instanceof StorageType.LowCardinality) {
      in.expectLayout(Wire.DICTIONARY_VERSION, "LowCardinality");
      return dictionary(open(type.bare()), type.acceptsNull());
    }
    if (shape instanceof StorageType.Array array) {
      return array(open(array.element()));
    }
    if (shape instanceof StorageType.Mapping map) {
      return map(array(tuple(openAll(List.of(map.key(), map.value())))));
    }
    if (shape instanceof StorageType.Tuple tuple) {
      return tuple.elements().isEmpty()
          ? ScalarDecoders.create(new StorageType.Nothing(1), in)
          : tuple(openAll(tuple.elements()));
    }
    if (shape instanceof StorageType.Variant variant) {
      in.expectLayout(Wire.VARIANT_BASIC, "Variant");
      return union(variant.members(), 1, Wire.VARIANT_NULL);
    }
    if (shape instanceof StorageType.Dynamic) {
      in.expectLayout(Wire.DYNAMIC_FLATTENED, "Dynamic");
      List<ColumnType> members = new ArrayList<>();
      for (int count = in.readVarInt(); count > 0; count--) {
        members.add(in.readType());
      }
      return union(members, Wire.indexWidth(members.size() + 1), members.size());
    }
    if (shape instanceof StorageType.Json json) {
      long layout = in.readUnsigned(8);
      if (layout != Wire.JSON_AS_TEXT && layout != StoredJson.FLATTENED) {
        throw NativeInput.malformed(
            "JSON has a layout that the query's settings should have ruled out");
      }
      return layout == Wire.JSON_AS_TEXT ? json(json) : StoredJson.decoder(json, in, this::open);
    }
    return ScalarDecoders.create(shape, in);
  }

  private List<Decoder> openAll(List<ColumnType> types) throws IOException {
    List<Decoder> decoders = new ArrayList<>();
    for (ColumnType type : types) {
      decoders.add(open(type));
    }
    return decoders;
  }

  private Decoder json(StorageType.Json shape) {
    Decoder texts = ScalarDecoders.create(new StorageType.Text(), in);
    EncodeContext context =
        new EncodeContext(
            ValueRules.strict(serverZone, DateRange.WIDEST_VERSION), new ArrayPool(0));
    return rows -> {
      List<@Nullable Object> values = texts.read(rows);
      values.replaceAll(text -> document(text, shape, context));
      return values;
    };
  }

  private static @Nullable Object document(
      @Nullable Object text, StorageType.Json shape, EncodeContext context) {
    try {
      return JsonDocuments.canonical(text, shape, context);
    } catch (BadValueException e) {
      // Another writer stored what we would refuse. Its text can still be shown and compared.
      return text;
    }
  }

  private Decoder nullable(Decoder inner, boolean flagsValues) {
    return rows -> {
      byte[] flags = in.readBytes(rows);
      List<@Nullable Object> values = inner.read(rows);
      for (int row = 0; row < rows; row++) {
        if ((flags[row] != 0) != flagsValues) {
          values.set(row, null);
        }
      }
      return values;
    };
  }

  private Decoder dictionary(Decoder keyDecoder, boolean nullable) {
    return rows -> {
      List<@Nullable Object> values = new ArrayList<>();
      while (values.size() < rows) {
        long flags = in.readUnsigned(8);
        if ((flags & ~3L) != Wire.DICTIONARY_FLAGS) {
          throw NativeInput.malformed("a dictionary is not part of its block");
        }
        List<@Nullable Object> keys = keyDecoder.read(in.readCount());
        for (int count = in.readCount(); count > 0; count--) {
          long index = in.readUnsigned(1 << (flags & 3));
          if (index < 0 || index >= keys.size() || values.size() == rows) {
            throw NativeInput.malformed("an index is outside its dictionary");
          }
          values.add(nullable && index == 0 ? null : keys.get((int) index));
        }
      }
      return values;
    };
  }

  private Decoder array(Decoder elementDecoder) {
    return rows -> {
      List<Integer> bounds = new ArrayList<>(List.of(0));
      for (int row = 0; row < rows; row++) {
        bounds.add(in.readCount());
        if (bounds.get(row + 1) < bounds.get(row)) {
          throw NativeInput.malformed("an array ends before it starts");
        }
      }
      List<@Nullable Object> elements = elementDecoder.read(bounds.get(rows));
      List<@Nullable Object> values = new ArrayList<>(rows);
      for (int row = 0; row < rows; row++) {
        // A copy, so that a row that is kept does not keep its whole block.
        List<@Nullable Object> own =
            new ArrayList<>(elements.subList(bounds.get(row), bounds.get(row + 1)));
        values.add(Collections.unmodifiableList(own));
      }
      return values;
    };
  }

  private static Decoder tuple(List<Decoder> elementDecoders) {
    return rows -> {
      List<List<@Nullable Object>> columns = new ArrayList<>();
      for (Decoder decoder : elementDecoders) {
        columns.add(decoder.read(rows));
      }
      List<@Nullable Object> values = new ArrayList<>(rows);
      for (int row = 0; row < rows; row++) {
        values.add(row(columns, row));
      }
      return values;
    };
  }

  static List<@Nullable Object> row(List<List<@Nullable Object>> columns, int row) {
    List<@Nullable Object> values = new ArrayList<>(columns.size());
    for (List<@Nullable Object> column : columns) {
      values.add(column.get(row));
    }
    return Collections.unmodifiableList(values);
  }

  /** A map that repeats a key stays a list of pairs, since a Java map would lose one. */
  private static Decoder map(Decoder pairDecoder) {
    return rows -> {
      List<@Nullable Object> values = pairDecoder.read(rows);
      for (int row = 0; row < rows; row++) {
        if (values.get(row) instanceof List<?> pairs) {
          Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
          for (Object each : pairs) {
            List<?> pair = (List<?>) each;
            map.put(pair.get(0), pair.get(1));
          }
          values.set(row, map.size() == pairs.size() ? Collections.unmodifiableMap(map) : pairs);
        }
      }
      return values;
    };
  }

  private Decoder union(List<ColumnType> members, int width, int nullIndex) throws IOException {
    List<Decoder> decoders = openAll(members);
    return rows -> {
      List<@Nullable Object> values = new ArrayList<>();
      List<List<Integer>> rowsByMember = new ArrayList<>();
      members.forEach(member -> rowsByMember.add(new ArrayList<>()));
      for (int row = 0; row < rows; row++) {
        long index = in.readUnsigned(width);
        if (index < members.size()) {
          rowsByMember.get((int) index).add(row);
        } else if (index != nullIndex) {
          throw NativeInput.malformed("a value has none of its column's types");
        }
        values.add(null);
      }
      for (int member = 0; member < members.size(); member++) {
        List<Integer> places = rowsByMember.get(member);
        List<@Nullable Object> own = decoders.get(member).read(places.size());
        for (int i = 0; i < places.size(); i++) {
          Object value = own.get(i);
          values.set(
              places.get(i), value == null ? null : new TypedValue(members.get(member), value));
        }
      }
      return values;
    };
  }
}
