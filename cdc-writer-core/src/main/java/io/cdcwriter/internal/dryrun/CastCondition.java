package io.cdcwriter.internal.dryrun;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.type.TypeText;
import io.cdcwriter.internal.sql.Sql;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Writes the condition under which a cast keeps a value. A pure function. Each condition looks at
 * what the server's own cast gives, since releases differ in that.
 *
 * @param mayRound whether a fraction or precision may be lost, so that only the range counts
 */
record CastCondition(boolean mayRound) {
  /** A time without a zone, with its fraction's trailing zeros apart. */
  private static final String PLAIN_TIME =
      Sql.text("^(\\d{4}-\\d\\d-\\d\\d)[ T](\\d\\d:\\d\\d:\\d\\d)(?:(\\.\\d*[1-9])|\\.0)?0*$");

  private static final String PLAIN_SECOND =
      Sql.text("^(\\d{4}-\\d\\d-\\d\\d)[ T](\\d\\d:\\d\\d:\\d\\d)(?:\\.\\d+)?$");

  private static final String STARTS_WITH_DAY = Sql.text("^\\d{4}-\\d\\d-\\d\\d");

  /** Returns nothing if the cast keeps every value, or fails by itself where it cannot. */
  Optional<String> of(String value, ColumnType from, ColumnType to) {
    if (!from.supported() || !to.supported() || to.holdsAllOf(from)) {
      return Optional.empty();
    }
    boolean nullable = from.acceptsNull() && !isFlagged(from);
    StorageType source = shape(from);
    Optional<String> kept;
    if (source instanceof StorageType.Array || source instanceof StorageType.Mapping) {
      kept = ofElements(value, from, to);
    } else if (source instanceof StorageType.Tuple tuple) {
      kept = ofTuple(nullable ? "assumeNotNull(" + value + ")" : value, tuple, to);
    } else {
      kept = ofScalar(value, from, to).map(condition -> "ifNull(" + condition + ", 0)");
    }
    return kept.map(sql -> nullable ? "(isNull(%s) OR %s)".formatted(value, sql) : sql);
  }

  private Optional<String> ofElements(String value, ColumnType from, ColumnType to) {
    ColumnType source = element(from);
    ColumnType target = element(to);
    if (source == null || target == null) {
      return Optional.empty();
    }
    // An inner type is shorter, so each depth has its own name.
    String element = "_e" + from.text().length();
    String array =
        from.base() instanceof StorageType.Mapping
            ? "arrayZip(mapKeys(%1$s), mapValues(%1$s))".formatted(value)
            : value;
    return of(element, source, target)
        .map(kept -> "arrayAll(%s -> %s, %s)".formatted(element, kept, array));
  }

  private static @Nullable ColumnType element(ColumnType type) {
    if (shape(type) instanceof StorageType.Mapping map) {
      return ColumnType.parse(TypeText.tuple(List.of(), List.of(map.key(), map.value())));
    }
    return shape(type) instanceof StorageType.Array array ? array.element() : null;
  }

  private Optional<String> ofTuple(String value, StorageType.Tuple from, ColumnType type) {
    if (!(shape(type) instanceof StorageType.Tuple to)) {
      return Optional.empty();
    }
    boolean named = !from.names().isEmpty() && !to.names().isEmpty();
    if (named && Collections.disjoint(from.names(), to.names())) {
      // Some releases go by position then, and others give the defaults.
      return Optional.of(sameText(value, Sql.cast(value, type.bare().text())));
    }
    List<String> conditions = new ArrayList<>();
    for (int i = 0; i < from.elements().size(); i++) {
      int place = named ? to.names().indexOf(from.names().get(i)) : i;
      if (place >= 0 && place < to.elements().size()) {
        String element = "tupleElement(%s, %s)".formatted(value, i + 1);
        of(element, from.elements().get(i), to.elements().get(place)).ifPresent(conditions::add);
      }
    }
    return conditions.stream().reduce((a, b) -> "(" + a + " AND " + b + ")");
  }

