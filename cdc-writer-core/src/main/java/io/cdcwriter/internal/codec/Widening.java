package io.cdcwriter.internal.codec;

import static java.util.stream.Collectors.joining;

import java.math.BigInteger;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which types hold which, and the least change that makes one hold another. */
final class Widening {
  /** With more digits than this, 64 bits no longer reach the year 9999. */
  private static final int MAX_FULL_RANGE_SCALE = 7;

  private Widening() {}

  static boolean holds(ColumnType wide, ColumnType narrow) {
    if (narrow.acceptsNull() && !wide.acceptsNull()) {
      return false;
    }
    if (wide.shape() instanceof Shape.OrNull flagged && flagged.asTuple() && narrow.isComposite()) {
      return false;
    }
    return wide.bare().equals(narrow.bare()) || holds(wide.base(), narrow.base());
  }

  private static boolean holds(Shape wide, Shape narrow) {
    if (wide instanceof Shape.Int && narrow instanceof Shape.Bool) {
      return true;
    }
    if (wide instanceof Shape.Int to && narrow instanceof Shape.Int from) {
      return to.signed() == from.signed()
          ? to.width() >= from.width()
          : to.signed() && to.width() > from.width();
    }
    if (wide instanceof Shape.Decimal to && asDecimal(narrow) instanceof Shape.Decimal from) {
      return to.scale() >= from.scale() && wholeDigits(to) >= wholeDigits(from);
    }
    if (wide instanceof Shape.Floating to) {
      return (narrow instanceof Shape.Floating from && to.width() >= from.width())
          || (narrow instanceof Shape.Int integer && to.width() > integer.width());
    }
    if (wide instanceof Shape.Enumeration to && narrow instanceof Shape.Enumeration from) {
      return to.width() >= from.width()
          && to.codes().entrySet().containsAll(from.codes().entrySet());
    }
    if (wide instanceof Shape.Date to && narrow instanceof Shape.Date from) {
      return to.width() >= from.width();
    }
    if (wide instanceof Shape.DateTime to && narrow instanceof Shape.DateTime from) {
      return from.width() == 4
          || (to.width() == 8
              && (to.scale() == from.scale()
                  || (to.scale() > from.scale() && to.scale() <= MAX_FULL_RANGE_SCALE)));
    }
    if (wide instanceof Shape.Time to && narrow instanceof Shape.Time from) {
      return to.scale() >= from.scale();
    }
    if (wide instanceof Shape.Array to && narrow instanceof Shape.Array from) {
      return holds(to.element(), from.element());
    }
    if (wide instanceof Shape.Mapping to && narrow instanceof Shape.Mapping from) {
      return holds(to.key(), from.key()) && holds(to.value(), from.value());
    }
    if (wide instanceof Shape.Tuple to && narrow instanceof Shape.Tuple from) {
      return correspond(to, from)
          && IntStream.range(0, to.elements().size())
              .allMatch(i -> holds(to.elements().get(i), from.elements().get(i)));
    }
    if (wide instanceof Shape.Variant to && narrow instanceof Shape.Variant from) {
      return to.members().containsAll(from.members());
    }
    if (wide instanceof Shape.Text) {
      return narrow instanceof Shape.Text
          || narrow instanceof Shape.Enumeration
          || narrow instanceof Shape.Uuid
          || narrow instanceof Shape.Int;
    }
    return false;
  }

  /** Returns the column's own type if it is best left as it is. */
  static ColumnType widen(ColumnType column, ColumnType declared) {
    if (!column.supported() || !declared.supported() || isAlias(column)) {
      return column;
    }
    ColumnType bare = column.bare();
    String wider = holds(bare, declared.bare()) ? null : join(bare, declared.bare());
    if (wider != null && holds(ColumnType.parse(wider), bare)) {
      bare = ColumnType.parse(wider);
    }
    Shape shape = bare.shape();
    boolean scalar = shape instanceof Shape.Fixed || shape instanceof Shape.Text;
    boolean addNull =
        declared.acceptsNull() && !column.acceptsNull() && (scalar || shape instanceof Shape.Json);
    if (!addNull && bare.equals(column.bare())) {
      return column;
    }
    String text = addNull || column.acceptsNull() ? TypeText.orNull(bare) : bare.text();
    // The server has no dictionaries of decimals, which DateTime64 and Time64 also are.
    boolean decimal = shape instanceof Shape.Decimal || bare.text().matches("(Date)?Time64.*");
    boolean dictionary = column.shape() instanceof Shape.LowCardinality && !decimal;
    return ColumnType.parse(dictionary ? "LowCardinality(" + text + ")" : text);
  }

