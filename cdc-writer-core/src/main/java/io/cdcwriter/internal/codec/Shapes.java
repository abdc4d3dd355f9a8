package io.cdcwriter.internal.codec;

import io.cdcwriter.internal.codec.TypeSyntax.Argument;
import io.cdcwriter.internal.codec.TypeSyntax.Member;
import io.cdcwriter.internal.codec.TypeSyntax.Numeral;
import io.cdcwriter.internal.codec.TypeSyntax.Quoted;
import io.cdcwriter.internal.codec.TypeSyntax.Skip;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives a type's syntax its meaning. */
final class Shapes {
  private static final Shape UNSUPPORTED = new Shape.Unsupported("");

  /** Zones of the tz database that the JDK leaves out. */
  private static final Map<String, String> ZONE_ALIASES =
      Map.of("EST", "-05:00", "MST", "-07:00", "HST", "-10:00", "ROC", "Asia/Taipei");

  /** In the order of their discriminators, which is not that of their names. */
  private static final List<String> GEOMETRIES =
      List.of(
          "LineString",
          "MultiLineString",
          "MultiPolygon",
          "Point",
          "Polygon",
          "Ring",
          "MultiPoint");

  private final TypeSyntax syntax;
  private final List<Argument> arguments;
  private int used;
  private boolean supported = true;

  private Shapes(TypeSyntax syntax) {
    this.syntax = syntax;
    this.arguments = syntax.arguments();
  }

  static ColumnType resolve(TypeSyntax syntax) {
    Shapes shapes = new Shapes(syntax);
    Shape shape = shapes.shape();
    if (shapes.hasMore() && !(shape instanceof Shape.Unsupported)) {
      throw shapes.malformed();
    }
    return new ColumnType(syntax.text(), shapes.supported ? shape : UNSUPPORTED);
  }

  private Shape shape() {
    String family = syntax.family();
    return switch (family) {
      case "Int8", "Int16", "Int32", "Int64", "Int128", "Int256" ->
          new Shape.Int(Integer.parseInt(family.substring(3)) / 8, true);
      case "UInt8", "UInt16", "UInt32", "UInt64", "UInt128", "UInt256" ->
          new Shape.Int(Integer.parseInt(family.substring(4)) / 8, false);
      case "Bool" -> new Shape.Bool(1);
      case "BFloat16" -> new Shape.Floating(2);
      case "Float32" -> new Shape.Floating(4);
      case "Float64" -> new Shape.Floating(8);
      case "Decimal" -> decimal(hasMore() ? number(1, 76) : 10);
      case "Decimal32" -> decimal(9);
      case "Decimal64" -> decimal(18);
      case "Decimal128" -> decimal(38);
      case "Decimal256" -> decimal(76);
      case "String" -> new Shape.Text();
      case "FixedString" -> new Shape.FixedString(number(1, 0xFFFFFF));
      case "UUID" -> new Shape.Uuid(16);
      case "IPv4" -> new Shape.Ip(4);
      case "IPv6" -> new Shape.Ip(16);
      case "Enum", "Enum8", "Enum16" -> enumeration();
      case "Date" -> new Shape.Date(2);
      case "Date32" -> new Shape.Date(4);
      case "DateTime", "DateTime32" -> new Shape.DateTime(4, 0, zone());
      case "DateTime64" -> new Shape.DateTime(8, hasMore() ? number(0, 9) : 3, zone());
      case "Time" -> new Shape.Time(4, 0);
      case "Time64" -> new Shape.Time(8, hasMore() ? number(0, 9) : 3);
      case "Nothing" -> new Shape.Nothing(1);
      case "Nullable" -> new Shape.OrNull(type(), false);
      case "LowCardinality" -> lowCardinality();
      case "Array" -> new Shape.Array(type());
      case "Map" -> new Shape.Mapping(type(), type());
      case "Tuple" -> tupleOrNull();
      case "Nested" ->
          new Shape.Array(new ColumnType("Tuple" + syntax.text().substring(6), tuple()));
      case "Variant" -> variant();
      case "Dynamic" -> dynamic();
      case "JSON" -> json();
      case "SimpleAggregateFunction" -> {
        next(Member.class);
        yield type().shape();
      }
      case "Point" -> ColumnType.parse("Tuple(Float64, Float64)").shape();
      case "Ring", "LineString", "MultiPoint" -> new Shape.Array(ColumnType.parse("Point"));
      case "Polygon" -> new Shape.Array(ColumnType.parse("Ring"));
      case "MultiLineString" -> new Shape.Array(ColumnType.parse("LineString"));
      case "MultiPolygon" -> new Shape.Array(ColumnType.parse("Polygon"));
      case "Geometry" -> new Shape.Variant(GEOMETRIES.stream().map(ColumnType::parse).toList());
      default -> UNSUPPORTED;
    };
  }

