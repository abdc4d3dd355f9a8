package io.cdcwriter.internal.codec;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A ClickHouse type. Immutable, and equal by its text. Questions about the kind of value look
 * through Nullable, LowCardinality and SimpleAggregateFunction.
 */
public final class ColumnType {
  /** Marks a column whose Strings stand for Time64. Users store it, so it must not change. */
  private static final String TIMES_COMMENT = "Time as [-]hh:mm:ss[.fraction]";

  private final String text;
  private final Shape shape;
  private final boolean timesAsText;

  ColumnType(String text, Shape shape) {
    this(text, shape, false);
  }

  private ColumnType(String text, Shape shape, boolean timesAsText) {
    this.text = text;
    this.shape = shape;
    this.timesAsText = timesAsText;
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

  /** Returns the type's text, and why it is not supported if another server would support it. */
  public String describe() {
    return shape instanceof Shape.Unsupported unsupported && !unsupported.reason().isEmpty()
        ? text + " (" + unsupported.reason() + ")"
        : text;
  }

  /** Returns the comment that a new column of this type needs, if any. */
  public Optional<String> comment() {
    return timesAsText ? Optional.of(TIMES_COMMENT) : Optional.empty();
  }

  /** Returns the type of a column that has this comment. */
  public ColumnType withComment(String comment) {
    return comment.startsWith(TIMES_COMMENT) ? withTimesAsText() : this;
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

  public boolean isFloat() {
    return base() instanceof Shape.Floating;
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

  ColumnType withTimesAsText() {
    return new ColumnType(text, shape, true);
  }

  boolean hasTimesAsText() {
    return timesAsText;
  }

  /** Returns the types that this one is made of. JSON is sent as text, so it has none. */
  List<ColumnType> parts() {
    if (shape instanceof Shape.OrNull nullable) {
      return List.of(nullable.inner());
    }
    if (shape instanceof Shape.LowCardinality dictionary) {
      return List.of(dictionary.inner());
    }
    if (shape instanceof Shape.Array array) {
      return List.of(array.element());
    }
    if (shape instanceof Shape.Mapping map) {
      return List.of(map.key(), map.value());
    }
    if (shape instanceof Shape.Tuple tuple) {
      return tuple.elements();
    }
    return shape instanceof Shape.Variant variant ? variant.members() : List.of();
  }

  boolean isComposite() {
    return shape instanceof Shape.Array
        || shape instanceof Shape.Mapping
        || shape instanceof Shape.Tuple;
  }

  boolean contains(Class<? extends Shape> kind) {
    return kind.isInstance(shape) || parts().stream().anyMatch(part -> part.contains(kind));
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