  /** Whether the type's name says more than its shape, so that a rebuilt type would lose it. */
  private static boolean isAlias(ColumnType type) {
    Shape shape = type.base();
    return type.text().startsWith("SimpleAggregateFunction")
        || (shape instanceof Shape.Array && !type.text().startsWith("Array"))
        || (shape instanceof Shape.Tuple && !type.bare().text().startsWith("Tuple"));
  }

  private static @Nullable String join(ColumnType column, ColumnType declared) {
    Shape ours = column.shape();
    Shape theirs = declared.shape();
    if (asInteger(ours) instanceof Shape.Int a && theirs instanceof Shape.Int b) {
      boolean signed = a.signed() || b.signed();
      int bits = Math.max(bitsAs(a, signed), bitsAs(b, signed));
      return bits > 256 ? null : (signed ? "Int" : "UInt") + bits;
    }
    if (asDecimal(ours) instanceof Shape.Decimal a
        && asDecimal(theirs) instanceof Shape.Decimal b) {
      int scale = Math.max(a.scale(), b.scale());
      int precision = scale + Math.max(wholeDigits(a), wholeDigits(b));
      return precision > 76 ? null : "Decimal(" + precision + ", " + scale + ")";
    }
    if (theirs instanceof Shape.Floating) {
      return holds(theirs, ours) ? declared.text() : "Float64";
    }
    if (ours instanceof Shape.Enumeration a && theirs instanceof Shape.Enumeration b) {
      return joinLabels(a, b);
    }
    if (ours instanceof Shape.DateTime a && theirs instanceof Shape.DateTime b) {
      String text = column.text();
      String zone =
          a.zone() == null
              ? ""
              : ", " + text.substring(text.indexOf('\''), text.lastIndexOf('\'') + 1);
      return a.width() == 8 && a.scale() >= b.scale()
          ? null
          : "DateTime64(" + b.scale() + zone + ")";
    }
    if ((ours instanceof Shape.Date && theirs instanceof Shape.Date)
        || (ours instanceof Shape.Time && theirs instanceof Shape.Time)) {
      return declared.text();
    }
    return joinParts(ours, theirs);
  }

  private static @Nullable String joinParts(Shape ours, Shape theirs) {
    if (ours instanceof Shape.Array a && theirs instanceof Shape.Array b) {
      return "Array(" + widen(a.element(), b.element()) + ")";
    }
    if (ours instanceof Shape.Mapping a && theirs instanceof Shape.Mapping b) {
      ColumnType key = widen(a.key(), b.key().bare());
      ColumnType value = widen(a.value(), b.value());
      return key.equals(a.key()) && value.equals(a.value())
          ? null
          : "Map(" + key + ", " + value + ")";
    }
    if (ours instanceof Shape.Tuple a && theirs instanceof Shape.Tuple b && correspond(a, b)) {
      List<ColumnType> elements =
          IntStream.range(0, a.elements().size())
              .mapToObj(i -> widen(a.elements().get(i), b.elements().get(i)))
              .toList();
      return elements.equals(a.elements()) ? null : TypeText.tuple(a.names(), elements);
    }
    return null;
  }

  /** Gives new labels new numbers, because stored rows hold the old ones. */
  private static @Nullable String joinLabels(Shape.Enumeration ours, Shape.Enumeration theirs) {
    Map<String, Integer> codes = new LinkedHashMap<>(ours.codes());
    int last = Collections.max(codes.values());
    for (String label : theirs.codes().keySet()) {
      if (!codes.containsKey(label)) {
        codes.put(label, ++last);
      }
    }
    if (codes.size() == ours.codes().size() || last > Short.MAX_VALUE) {
      return null;
    }
    String family = ours.width() == 1 && last <= Byte.MAX_VALUE ? "Enum8(" : "Enum16(";
    return codes.entrySet().stream()
        .map(entry -> TypeText.quote(entry.getKey(), '\'') + " = " + entry.getValue())
        .collect(joining(", ", family, ")"));
  }

  private static boolean correspond(Shape.Tuple a, Shape.Tuple b) {
    return a.elements().size() == b.elements().size() && a.names().equals(b.names());
  }

  private static int bitsAs(Shape.Int integer, boolean signed) {
    return signed && !integer.signed() ? 2 * integer.bits() : integer.bits();
  }

  private static Shape asInteger(Shape shape) {
    return shape instanceof Shape.Bool ? new Shape.Int(1, false) : shape;
  }

  /** The server cannot convert integers of more than 64 bits to decimals. */
  private static Shape asDecimal(Shape shape) {
    if (shape instanceof Shape.Int integer && integer.bits() <= 64) {
      BigInteger limit = BigInteger.ONE.shiftLeft(integer.bits() - (integer.signed() ? 1 : 0));
      return new Shape.Decimal(limit.toString().length(), 0);
    }
    return shape;
  }

  private static int wholeDigits(Shape.Decimal decimal) {
    return decimal.precision() - decimal.scale();
  }
}
