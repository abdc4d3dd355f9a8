package io.cdcwriter.internal.codec;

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
    Shape shape = type.shape();
    if (shape instanceof Shape.OrNull nullable) {
      return new NullableEncoder(
          nullable, create(nullable.inner(), context, rows, json), context, rows);
    }
    if (shape instanceof Shape.LowCardinality) {
      return new LowCardinalityEncoder(
          scalar(type.base(), context, 16, json), type.acceptsNull(), context, rows);
    }
    if (shape instanceof Shape.Array array) {
      return new ArrayEncoder(type, create(array.element(), context, rows, json), context, rows);
    }
    if (shape instanceof Shape.Mapping map) {
      return new MapEncoder(type, map, context, rows);
    }
    if (shape instanceof Shape.Tuple tuple && !tuple.elements().isEmpty()) {
      return new TupleEncoder(type, tuple, context, rows);
    }
    if (shape instanceof Shape.Tuple || shape instanceof Shape.Nothing) {
      return new NothingEncoder(shape instanceof Shape.Tuple, context, rows);
    }
    if (shape instanceof Shape.Variant variant) {
      return new VariantEncoder(variant, context, rows);
    }
    if (shape instanceof Shape.Dynamic) {
      return new DynamicEncoder(context, rows);
    }
    if (shape instanceof Shape.Json document) {
      return new JsonEncoder(document, context, rows);
    }
    return scalar(shape, context, rows, json);
  }

  private static ScalarEncoder scalar(Shape shape, EncodeContext context, int rows, boolean json) {
    if (shape instanceof Shape.Text && context.timesAsText) {
      return new TimeTextEncoder(context, rows);
    }
    if (shape instanceof Shape.Text) {
      return json ? new JsonInStringEncoder(context, rows) : new StringEncoder(context, rows);
    }
    if (shape instanceof Shape.Int integer) {
      return new IntegerEncoder(integer, context, rows);
    }
    if (shape instanceof Shape.Bool bool) {
      return new BoolEncoder(bool, context, rows);
    }
    if (shape instanceof Shape.Floating floating) {
      return new FloatEncoder(floating, context, rows);
    }
    if (shape instanceof Shape.Decimal decimal) {
      return new DecimalEncoder(decimal, context, rows);
    }
    if (shape instanceof Shape.FixedString fixed) {
      return new FixedStringEncoder(fixed, context, rows);
    }
    if (shape instanceof Shape.Uuid uuid) {
      return new UuidEncoder(uuid, context, rows);
    }
    if (shape instanceof Shape.Ip ip) {
      return new IpEncoder(ip, context, rows);
    }
    if (shape instanceof Shape.Enumeration enumeration) {
      return new EnumEncoder(enumeration, context, rows);
    }
    if (shape instanceof Shape.Date date) {
      return new DateEncoder(date, context, rows);
    }
    if (shape instanceof Shape.DateTime dateTime) {
      return new DateTimeEncoder(dateTime, context, rows);
    }
    if (shape instanceof Shape.Time time) {
      return new TimeEncoder(time, context, rows);
    }
    throw new IllegalArgumentException("No encoder for " + shape);
  }
}
