package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;

/** Builds the encoder for a type. */
final class Encoders {
  private Encoders() {}

  /** Only text that is the column's own, or in its arrays, can be what a JSON rule speaks of. */
  static Encoder createColumn(ColumnType type, EncodeContext context, int rows) {
    context.timesAsText = type.hasTimesAsText();
    return create(type, context, rows, context.rules.json() != ValueRules.Json.NO);
  }

  static Encoder create(ColumnType type, EncodeContext context, int rows) {
    return create(type, context, rows, false);
  }

  private static Encoder create(ColumnType type, EncodeContext context, int rows, boolean json) {
    StorageType shape = type.shape();
    if (shape instanceof StorageType.OrNull nullable) {
      return new NullableEncoder(
          nullable, create(nullable.inner(), context, rows, json), context, rows);
    }
    if (shape instanceof StorageType.LowCardinality) {
      return new LowCardinalityEncoder(
          scalar(type.base(), context, 16, json), type.acceptsNull(), context, rows);
    }
    if (shape instanceof StorageType.Array array) {
      return new ArrayEncoder(type, create(array.element(), context, rows, json), context, rows);
    }
    if (shape instanceof StorageType.Mapping map) {
      return new MapEncoder(type, map, context, rows);
    }
    if (shape instanceof StorageType.Tuple tuple && !tuple.elements().isEmpty()) {
      return new TupleEncoder(type, tuple, context, rows);
    }
    if (shape instanceof StorageType.Tuple || shape instanceof StorageType.Nothing) {
      return new NothingEncoder(shape instanceof StorageType.Tuple, context, rows);
    }
    if (shape instanceof StorageType.Variant variant) {
      return new VariantEncoder(variant, context, rows);
    }
    if (shape instanceof StorageType.Dynamic) {
      return new DynamicEncoder(context, rows);
    }
    if (shape instanceof StorageType.Json document) {
      return new JsonColumnEncoder(document, context, rows);
    }
    return scalar(shape, context, rows, json);
  }

  private static ScalarEncoder scalar(
      StorageType shape, EncodeContext context, int rows, boolean json) {
    if (shape instanceof StorageType.Text && context.timesAsText) {
      return new TimeTextEncoder(context, rows);
    }
    if (shape instanceof StorageType.Text) {
      return json ? new JsonInStringEncoder(context, rows) : new StringEncoder(context, rows);
    }
    if (shape instanceof StorageType.Int integer) {
      return new IntegerEncoder(integer, context, rows);
    }
    if (shape instanceof StorageType.Bool bool) {
      return new BoolEncoder(bool, context, rows);
    }
    if (shape instanceof StorageType.Floating floating) {
      return new FloatEncoder(floating, context, rows);
    }
    if (shape instanceof StorageType.Decimal decimal) {
      return new DecimalEncoder(decimal, context, rows);
    }
    if (shape instanceof StorageType.FixedString fixed) {
      return new FixedStringEncoder(fixed, context, rows);
    }
    if (shape instanceof StorageType.Uuid uuid) {
      return new UuidEncoder(uuid, context, rows);
    }
    if (shape instanceof StorageType.Ip ip) {
      return new IpEncoder(ip, context, rows);
    }
    if (shape instanceof StorageType.Enumeration enumeration) {
      return new EnumEncoder(enumeration, context, rows);
    }
    if (shape instanceof StorageType.Date date) {
      return new DateEncoder(date, context, rows);
    }
    if (shape instanceof StorageType.DateTime dateTime) {
      return new DateTimeEncoder(dateTime, context, rows);
    }
    if (shape instanceof StorageType.Time time) {
      return new TimeEncoder(time, context, rows);
    }
    throw new IllegalArgumentException("No encoder for " + shape);
  }
}
