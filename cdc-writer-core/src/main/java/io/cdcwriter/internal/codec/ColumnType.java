package io.cdcwriter.internal.codec;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A ClickHouse type. Immutable, and equal by its text. Questions about the kind of value look
 * through Nullable, LowCardinality and SimpleAggregateFunction.
 */
public final class ColumnType {
  private final String text;
  private final Shape shape;

  ColumnType(String text, Shape shape) {
    this.text = text;
    this.shape = shape;
  }

  /**
   * Returns the type with this text, which is then safe to paste into SQL.
   *
   * @throws IllegalArgumentException the text is not one well-formed type
   */
  public static ColumnType parse(String text) {
    return Shapes.resolve(TypeSyntax.parse(text));
  }

  public String text() {
    return text;
  }

  /** Whether values of this type can be encoded and decoded. */
  public boolean supported() {
    return !(shape instanceof Shape.Unsupported);
  }

  public boolean acceptsNull() {
    if (shape instanceof Shape.LowCardinality dictionary) {
      return dictionary.inner().acceptsNull();
    }
    return shape instanceof Shape.OrNull
        || shape instanceof Shape.Variant
        || shape instanceof Shape.Dynamic;
  }

  /** Whether this is Date, Date32, DateTime or DateTime64. */
  public boolean isTime() {
    return base() instanceof Shape.Date || base() instanceof Shape.DateTime;
  }

  public boolean isInteger() {
    return base() instanceof Shape.Int;
  }

  /** Returns an integer type's size, or 0 for any other type. */
  public int bits() {
    return base() instanceof Shape.Int integer ? integer.bits() : 0;
  }

  /** Whether this is a signed integer type. */
  public boolean isSigned() {
    return base() instanceof Shape.Int integer && integer.signed();
  }

  /** Returns the digits after the second of a DateTime or DateTime64, or -1 for any other type. */
  public int fractionDigits() {
    return base() instanceof Shape.DateTime dateTime ? dateTime.scale() : -1;
  }

  /** Whether this is String. */
  public boolean isText() {
    return base() instanceof Shape.Text;
  }

  /** Returns the fewest bytes that one encoded row takes. */
  public int minWidth() {
    if (shape instanceof Shape.Fixed fixed) {
      return fixed.width();
    }
    if (shape instanceof Shape.OrNull nullable) {
      return 1 + nullable.inner().minWidth();
    }
    if (shape instanceof Shape.Tuple tuple) {
      return Math.max(1, tuple.elements().stream().mapToInt(ColumnType::minWidth).sum());
    }
    return shape instanceof Shape.Array || shape instanceof Shape.Mapping ? Long.BYTES : 1;
  }

  /** Whether {@code MODIFY COLUMN} from the other type to this one keeps every value exactly. */
  public boolean holdsAllOf(ColumnType other) {
    return Widening.holds(this, other);
  }

  /**
   * Returns the type to which a column of this type can be altered, without loss, to hold the
   * values of a source's declared type too. It is empty if no change is needed or none would help.
   * A column keeps its kind: a number never becomes a String.
   */
  public Optional<ColumnType> widenedFor(ColumnType declared) {
    return Optional.of(Widening.widen(this, declared)).filter(wider -> !wider.equals(this));
  }

  Shape shape() {
    return shape;
  }

  /** Returns this type without Nullable and LowCardinality. */
  ColumnType bare() {
    if (shape instanceof Shape.LowCardinality dictionary) {
      return dictionary.inner().bare();
    }
    return shape instanceof Shape.OrNull nullable ? nullable.inner().bare() : this;
  }

  Shape base() {
    return bare().shape;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ColumnType type && text.equals(type.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }
}