  private Optional<String> ofScalar(String x, ColumnType from, ColumnType to) {
    StorageType source = from.base();
    StorageType target = shape(to);
    if (target instanceof StorageType.Array && from.isText()) {
      String wide = to.text().replaceAll("\\bU?Int(8|16|32|64|128)\\b", "Int256");
      return wide.equals(to.text())
          ? Optional.empty()
          : Optional.of(sameText(Sql.cast(x, wide), Sql.cast(x, to.text())));
    }
    if (!(target instanceof StorageType.Fixed) || from.bare().equals(to.bare())) {
      return Optional.empty();
    }
    String y = Sql.cast(x, "Nullable(" + to.bare() + ")");
    if (from.isText() || source instanceof StorageType.FixedString) {
      // An empty text stands for no value.
      return ofText(x, y, to).map(kept -> "(empty(%s) OR %s)".formatted(x, kept));
    }
    if (source instanceof StorageType.Dynamic || source instanceof StorageType.Variant) {
      return isNumber(target) ? ofText("toString(" + x + ")", y, to) : Optional.empty();
    }
    if (isNumber(source) && isNumber(target)) {
      return to.holdsAllOf(from.bare()) ? Optional.empty() : ofNumber(x, y, from, target);
    }
    if (from.isTime() && to.isTime()) {
      return to.holdsAllOf(from.bare()) ? Optional.empty() : ofTime(x, y, source, target);
    }
    if (source instanceof StorageType.Time && target instanceof StorageType.Time) {
      return Optional.of(mayRound ? near(x, y) : x + " = " + y);
    }
    if (from.isInteger() && target instanceof StorageType.Enumeration labels) {
      return Optional.of(
          labels.codes().values().stream()
              .map(String::valueOf)
              .collect(Collectors.joining(", ", x + " IN (", ")")));
    }
    if (from.isInteger() && target.equals(new StorageType.Ip(4))) {
      return Optional.of("%s = toUInt32(%s)".formatted(x, y));
    }
    if (source instanceof StorageType.Enumeration && target instanceof StorageType.Enumeration) {
      return Optional.of(sameText(x, y));
    }
    if (source instanceof StorageType.Enumeration && to.isInteger()) {
      return Optional.of("toInt16(%s) = %s".formatted(x, y));
    }
    if (isNumber(source) && target instanceof StorageType.Date) {
      // A large number is taken for seconds.
      return Optional.of("(%s OR %s BETWEEN 0 AND 4294967295)".formatted(near(x, y), x));
    }
    boolean epoch = (isNumber(source) && to.isTime()) || (from.isTime() && isNumber(target));
    return epoch ? Optional.of(near(x, y)) : Optional.empty();
  }

  private Optional<String> ofNumber(String x, String y, ColumnType from, StorageType target) {
    StorageType source = from.base();
    if (target instanceof StorageType.Decimal to && !from.isFloat()) {
      boolean cuts = source instanceof StorageType.Decimal decimal && decimal.scale() > to.scale();
      return cuts && !mayRound ? Optional.of(sameText(x, y)) : Optional.empty();
    }
    if (from.isInteger() || source instanceof StorageType.Bool) {
      boolean rounds = mayRound && target instanceof StorageType.Floating;
      return Optional.of(rounds ? "isFinite(" + y + ")" : x + " = " + y);
    }
    if (target instanceof StorageType.Floating) {
      if (mayRound) {
        return from.isFloat() ? Optional.of(sameFiniteness(x, y)) : Optional.empty();
      }
      // 0.1 is kept if it still reads 0.1.
      return Optional.of(
          from.isFloat()
              ? "(%s = %s OR %s)".formatted(x, y, sameText(x, y))
              : "%s = accurateCastOrNull(toString(%s), %s)"
                  .formatted(x, y, Sql.text(from.bare().text())));
    }
    if (mayRound) {
      return Optional.of(near(x, y));
    }
    if (target instanceof StorageType.Decimal) {
      return Optional.of("(%s = toFloat64(%s) OR %s)".formatted(x, y, sameText(x, y)));
    }
    return Optional.of(from.isFloat() ? x + " = " + y : sameText(x, "toInt256(" + y + ")"));
  }

