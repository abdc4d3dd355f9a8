package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.text.ValueRules;
import io.cdcwriter.internal.codec.text.ValueRules.Fallback;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.value.Containers;
import java.math.BigDecimal;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a value that its column would take, but only by changing it, as an Int32 takes the text
 * 007. Where neither side vouches for its types, every conversion of the writer is a user's choice.
 *
 * @param typed the values have the types that a database declares, so a text is nothing but text
 * @param created the writer made the table, so its types are the source's
 */
record Coercions(boolean typed, boolean created) {
  private static final Pattern INTEGER = Pattern.compile("0|-?[1-9]\\d*");
  private static final Pattern NUMERAL = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?");
  private static final Pattern SCIENTIFIC = Pattern.compile("-?[1-9](\\.\\d+)?[eE][-+]?\\d{1,3}");
  private static final Pattern BOOL = Pattern.compile("true|false");
  private static final Pattern DUMPED_BOOL = Pattern.compile("(?i)true|false|[tf10]");
  private static final Pattern UUID = Pattern.compile("[-0-9a-f]{36}");
  private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
  private static final Pattern TIME = Pattern.compile("-?\\d{2,}:\\d\\d:\\d\\d(\\.\\d+)?");
  private static final Pattern TIMESTAMP = Pattern.compile(DATE + "[ T]" + TIME + "(Z|\\+00)?");

  /** Returns what the type holds inside its arrays. */
  static StorageType leaf(ColumnType type) {
    StorageType shape = type.withoutVariant().base();
    return shape instanceof StorageType.Array array ? leaf(array.element()) : shape;
  }

  /** Returns the rules of a column that no option allows to round. */
  ValueRules unrounded(ValueRules rules) {
    return typed && created && rules.fallback() instanceof Fallback.Refuse
        ? rules.with(true, rules.losesNegativeZero(), rules.hasNullFlag())
        : rules;
  }

  /** An option that says how to read a column's values, or to replace bad ones, has the say. */
  boolean appliesTo(StorageType leaf, ValueRules rules) {
    return (typed || created)
        && !(leaf instanceof StorageType.Text)
        && rules.timePattern() == null
        && (rules.fallback() instanceof Fallback.Refuse
            || rules.fallback() instanceof Fallback.Clamp);
  }

  void check(@Nullable Object value, StorageType leaf, boolean mayRound) throws BadValueException {
    if (Containers.isList(value)) {
      for (Object element : Containers.elements(value, "a list")) {
        check(element, leaf, mayRound);
      }
    } else if (value instanceof String text && !isPlain(text, leaf)) {
      throw new BadValueException(
          "the source has a text that the column would not give back; make it a String, or"
              + " convert the source's values before they are compared");
    } else if (!mayRound && isRounded(value, leaf)) {
      throw new BadValueException(
          "the number has more digits than the column keeps; use a finer type, or name the column"
              + " in the table option round");
    }
  }

  private boolean isPlain(String text, StorageType leaf) {
    if (!typed && text.startsWith("[")) {
      return true; // An array, as JSON.
    }
    if (leaf instanceof StorageType.Floating || leaf instanceof StorageType.Decimal) {
      return isPlainNumber(text, leaf);
    }
    Pattern plain = spelling(leaf);
    return plain == null || plain.matcher(text).matches();
  }

  private @Nullable Pattern spelling(StorageType leaf) {
    if (leaf instanceof StorageType.Int) {
      return INTEGER;
    } else if (leaf instanceof StorageType.Bool) {
      return typed ? BOOL : DUMPED_BOOL;
    } else if (!typed || !created) {
      return null;
    } else if (leaf instanceof StorageType.Uuid) {
      return UUID;
    } else if (leaf instanceof StorageType.Date) {
      return DATE;
    } else if (leaf instanceof StorageType.Time) {
      return TIME;
    }
    return leaf instanceof StorageType.DateTime ? TIMESTAMP : null;
  }

  private boolean isPlainNumber(String text, StorageType leaf) {
    if (NUMERAL.matcher(text).matches()) {
      int point = text.indexOf('.');
      return !typed
          || point < 0
          || !text.endsWith("0")
          || (leaf instanceof StorageType.Decimal decimal
              && decimal.scale() == text.length() - point - 1);
    }
    if (SCIENTIFIC.matcher(text).matches() && (!typed || leaf instanceof StorageType.Floating)) {
      // Nothing prints an exponent for a number between these.
      double size = Math.abs(Double.parseDouble(text));
      return size < 1e-3 || size >= 1e6;
    }
    return Numbers.nonFinite(text) != null;
  }

  /** A double is inexact anyway, and a Float32 for it is a common choice. */
  private static boolean isRounded(@Nullable Object value, StorageType leaf)
      throws BadValueException {
    boolean digits =
        value instanceof String text
            ? Numbers.isNumeral(text)
            : value instanceof Number && !(value instanceof Double || value instanceof Float);
    if (!digits || !(leaf instanceof StorageType.Floating floating) || floating.width() == 8) {
      return false;
    }
    BigDecimal number = Numbers.exact(value);
    float nearest = number.floatValue();
    return Float.isFinite(nearest)
        && !Numbers.keeps(nearest, number)
        && number.compareTo(new BigDecimal(Numbers.shortest(nearest))) != 0;
  }
}
