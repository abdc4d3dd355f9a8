package io.cdcwriter.internal.edit;

import io.cdcwriter.internal.Stop;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.type.TypeText;
import io.cdcwriter.internal.sql.Sql;
import java.util.Optional;

/** Which type a column needs for a declared one, and the SQL that takes a value there. Pure. */
final class Conversion {
  private Conversion() {}

  /** Returns the column's own type if that will do, and nothing if no exact cast would help. */
  static Optional<ColumnType> typeFor(ColumnType column, ColumnType declared) {
    if (isOpaque(column)) {
      return Optional.of(column);
    }
    boolean takesNull = column.acceptsNull() || declared.acceptsNull();
    return valueTypeFor(value(column), value(declared))
        .map(
            type ->
                type.equals(value(column)) && takesNull == column.acceptsNull()
                    ? column
                    : wrap(type, takesNull, column, declared));
  }

  /**
   * Returns what a column that a person has typed needs. It stays if it is a usual choice for the
   * declared type, since a value that does not fit it is refused, and never changed.
   */
  static Optional<ColumnType> chosenTypeFor(ColumnType column, ColumnType declared) {
    ColumnType ours = value(column);
    ColumnType theirs = value(declared);
    StorageType shape = ours.shape();
    boolean usual =
        theirs.isText()
            ? shape instanceof StorageType.FixedString
                || shape instanceof StorageType.Ip
                || shape instanceof StorageType.Json
            : (theirs.isInteger() && ours.bits() >= theirs.bits())
                || (shape instanceof StorageType.Date && theirs.shape() instanceof StorageType.Date)
                || typeFor(ours, theirs).isEmpty();
    return typeFor(
        column, usual ? wrap(ours, declared.acceptsNull(), declared, declared) : declared);
  }

  private static Optional<ColumnType> valueTypeFor(ColumnType ours, ColumnType theirs) {
    if (ours.shape() instanceof StorageType.Array a
        && theirs.shape() instanceof StorageType.Array b) {
      return typeFor(a.element(), b.element())
          .map(type -> type.equals(a.element()) ? ours : ColumnType.parse("Array(" + type + ")"));
    }

    if (ours.holdsAllOf(theirs) || ours.isText() || isTimeFor(ours, theirs)) {
      return Optional.of(ours);
    }
    if (isCertain(ours, theirs)) {
      // A timestamp keeps the zone in which it is shown.
      return Optional.of(
          ours.fractionDigits() < 0 ? theirs : ours.widenedFor(theirs).orElse(theirs));
    }
    return ours.widenedFor(theirs).filter(joined -> joined.holdsAllOf(theirs));
  }

  /** Whether every value has one sure counterpart, unless it is out of range. */
  private static boolean isCertain(ColumnType from, ColumnType to) {
    StorageType old = from.shape();
    boolean number = old instanceof StorageType.Int || old instanceof StorageType.Decimal;
    return to.holdsAllOf(from)
        || (number && (to.isFloat() || to.isText()))
        || ((old instanceof StorageType.Date || old instanceof StorageType.Bool) && to.isText())
        || isTimeFor(to, from);
  }

  /** More digits cost range, so this says less than {@link ColumnType#holdsAllOf}. */
  private static boolean isTimeFor(ColumnType fine, ColumnType coarse) {
    return fine.shape() instanceof StorageType.DateTime time
        && time.width() == 8
        && coarse.isTime()
        && time.scale() >= coarse.fractionDigits();
  }

  private static boolean isOpaque(ColumnType type) {
    StorageType shape = value(type).shape();
    return !type.supported()
        || shape instanceof StorageType.Dynamic
        || shape instanceof StorageType.Variant;
  }

  /** Returns a type without the means by which it takes NULL. */
  static ColumnType value(ColumnType type) {
    return type.shape() instanceof StorageType.Variant variant && variant.members().size() == 1
        ? variant.members().get(0)
        : type.bare();
  }

  private static boolean isFlagged(ColumnType type) {
    return type.shape() instanceof StorageType.OrNull orNull && orNull.asTuple();
  }

