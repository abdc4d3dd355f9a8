package io.cdcwriter.internal.codec.type;

import io.cdcwriter.internal.codec.type.TypeSyntax.Argument;
import io.cdcwriter.internal.codec.type.TypeSyntax.Member;
import io.cdcwriter.internal.codec.type.TypeSyntax.Numeral;
import io.cdcwriter.internal.codec.type.TypeSyntax.Quoted;
import io.cdcwriter.internal.codec.type.TypeSyntax.Skip;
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
final class StorageTypes {
  private static final StorageType UNSUPPORTED = new StorageType.Unsupported("");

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

  private StorageTypes(TypeSyntax syntax) {
    this.syntax = syntax;
    this.arguments = syntax.arguments();
  }

  static ColumnType resolve(TypeSyntax syntax) {
    StorageTypes shapes = new StorageTypes(syntax);
    StorageType shape = shapes.shape();
    if (shapes.hasMore() && !(shape instanceof StorageType.Unsupported)) {
      throw shapes.malformed();
    }
    return new ColumnType(syntax.text(), shapes.supported ? shape : UNSUPPORTED);
  }

  private StorageType shape() {
    String family = syntax.family();
    return switch (family) {
      case "Int8", "Int16", "Int32", "Int64", "Int128", "Int256" ->
          new StorageType.Int(Integer.parseInt(family.substring(3)) / 8, true);
      case "UInt8", "UInt16", "UInt32", "UInt64", "UInt128", "UInt256" ->
          new StorageType.Int(Integer.parseInt(family.substring(4)) / 8, false);
      case "Bool" -> new StorageType.Bool(1);
      case "BFloat16" -> new StorageType.Floating(2);
      case "Float32" -> new StorageType.Floating(4);
      case "Float64" -> new StorageType.Floating(8);
      case "Decimal" -> decimal(hasMore() ? number(1, 76) : 10);
      case "Decimal32" -> decimal(9);
      case "Decimal64" -> decimal(18);
      case "Decimal128" -> decimal(38);
      case "Decimal256" -> decimal(76);
      case "String" -> new StorageType.Text();
      case "FixedString" -> new StorageType.FixedString(number(1, 0xFFFFFF));
      case "UUID" -> new StorageType.Uuid(16);
      case "IPv4" -> new StorageType.Ip(4);
      case "IPv6" -> new StorageType.Ip(16);
      case "Enum", "Enum8", "Enum16" -> enumeration();
      case "Date" -> new StorageType.Date(2);
      case "Date32" -> new StorageType.Date(4);
      case "DateTime", "DateTime32" -> new StorageType.DateTime(4, 0, zone());
      case "DateTime64" -> new StorageType.DateTime(8, hasMore() ? number(0, 9) : 3, zone());
      case "Time" -> new StorageType.Time(4, 0);
      case "Time64" -> new StorageType.Time(8, hasMore() ? number(0, 9) : 3);
      case "Nothing" -> new StorageType.Nothing(1);
      case "Nullable" -> new StorageType.OrNull(type(), false);
      case "LowCardinality" -> lowCardinality();
      case "Array" -> new StorageType.Array(type());
      case "Map" -> new StorageType.Mapping(type(), type());
      case "Tuple" -> tupleOrNull();
      case "Nested" ->
          new StorageType.Array(new ColumnType("Tuple" + syntax.text().substring(6), tuple()));
      case "Variant" -> variant();
      case "Dynamic" -> dynamic();
      case "JSON" -> json();
      case "SimpleAggregateFunction" -> {
        next(Member.class);
        yield type().shape();
      }
      case "Point" -> ColumnType.parse("Tuple(Float64, Float64)").shape();
      case "Ring", "LineString", "MultiPoint" -> new StorageType.Array(ColumnType.parse("Point"));
      case "Polygon" -> new StorageType.Array(ColumnType.parse("Ring"));
      case "MultiLineString" -> new StorageType.Array(ColumnType.parse("LineString"));
      case "MultiPolygon" -> new StorageType.Array(ColumnType.parse("Polygon"));
      case "Geometry" ->
          new StorageType.Variant(GEOMETRIES.stream().map(ColumnType::parse).toList());
      default -> UNSUPPORTED;
    };
  }

  private StorageType decimal(int precision) {
    return new StorageType.Decimal(precision, hasMore() ? number(0, precision) : 0);
  }

  private StorageType enumeration() {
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
    return new StorageType.Enumeration(wide ? 2 : 1, Collections.unmodifiableMap(codes));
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

  private StorageType lowCardinality() {
    ColumnType inner = type();
    supported &=
        inner.base() instanceof StorageType.Fixed || inner.base() instanceof StorageType.Text;
    supported &= !(inner.shape() instanceof StorageType.LowCardinality);
    return new StorageType.LowCardinality(inner);
  }

  private StorageType tupleOrNull() {
    StorageType.Tuple tuple = tuple();
    return tuple.names().equals(TypeText.OR_NULL_NAMES)
            && tuple.elements().get(0).shape() instanceof StorageType.Bool
            && tuple.elements().get(1).isComposite()
        ? new StorageType.OrNull(tuple.elements().get(1), true)
        : tuple;
  }

  private StorageType.Tuple tuple() {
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
    return new StorageType.Tuple(List.copyOf(names), List.copyOf(elements));
  }

  private StorageType variant() {
    return new StorageType.Variant(
        Stream.generate(this::type)
            .limit(arguments.size())
            .sorted(Comparator.comparing(ColumnType::text))
            .toList());
  }

  private StorageType dynamic() {
    while (hasMore()) {
      next(TypeSyntax.Option.class);
    }
    return new StorageType.Dynamic();
  }

  private StorageType json() {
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
    return new StorageType.Json(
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
