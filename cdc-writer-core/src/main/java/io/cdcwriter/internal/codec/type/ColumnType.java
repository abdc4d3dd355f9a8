package io.cdcwriter.internal.codec.type;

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
  private final StorageType shape;
  private final boolean timesAsText;

  public ColumnType(String text, StorageType shape) {
    this(text, shape, false);
  }

  private ColumnType(String text, StorageType shape, boolean timesAsText) {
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
    return StorageTypes.resolve(TypeSyntax.parse(text));
  }

  public String text() {
    return text;
  }

  /** Whether values of this type can be encoded and decoded. */
  public boolean supported() {
    return !(shape instanceof StorageType.Unsupported);
  }

  /** Returns the type's text, and why it is not supported if another server would support it. */
  public String describe() {
    return shape instanceof StorageType.Unsupported unsupported && !unsupported.reason().isEmpty()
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
    if (shape instanceof StorageType.LowCardinality dictionary) {
      return dictionary.inner().acceptsNull();
    }
    return shape instanceof StorageType.OrNull
        || shape instanceof StorageType.Variant
        || shape instanceof StorageType.Dynamic;
  }

  /** Whether this is Date, Date32, DateTime or DateTime64. */
  public boolean isTime() {
    return base() instanceof StorageType.Date || base() instanceof StorageType.DateTime;
  }

  public boolean isInteger() {
    return base() instanceof StorageType.Int;
  }

  public boolean isFloat() {
    return base() instanceof StorageType.Floating;
  }

  /** Returns an integer type's size, or 0 for any other type. */
  public int bits() {
    return base() instanceof StorageType.Int integer ? integer.bits() : 0;
  }

  /** Whether this is a signed integer type. */
  public boolean isSigned() {
    return base() instanceof StorageType.Int integer && integer.signed();
  }

  /** Returns the digits after the second of a DateTime or DateTime64, or -1 for any other type. */
  public int fractionDigits() {
    return base() instanceof StorageType.DateTime dateTime ? dateTime.scale() : -1;
  }

  /** Whether this is String. */
  public boolean isText() {
    return base() instanceof StorageType.Text;
  }

  /** Returns the fewest bytes that one encoded row takes. */
  public int minWidth() {
    if (shape instanceof StorageType.Fixed fixed) {
      return fixed.width();
    }
    if (shape instanceof StorageType.OrNull nullable) {
      return 1 + nullable.inner().minWidth();
    }
    if (shape instanceof StorageType.Tuple tuple) {
      return Math.max(1, tuple.elements().stream().mapToInt(ColumnType::minWidth).sum());
    }
    return shape instanceof StorageType.Array || shape instanceof StorageType.Mapping
        ? Long.BYTES
        : 1;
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

  /** Whether a column of this type keeps fewer digits than a source's declared type has. */
  public boolean rounds(ColumnType declared) {
    return Widening.rounds(this, declared);
  }

  /** Whether older servers may store it, or an element of it, without its zeros. */
  public boolean mayBeSparse() {
    return shape instanceof StorageType.Fixed || shape instanceof StorageType.Tuple;
  }

  public StorageType shape() {
    return shape;
  }

  ColumnType withTimesAsText() {
    return new ColumnType(text, shape, true);
  }

  public boolean hasTimesAsText() {
    return timesAsText;
  }

  /** Returns the types that this one is made of. JSON is sent as text, so it has none. */
  List<ColumnType> parts() {
    if (shape instanceof StorageType.OrNull nullable) {
      return List.of(nullable.inner());
    }
    if (shape instanceof StorageType.LowCardinality dictionary) {
      return List.of(dictionary.inner());
    }
    if (shape instanceof StorageType.Array array) {
      return List.of(array.element());
    }
    if (shape instanceof StorageType.Mapping map) {
      return List.of(map.key(), map.value());
    }
    if (shape instanceof StorageType.Tuple tuple) {
      return tuple.elements();
    }
    return shape instanceof StorageType.Variant variant ? variant.members() : List.of();
  }

  /** Returns the array, map or tuple of a Variant that has it alone, or else this type. */
  public ColumnType withoutVariant() {
    return shape instanceof StorageType.Variant variant
            && variant.members().size() == 1
            && variant.members().get(0).isComposite()
        ? variant.members().get(0)
        : this;
  }

  /** Returns the type that a source would declare for these values and NULL, if there is one. */
  public ColumnType orNull() {
    if (acceptsNull() || !supported() || text.startsWith("SimpleAggregateFunction")) {
      return this;
    }
    return parse(
        shape instanceof StorageType.LowCardinality
            ? "LowCardinality(Nullable(" + bare() + "))"
            : (isComposite() ? "Variant(" : "Nullable(") + text + ")");
  }

  /** Whether this is an array, a map or a tuple, which cannot be Nullable. */
  public boolean isComposite() {
    return shape instanceof StorageType.Array
        || shape instanceof StorageType.Mapping
        || shape instanceof StorageType.Tuple;
  }

  public boolean contains(Class<? extends StorageType> kind) {
    return kind.isInstance(shape) || parts().stream().anyMatch(part -> part.contains(kind));
  }

  /** Returns this type without Nullable and LowCardinality. */
  public ColumnType bare() {
    if (shape instanceof StorageType.LowCardinality dictionary) {
      return dictionary.inner().bare();
    }
    return shape instanceof StorageType.OrNull nullable ? nullable.inner().bare() : this;
  }

  public StorageType base() {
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