  /** Keeps the column's way to hold NULL, on which queries rely. */
  private static ColumnType wrap(
      ColumnType value, boolean takesNull, ColumnType column, ColumnType declared) {
    ColumnType like = column.acceptsNull() ? column : declared;
    String text =
        !takesNull
            ? value.text()
            : like.shape() instanceof StorageType.Variant && value.isComposite()
                ? "Variant(" + value + ")"
                : TypeText.orNull(value);
    boolean dictionary =
        column.shape() instanceof StorageType.LowCardinality
            && (value.isText() || value.equals(column.bare()));
    return ColumnType.parse(dictionary ? "LowCardinality(" + text + ")" : text);
  }

  /**
   * Returns SQL for a value as another type. It fails for NULL where the type takes none, and for a
   * time out of range.
   *
   * @throws Stop the types have no exact cast
   */
  static String sql(String value, ColumnType from, ColumnType to) {
    return sql(value, from, to, 0);
  }

  private static String sql(String x, ColumnType from, ColumnType to, int depth) {
    if (from.equals(to)) {
      return x;
    }
    ColumnType ours = value(from);
    ColumnType theirs = value(to);
    boolean fromVariant = from.shape() instanceof StorageType.Variant;
    String inner =
        isFlagged(from)
            ? "tupleElement(%s, 2)".formatted(x)
            : fromVariant && !isOpaque(from)
                ? "variantElement(%s, %s)".formatted(x, Sql.text(ours.text()))
                : x;
    String present =
        isFlagged(from) ? "tupleElement(%s, 1)".formatted(x) : "isNotNull(%s)".formatted(x);
    String converted = convert(inner, ours, theirs, depth);
    if (isFlagged(to)) {
      return cast("(%s, %s)".formatted(present, converted), to);
    }
    if (to.shape() instanceof StorageType.Variant) {
      return "if(%s, %s, %s)"
          .formatted(present, cast(cast(converted, theirs), to), cast("NULL", to));
    }
    return fromVariant || isFlagged(from)
        ? "[%s][1 + throwIf(NOT %s)]".formatted(cast(converted, to), present)
        : cast(converted, to);
  }

  private static String convert(String x, ColumnType from, ColumnType to, int depth) {
    if (from.equals(to)) {
      return x;
    }
    if (from.shape() instanceof StorageType.Array a && to.shape() instanceof StorageType.Array b) {
      String element = "_cdc_element" + depth;
      return "arrayMap(%s -> %s, %s)"
          .formatted(element, sql(element, a.element(), b.element(), depth + 1), x);
    }
    if (!isCertain(from, to)) {
      throw new Stop("there is no exact cast from %s to %s".formatted(from, to));
    }
    if (from.shape() instanceof StorageType.Decimal decimal && to.isText()) {
      return "toDecimalString(%s, %s)".formatted(x, decimal.scale());
    }
    if (to.isFloat() && !isPlain(from, to)) {
      // Only by way of text does the server round a decimal or a long integer to the nearest.
      return "toString(%s)".formatted(x);
    }
    if (from.shape() instanceof StorageType.Date && to.fractionDigits() >= 0) {
      // A cast would take midnight in the server's zone, and wrap or clamp days before 1970.
      return "toDecimal64(toInt64(toInt32(%s)) * 86400, %s)".formatted(x, to.fractionDigits());
    }
    if (from.fractionDigits() >= 0 && !to.holdsAllOf(from)) {
      // A cast may clamp a time that is out of range, where this fails.
      return "toDecimal64(toDecimal128(%1$s, %2$s), %2$s)".formatted(x, to.fractionDigits());
    }
    if (to.shape() instanceof StorageType.Time time) {
      return "toDecimal64(%s, %s)".formatted(x, time.scale());
    }
    return from.shape() instanceof StorageType.Bool && !to.isText() ? "toInt8(%s)".formatted(x) : x;
  }

  private static String cast(String value, ColumnType type) {
    return Sql.cast(value, type.text());
  }

  /** Whether the server's own cast, which is what an ALTER uses, gives the same and cannot fail. */
  static boolean isPlain(ColumnType from, ColumnType to) {
    if (from.shape() instanceof StorageType.Array a && to.shape() instanceof StorageType.Array b) {
      return isPlain(a.element(), b.element());
    }
    if (isFlagged(from) && isFlagged(to)) {
      return isPlain(value(from), value(to));
    }
    boolean rounds =
        to.isFloat()
            && from.isInteger()
            && from.bits() <= 64
            && (to.acceptsNull() || !from.acceptsNull());
    return rounds
        || (to.holdsAllOf(from) && !isFlagged(to) && !to.contains(StorageType.Variant.class));
  }
}
