package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import java.time.Instant;
import java.time.ZoneId;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the parts of a sorting key tell apart. A pure function.
 *
 * @param parts expressions over the table's columns
 */
public record KeyParts(Definition table, List<String> parts, ZoneId serverZone) {
  /** Functions that give distinct values distinct results. */
  private static final Set<String> ONE_TO_ONE =
      Set.of("tuple", "negate", "bitNot", "reverse", "hex", "toNullable");

  private static final Pattern INTEGER_CAST = Pattern.compile("to(U?Int(8|16|32|64|128|256))");

  /** A zone whose clocks have not changed since then is taken to show no time twice. */
  private static final Instant RECENT = Instant.parse("2000-01-01T00:00:00Z");

  /**
   * Returns the table's sorting key, with the expression of each column that counts as computed.
   */
  public static KeyParts of(Definition table, Predicate<Column> isComputed, ZoneId serverZone) {
    return new KeyParts(
        table,
        table.sortingKey().stream().map(part -> expand(table, part, isComputed)).toList(),
        serverZone);
  }

  public static String expand(Definition table, String expression, Predicate<Column> isComputed) {
    return Expressions.substitute(
        expression,
        name ->
            Optional.ofNullable(table.columns().get(name))
                .map(
                    column ->
                        isComputed.test(column) && !table.columnsIn(column.expression()).isEmpty()
                            ? expand(table, column.expression(), isComputed)
                            : Sql.name(name)));
  }

  /** Returns the columns that the key reads. */
  public Set<String> read() {
    return table.columnsIn(String.join(", ", parts));
  }

  /** Returns the columns in which no two rows with equal keys can differ. */
  public Set<String> whole() {
    Set<String> whole = new LinkedHashSet<>();
    parts.forEach(part -> whole.addAll(wholeIn(part)));
    return whole;
  }

  /** Returns the columns that the key reads, and of which it can take two values for one. */
  public Set<String> blurred() {
    Set<String> blurred = read();
    blurred.removeAll(whole());
    return blurred;
  }

  /** Returns the whole columns that follow every part that reads this one. */
  public Set<String> wholeAfter(String column) {
    int start = parts.size();
    while (start > 0 && !table.columnsIn(parts.get(start - 1)).contains(column)) {
      start--;
    }
    return new KeyParts(table, parts.subList(start, parts.size()), serverZone).whole();
  }

  /** Whether the key sorts this column into ranges, as it does a time into days. */
  public boolean takesRangesOf(String name) {
    Column column = table.columns().get(name);
    return (column != null && column.type().isTime())
        || parts.stream()
            .filter(part -> table.columnsIn(part).contains(name))
            .map(Expressions::outerCall)
            .allMatch(call -> call.isPresent() && call.get().function().equals("intDiv"));
  }

  private Set<String> wholeIn(String expression) {
    Fragment sql = Expressions.withoutBrackets(expression);
    if (sql.size() == 1) {
      return table.columnsIn(expression);
    }
    if (sql.split().size() > 1) {
      return wholeIn(sql.split());
    }
    if (sql.has(0, "-")) {
      return wholeIn(sql.slice(1, sql.size()).toString());
    }
    return Expressions.outerCall(expression)
        .filter(this::isOneToOne)
        .map(call -> wholeIn(call.arguments()))
        .orElse(Set.of());
  }

  private Set<String> wholeIn(List<Fragment> expressions) {
    return new KeyParts(table, expressions.stream().map(Fragment::toString).toList(), serverZone)
        .whole();
  }

  private boolean isOneToOne(Fragment.Call call) {
    List<ColumnType> inputs =
        table.columnsIn(call.arguments().toString()).stream()
            .map(table.columns()::get)
            .map(Column::type)
            .toList();
    return inputs.stream().allMatch(type -> keepsApart(call, type));
  }

  private boolean keepsApart(Fragment.Call call, ColumnType type) {
    Matcher cast = INTEGER_CAST.matcher(call.function());
    if (cast.matches()) {
      return isWholeNumber(type)
          && 8 * type.bare().minWidth() <= ColumnType.parse(cast.group(1)).bits();
    }
    return switch (call.function()) {
      case "toUnixTimestamp" -> type.isTime() && type.bare().minWidth() <= 4;
      case "toUnixTimestamp64Second" -> type.fractionDigits() <= 0;
      case "toUnixTimestamp64Milli" -> type.fractionDigits() <= 3;
      case "toUnixTimestamp64Micro" -> type.fractionDigits() <= 6;
      case "toUnixTimestamp64Nano" -> true;
      case "assumeNotNull" -> !type.acceptsNull();
      case "toString" ->
          !(type.base() instanceof StorageType.DateTime time) || showsNoTimeTwice(call, time);
      default -> ONE_TO_ONE.contains(call.function());
    };
  }

  private static boolean isWholeNumber(ColumnType type) {
    StorageType base = type.base();
    return type.isInteger()
        || (type.isTime() && type.fractionDigits() <= 0)
        || base instanceof StorageType.Uuid
        || base instanceof StorageType.Ip
        || base instanceof StorageType.Enumeration
        || base instanceof StorageType.Bool;
  }

  private boolean showsNoTimeTwice(Fragment.Call toString, StorageType.DateTime time) {
    ZoneId zone = Objects.requireNonNullElse(time.zone(), serverZone);
    if (toString.arguments().size() > 1) {
      String named = toString.arguments().get(1).value(0);
      if (!ZoneId.getAvailableZoneIds().contains(named)) {
        return false;
      }
      zone = ZoneId.of(named);
    }
    return zone.getRules().nextTransition(RECENT) == null;
  }
}