  private Shape decimal(int precision) {
    return new Shape.Decimal(precision, hasMore() ? number(0, precision) : 0);
  }

  private Shape enumeration() {
    int limit = syntax.family().equals("Enum8") ? Byte.MAX_VALUE : Short.MAX_VALUE;
    Map<String, Integer> codes = new LinkedHashMap<>();
    int code = 0;
    do {
      Quoted label = next(Quoted.class);
      String number = label.number();
      code = inRange(number == null ? Integer.toString(code + 1) : number, -limit - 1, limit);
      if (codes.put(label.text(), code) != null) {
        throw malformed();
      }
    } while (hasMore());
    boolean wide =
        syntax.family().equals("Enum16")
            || codes.values().stream().anyMatch(each -> each != each.byteValue());
    return new Shape.Enumeration(wide ? 2 : 1, Collections.unmodifiableMap(codes));
  }

  private @Nullable ZoneId zone() {
    if (!hasMore()) {
      return null;
    }
    try {
      return ZoneId.of(next(Quoted.class).text().replace("Fixed/UTC", ""), ZONE_ALIASES);
    } catch (DateTimeException unknownToThisJvm) {
      supported = false;
      return null;
    }
  }

  private Shape lowCardinality() {
    ColumnType inner = type();
    supported &= inner.base() instanceof Shape.Fixed || inner.base() instanceof Shape.Text;
    supported &= !(inner.shape() instanceof Shape.LowCardinality);
    return new Shape.LowCardinality(inner);
  }

  private Shape tupleOrNull() {
    Shape.Tuple tuple = tuple();
    return tuple.names().equals(TypeText.OR_NULL_NAMES)
            && tuple.elements().get(0).shape() instanceof Shape.Bool
            && tuple.elements().get(1).isComposite()
        ? new Shape.OrNull(tuple.elements().get(1), true)
        : tuple;
  }

  private Shape.Tuple tuple() {
    List<String> names = new ArrayList<>();
    List<ColumnType> elements = new ArrayList<>();
    while (hasMore()) {
      Member member = next(Member.class);
      elements.add(child(member));
      if (member.name() != null) {
        names.add(member.name());
      }
    }
    if (!names.isEmpty() && names.size() != elements.size()) {
      throw malformed();
    }
    return new Shape.Tuple(List.copyOf(names), List.copyOf(elements));
  }

  private Shape variant() {
    return new Shape.Variant(
        Stream.generate(this::type)
            .limit(arguments.size())
            .sorted(Comparator.comparing(ColumnType::text))
            .toList());
  }

  private Shape dynamic() {
    while (hasMore()) {
      next(TypeSyntax.Option.class);
    }
    return new Shape.Dynamic();
  }

  private Shape json() {
    Map<String, ColumnType> typedPaths = new LinkedHashMap<>();
    List<String> skipped = new ArrayList<>();
    List<Pattern> skipPatterns = new ArrayList<>();
    while (hasMore()) {
      Argument argument = next(Argument.class);
      if (argument instanceof Member member && member.name() != null) {
        typedPaths.put(member.name(), child(member));
      } else if (argument instanceof Skip skip && !skip.isPattern()) {
        skipped.add(skip.path());
      } else if (argument instanceof Skip skip) {
        try {
          skipPatterns.add(Pattern.compile(skip.path()));
        } catch (PatternSyntaxException onlyForRe2) {
          supported = false;
        }
      } else if (!(argument instanceof TypeSyntax.Option)) {
        throw malformed();
      }
    }
    return new Shape.Json(
        Collections.unmodifiableMap(typedPaths), List.copyOf(skipped), List.copyOf(skipPatterns));
  }

  private ColumnType type() {
    Member member = next(Member.class);
    if (member.name() != null) {
      throw malformed();
    }
    return child(member);
  }

  private ColumnType child(Member member) {
    ColumnType child = resolve(member.type());
    supported &= child.supported();
    return child;
  }

  private int number(int min, int max) {
    return inRange(next(Numeral.class).digits(), min, max);
  }

  private int inRange(String digits, int min, int max) {
    double number = Double.parseDouble(digits);
    if (number < min || number > max || number != Math.rint(number)) {
      throw malformed();
    }
    return (int) number;
  }

  private boolean hasMore() {
    return used < arguments.size();
  }

  private <A extends Argument> A next(Class<A> kind) {
    if (!hasMore() || !kind.isInstance(arguments.get(used))) {
      throw malformed();
    }
    return kind.cast(arguments.get(used++));
  }

  private IllegalArgumentException malformed() {
    return new IllegalArgumentException(
        "Not a ClickHouse type: wrong arguments for " + syntax.family());
  }
}