  /** A time that goes into a date is meant to lose its time of day. */
  private Optional<String> ofTime(String x, String y, StorageType from, StorageType to) {
    if (from instanceof StorageType.DateTime && to instanceof StorageType.DateTime) {
      return Optional.of(mayRound ? near(x, y) : x + " = " + y);
    }
    if (from instanceof StorageType.DateTime time && time.width() == 4) {
      return Optional.empty();
    }
    // Zero stands for no time, and in some zones it lies before the first day.
    return Optional.of(
        "(toFloat64(%1$s) = 0 OR left(toString(%1$s), 10) = left(toString(%2$s), 10))"
            .formatted(x, y));
  }

  /** A text that cannot be parsed fails the cast, or becomes NULL where the type takes that. */
  private Optional<String> ofText(String x, String y, ColumnType to) {
    StorageType target = to.base();
    String parsed = "isNotNull(" + y + ")";
    if (to.isInteger()) {
      return Optional.of("(%s OR toInt256OrNull(%s) = %s)".formatted(sameText(x, y), x, y));
    }
    if (target instanceof StorageType.Decimal) {
      String wide = "toDecimal256OrNull(" + x + ", 38)";
      return Optional.of(
          "(%s OR %s)".formatted(sameText(x, y), mayRound ? near(wide, y) : sameText(wide, y)));
    }
    if (target instanceof StorageType.Floating number && number.width() < 8) {
      String wide = "toFloat64OrNull(" + x + ")";
      return Optional.of(
          mayRound
              ? sameFiniteness(wide, y)
              : "(%s = %s OR %s)".formatted(wide, y, sameText(wide, y)));
    }
    if (target instanceof StorageType.FixedString fixed) {
      return Optional.of("length(%s) = %s".formatted(x, fixed.width()));
    }
    if (to.isTime()) {
      String text = "toString(" + x + ")";
      return Optional.of(
          "%s AND (NOT match(%s, %s) OR %s)"
              .formatted(parsed, text, STARTS_WITH_DAY, readsAs(text, y, target)));
    }
    return to.acceptsNull() ? Optional.of(parsed) : Optional.empty();
  }

  /** A zone in the text may shift the day, so then only the year is compared. */
  private String readsAs(String text, String y, StorageType target) {
    if (target instanceof StorageType.Date) {
      return "startsWith(%s, toString(%s))".formatted(text, y);
    }
    return ("if(match(%1$s, %3$s), extractGroups(%1$s, %3$s)"
            + " = extractGroups(ifNull(toString(%2$s), ''), %3$s),"
            + " abs(toInt32OrZero(left(%1$s, 4)) - toYear(%2$s)) <= 1)")
        .formatted("ifNull(" + text + ", '')", y, mayRound ? PLAIN_SECOND : PLAIN_TIME);
  }

  private static boolean isNumber(StorageType type) {
    return type instanceof StorageType.Int
        || type instanceof StorageType.Bool
        || type instanceof StorageType.Floating
        || type instanceof StorageType.Decimal;
  }

  /** Whether it is the tuple that stands for a Nullable array, map or tuple. */
  private static boolean isFlagged(ColumnType type) {
    return type.shape() instanceof StorageType.OrNull nullable && nullable.asTuple();
  }

  private static StorageType shape(ColumnType type) {
    return type.shape() instanceof StorageType.OrNull nullable && nullable.asTuple()
        ? new StorageType.Tuple(List.of(), List.of(ColumnType.parse("Bool"), nullable.inner()))
        : type.base();
  }

  private static String sameText(String x, String y) {
    return "toString(%s) = toString(%s)".formatted(x, y);
  }

  private static String sameFiniteness(String x, String y) {
    return "isFinite(%s) = isFinite(%s)".formatted(x, y);
  }

  private static String near(String x, String y) {
    return "abs(toFloat64(%s) - toFloat64(%s)) < 1".formatted(x, y);
  }
}
