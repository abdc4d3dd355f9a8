package io.cdcwriter.internal.codec.type;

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
    if (wide.shape() instanceof StorageType.OrNull flagged
        && flagged.asTuple()
        && narrow.isComposite()) {
      return false;
    }
    return wide.bare().equals(narrow.bare()) || holds(wide.base(), narrow.base());
  }

  private static boolean holds(StorageType wide, StorageType narrow) {
    if (wide instanceof StorageType.Int && narrow instanceof StorageType.Bool) {
      return true;
    }
    if (wide instanceof StorageType.Int to && narrow instanceof StorageType.Int from) {
      return to.signed() == from.signed()
          ? to.width() >= from.width()
          : to.signed() && to.width() > from.width();
    }
    if (wide instanceof StorageType.Decimal to
        && asDecimal(narrow) instanceof StorageType.Decimal from) {
      return to.scale() >= from.scale() && wholeDigits(to) >= wholeDigits(from);
    }
    if (wide instanceof StorageType.Floating to) {
      return (narrow instanceof StorageType.Floating from && to.width() >= from.width())
          || (narrow instanceof StorageType.Int integer && to.width() > integer.width());
    }
    if (wide instanceof StorageType.Enumeration to
        && narrow instanceof StorageType.Enumeration from) {
      return to.width() >= from.width()
          && to.codes().entrySet().containsAll(from.codes().entrySet());
    }
    if (wide instanceof StorageType.Date to && narrow instanceof StorageType.Date from) {
      return to.width() >= from.width();
    }
    if (wide instanceof StorageType.DateTime to && narrow instanceof StorageType.DateTime from) {
      return from.width() == 4
          || (to.width() == 8
              && (to.scale() == from.scale()
                  || (to.scale() > from.scale() && to.scale() <= MAX_FULL_RANGE_SCALE)));
    }
    if (wide instanceof StorageType.Time to && narrow instanceof StorageType.Time from) {
      return to.scale() >= from.scale();
    }
    if (wide instanceof StorageType.Array to && narrow instanceof StorageType.Array from) {
      return holds(to.element(), from.element());
    }
    if (wide instanceof StorageType.Mapping to && narrow instanceof StorageType.Mapping from) {
      return holds(to.key(), from.key()) && holds(to.value(), from.value());
    }
    if (wide instanceof StorageType.Tuple to && narrow instanceof StorageType.Tuple from) {
      return correspond(to, from)
          && IntStream.range(0, to.elements().size())
              .allMatch(i -> holds(to.elements().get(i), from.elements().get(i)));
    }
    if (wide instanceof StorageType.Variant to && narrow instanceof StorageType.Variant from) {
      return to.members().containsAll(from.members());
    }
    if (wide instanceof StorageType.Text) {
      return narrow instanceof StorageType.Text
          || narrow instanceof StorageType.Enumeration
          || narrow instanceof StorageType.Uuid
          || narrow instanceof StorageType.Int;
    }
    return false;
  }

  /** Whether the column would round some values of the declared type. */
  static boolean rounds(ColumnType column, ColumnType declared) {
    StorageType ours = column.base();
    StorageType theirs = declared.base();
    if (ours instanceof StorageType.Floating) {
      return (theirs instanceof StorageType.Floating || isExactNumber(theirs))
          && !holds(ours, theirs);
    }
    if (ours instanceof StorageType.DateTime a && theirs instanceof StorageType.DateTime b) {
      return a.scale() < b.scale();
    }
    if (ours instanceof StorageType.Time a && theirs instanceof StorageType.Time b) {
      return a.scale() < b.scale();
    }
    List<ColumnType> parts = column.bare().parts();
    List<ColumnType> declaredParts = declared.bare().parts();
    return parts.size() == declaredParts.size()
        && IntStream.range(0, parts.size())
            .anyMatch(i -> rounds(parts.get(i), declaredParts.get(i)));
  }

  private static boolean isExactNumber(StorageType shape) {
    return shape instanceof StorageType.Int || shape instanceof StorageType.Decimal;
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
    StorageType shape = bare.shape();
    boolean scalar = shape instanceof StorageType.Fixed || shape instanceof StorageType.Text;
    boolean addNull =
        declared.acceptsNull()
            && !column.acceptsNull()
            && (scalar || shape instanceof StorageType.Json);
    if (!addNull && bare.equals(column.bare())) {
      return column;
    }
    String text = addNull || column.acceptsNull() ? TypeText.orNull(bare) : bare.text();
    // The server has no dictionaries of decimals, which DateTime64 and Time64 also are.
    boolean decimal =
        shape instanceof StorageType.Decimal || bare.text().matches("(Date)?Time64.*");
    boolean dictionary = column.shape() instanceof StorageType.LowCardinality && !decimal;
    return ColumnType.parse(dictionary ? "LowCardinality(" + text + ")" : text);
  }

  /** Whether the type's name says more than its shape, so that a rebuilt type would lose it. */
  private static boolean isAlias(ColumnType type) {
    StorageType shape = type.base();
    return type.text().startsWith("SimpleAggregateFunction")
        || (shape instanceof StorageType.Array && !type.text().startsWith("Array"))
        || (shape instanceof StorageType.Tuple && !type.bare().text().startsWith("Tuple"));
  }

  private static @Nullable String join(ColumnType column, ColumnType declared) {
    StorageType ours = column.shape();
    StorageType theirs = declared.shape();
    if (asInteger(ours) instanceof StorageType.Int a && theirs instanceof StorageType.Int b) {
      boolean signed = a.signed() || b.signed();
      int bits = Math.max(bitsAs(a, signed), bitsAs(b, signed));
      return bits > 256 ? null : (signed ? "Int" : "UInt") + bits;
    }
    if (asDecimal(ours) instanceof StorageType.Decimal a
        && asDecimal(theirs) instanceof StorageType.Decimal b) {
      int scale = Math.max(a.scale(), b.scale());
      int precision = scale + Math.max(wholeDigits(a), wholeDigits(b));
      return precision > 76 ? null : "Decimal(" + precision + ", " + scale + ")";
    }
    if (theirs instanceof StorageType.Floating) {
      return holds(theirs, ours) ? declared.text() : "Float64";
    }
    if (ours instanceof StorageType.Floating && isExactNumber(theirs)) {
      return "Float64";
    }
    if (ours instanceof StorageType.Enumeration a && theirs instanceof StorageType.Enumeration b) {
      return joinLabels(a, b);
    }
    if (ours instanceof StorageType.DateTime a && theirs instanceof StorageType.DateTime b) {
      String text = column.text();
      String zone =
          a.zone() == null
              ? ""
              : ", " + text.substring(text.indexOf('\''), text.lastIndexOf('\'') + 1);
      return a.width() == 8 && a.scale() >= b.scale()
          ? null
          : "DateTime64(" + b.scale() + zone + ")";
    }
    if ((ours instanceof StorageType.Date && theirs instanceof StorageType.Date)
        || (ours instanceof StorageType.Time && theirs instanceof StorageType.Time)) {
      return declared.text();
    }
    return joinParts(ours, theirs);
  }

  private static @Nullable String joinParts(StorageType ours, StorageType theirs) {
    if (ours instanceof StorageType.Array a && theirs instanceof StorageType.Array b) {
      return "Array(" + widen(a.element(), b.element()) + ")";
    }
    if (ours instanceof StorageType.Mapping a && theirs instanceof StorageType.Mapping b) {
      ColumnType key = widen(a.key(), b.key().bare());
      ColumnType value = widen(a.value(), b.value());
      return key.equals(a.key()) && value.equals(a.value())
          ? null
          : "Map(" + key + ", " + value + ")";
    }
    if (ours instanceof StorageType.Tuple a
        && theirs instanceof StorageType.Tuple b
        && correspond(a, b)) {
      List<ColumnType> elements =
          IntStream.range(0, a.elements().size())
              .mapToObj(i -> widen(a.elements().get(i), b.elements().get(i)))
              .toList();
      return elements.equals(a.elements()) ? null : TypeText.tuple(a.names(), elements);
    }
    return null;
  }

  /** Gives new labels new numbers, because stored rows hold the old ones. */
  private static @Nullable String joinLabels(
      StorageType.Enumeration ours, StorageType.Enumeration theirs) {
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

  private static boolean correspond(StorageType.Tuple a, StorageType.Tuple b) {
    return a.elements().size() == b.elements().size() && a.names().equals(b.names());
  }

  private static int bitsAs(StorageType.Int integer, boolean signed) {
    return signed && !integer.signed() ? 2 * integer.bits() : integer.bits();
  }

  private static StorageType asInteger(StorageType shape) {
    return shape instanceof StorageType.Bool ? new StorageType.Int(1, false) : shape;
  }

  /** The server cannot convert integers of more than 64 bits to decimals. */
  private static StorageType asDecimal(StorageType shape) {
    if (shape instanceof StorageType.Int integer && integer.bits() <= 64) {
      BigInteger limit = BigInteger.ONE.shiftLeft(integer.bits() - (integer.signed() ? 1 : 0));
      return new StorageType.Decimal(limit.toString().length(), 0);
    }
    return shape;
  }

  private static int wholeDigits(StorageType.Decimal decimal) {
    return decimal.precision() - decimal.scale();
  }
}
