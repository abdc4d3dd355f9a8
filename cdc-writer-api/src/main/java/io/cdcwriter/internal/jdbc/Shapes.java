package io.cdcwriter.internal.jdbc;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Geometries and sparse vectors as Debezium's structs. A member that is NULL is left out. */
final class Shapes {
  private static final Pattern NUMBER = Pattern.compile("[^()\\[\\]{}<>,:/]+");

  // The kinds of shape in well-known binary, and PostGIS's flag for an SRID after the kind.
  private static final int POINT = 1;
  private static final int LINE_STRING = 2;
  private static final int POLYGON = 3;
  private static final int HAS_SRID = 0x20000000;

  private Shapes() {}

  static Map<String, Object> ofPostgres(String type, String text) {
    double[] n = numbers(text);
    return switch (type) {
      case "point" -> point(n[0], n[1]);
      case "circle" -> Map.of("center", point(n[0], n[1]), "radius", n[2]);
      case "line" -> Map.of("a", n[0], "b", n[1], "c", n[2]);
      case "lseg" -> shape(wkb(LINE_STRING, n), "type", type);
      case "path" ->
          shape(wkb(LINE_STRING, n), "type", type, "closed", String.valueOf(text.startsWith("(")));
      case "box" ->
          shape(
              wkb(POLYGON, n[0], n[1], n[0], n[3], n[2], n[3], n[2], n[1], n[0], n[1]),
              "type",
              type);
      default -> shape(wkb(POLYGON, ring(n)), "type", type);
    };
  }

  static Map<String, Object> ofPostgis(String hex) {
    byte[] wkb = HexFormat.of().parseHex(hex);
    ByteBuffer header = ordered(wkb);
    return (header.getInt(1) & HAS_SRID) == 0
        ? Map.of("wkb", wkb)
        : Map.of("wkb", wkb, "srid", header.getInt(5));
  }

  /** MySQL stores an SRID, and then well-known binary. */
  static Map<String, Object> ofMysql(byte[] stored, boolean withCoordinates) {
    byte[] wkb = Arrays.copyOfRange(stored, Integer.BYTES, stored.length);
    Map<String, Object> shape = new LinkedHashMap<>(Map.of("wkb", wkb));
    int srid = ByteBuffer.wrap(stored).order(LITTLE_ENDIAN).getInt();
    if (srid != 0) {
      shape.put("srid", srid);
    }
    ByteBuffer body = ordered(wkb);
    if (withCoordinates && body.getInt(1) == POINT) {
      shape.put("x", body.getDouble(5));
      shape.put("y", body.getDouble(5 + Double.BYTES));
    }
    return shape;
  }

  static Map<String, Object> ofSparseVector(String text) {
    double[] n = numbers(text);
    Map<Integer, Double> vector = new LinkedHashMap<>();
    for (int i = 0; i < n.length - 1; i += 2) {
      vector.put((int) n[i], n[i + 1]);
    }
    return Map.of("dimensions", (int) n[n.length - 1], "vector", vector);
  }

  private static double[] numbers(String text) {
    return NUMBER.matcher(text).results().mapToDouble(n -> Double.parseDouble(n.group())).toArray();
  }

  private static ByteBuffer ordered(byte[] wkb) {
    return ByteBuffer.wrap(wkb).order(wkb[0] == 0 ? BIG_ENDIAN : LITTLE_ENDIAN);
  }

  private static Map<String, Object> point(double x, double y) {
    return Map.of("x", x, "y", y, "wkb", wkb(POINT, x, y));
  }

  private static Map<String, Object> shape(byte[] wkb, String... notes) {
    Map<String, String> extensions = new LinkedHashMap<>();
    for (int i = 0; i < notes.length; i += 2) {
      extensions.put(notes[i], notes[i + 1]);
    }
    return Map.of("wkb", wkb, "extensions", extensions);
  }

  /** Repeats the first point at the end, unless it is there. */
  private static double[] ring(double... n) {
    if (n[0] == n[n.length - 2] && n[1] == n[n.length - 1]) {
      return n;
    }
    double[] closed = Arrays.copyOf(n, n.length + 2);
    System.arraycopy(n, 0, closed, n.length, 2);
    return closed;
  }

  private static byte[] wkb(int kind, double... coordinates) {
    // The byte order and the kind; then a polygon counts its rings, and all but a point its points.
    ByteBuffer out =
        ByteBuffer.allocate(1 + kind * Integer.BYTES + coordinates.length * Double.BYTES);
    out.order(LITTLE_ENDIAN).put((byte) 1).putInt(kind);
    if (kind == POLYGON) {
      out.putInt(1);
    }
    if (kind != POINT) {
      out.putInt(coordinates.length / 2);
    }
    out.asDoubleBuffer().put(coordinates);
    return out.array();
  }
}
