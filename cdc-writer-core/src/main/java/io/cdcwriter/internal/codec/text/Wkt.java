package io.cdcwriter.internal.codec.text;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.type.ColumnType;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads two-dimensional well-known text, such as {@code POINT(1 2)}, into lists of points. */
public final class Wkt {
  private static final Pattern TOKEN = Pattern.compile("\\s*+([(),]|[^\\s(),]++|$)");

  private final Matcher tokens;
  private String token = "";

  private Wkt(String text) {
    tokens = TOKEN.matcher(text);
    advance();
  }

  /** Returns how many lists lie around a geo type's points, or -1 for any other type. */
  public static int depth(ColumnType type) {
    return switch (type.text()) {
      case "Point" -> 0;
      case "Ring", "LineString", "MultiPoint" -> 1;
      case "Polygon", "MultiLineString" -> 2;
      case "MultiPolygon" -> 3;
      default -> -1;
    };
  }

  /** A Ring is spelled as a polygon without holes. */
  public static List<?> parse(String text, ColumnType type) throws BadValueException {
    Wkt wkt = new Wkt(text);
    boolean ring = type.text().equals("Ring");
    boolean wrapped = ring || depth(type) == 0;
    wkt.expect(ring ? "Polygon" : type.text());
    List<?> shape = wkt.accept("EMPTY") ? List.of() : wkt.list(depth(type) + (wrapped ? 1 : 0));
    wkt.expect("");
    if (wrapped && shape.size() != 1) {
      throw malformed();
    }
    return wrapped ? (List<?>) shape.get(0) : shape;
  }

  private List<?> list(int depth) throws BadValueException {
    List<List<?>> parts = new ArrayList<>();
    expect("(");
    do {
      parts.add(depth == 1 ? point() : list(depth - 1));
    } while (accept(","));
    expect(")");
    return parts;
  }

  /** Leaves the coordinates as text, for Float64 to check. */
  private List<String> point() throws BadValueException {
    boolean bracketed = accept("(");
    List<String> coordinates = List.of(advance(), advance());
    if (bracketed) {
      expect(")");
    }
    return coordinates;
  }

  private String advance() {
    String previous = token;
    token = tokens.find() ? tokens.group(1) : "";
    return previous;
  }

  private boolean accept(String expected) {
    boolean found = token.equalsIgnoreCase(expected);
    if (found) {
      advance();
    }
    return found;
  }

  private void expect(String expected) throws BadValueException {
    if (!accept(expected)) {
      throw malformed();
    }
  }

  private static BadValueException malformed() {
    return new BadValueException(
        "the text is not this shape in two-dimensional WKT; an SRID or a height needs a String");
  }
}
