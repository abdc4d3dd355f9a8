package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Wire;
import io.cdcwriter.internal.codec.text.Wkt;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.type.TypedValue;
import io.cdcwriter.internal.codec.value.NaturalTypes;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Variant. A value goes to the member nearest to its own type that holds it. */
final class VariantEncoder extends UnionEncoder {
  private final Map<String, List<Member>> candidatesByType = new HashMap<>();

  VariantEncoder(StorageType.Variant shape, EncodeContext context, int expectedRows) {
    super(context, expectedRows);
    shape.members().forEach(this::addMember);
  }

  @Override
  int nullIndex() {
    return Wire.VARIANT_NULL;
  }

  @Override
  void append(@Nullable Object given) throws BadValueException {
    if (given == null) {
      appendDefault();
      return;
    }
    List<Member> candidates =
        candidatesByType.computeIfAbsent(NaturalTypes.of(given), this::candidates);
    boolean saysItsType = given instanceof TypedValue || given instanceof CharSequence;
    Member chosen =
        appendToFirst(candidates, given instanceof TypedValue typed ? typed.value() : given);
    if (!saysItsType && hasTwin(chosen)) {
      throw new BadValueException("points alone do not say which shape they are; send WKT");
    }
  }

  private Member appendToFirst(List<Member> candidates, Object value) throws BadValueException {
    long changes = context.changes;
    BadValueException nearest = null;
    for (Member member : candidates) {
      context.choosing++;
      try {
        appendTo(member, value);
        return member;
      } catch (BadValueException e) {
        member.values.truncate(member.rows);
        context.changes = changes;
        nearest =
            nearest != null ? nearest : e.within("no type of the Variant fits; as " + member.type);
      } finally {
        context.choosing--;
      }
    }
    throw nearest != null ? nearest : new BadValueException("the Variant has no types");
  }

  /** Whether another geo type, as LineString is to Ring, takes the same lists of points. */
  private boolean hasTwin(Member member) {
    int depth = Wkt.depth(member.type);
    return depth >= 0 && members.stream().anyMatch(m -> m != member && Wkt.depth(m.type) == depth);
  }

  private List<Member> candidates(String naturalType) {
    ColumnType natural = ColumnType.parse(naturalType);
    return members.stream()
        .sorted(
            Comparator.<Member>comparingInt(member -> distance(natural, member.type))
                .thenComparing(member -> -fineness(member.type.base())))
        .toList();
  }

  private static int distance(ColumnType natural, ColumnType member) {
    if (natural.equals(member)) {
      return 0;
    }
    StorageType from = natural.base();
    StorageType to = member.base();
    if (from instanceof StorageType.Array a && to instanceof StorageType.Array b) {
      return 1 + distance(a.element(), b.element());
    }
    if (from instanceof StorageType.Mapping a && to instanceof StorageType.Mapping b) {
      return 1 + distance(a.value(), b.value());
    }
    if (from.getClass().equals(to.getClass())) {
      return 1;
    }
    if (isNumber(from) && isNumber(to)) {
      return to instanceof StorageType.Floating ? 3 : 2;
    }
    boolean nested = to instanceof StorageType.Json || to instanceof StorageType.Tuple;
    if (nested && (from instanceof StorageType.Mapping || from instanceof StorageType.Array)) {
      return 500;
    }
    return to instanceof StorageType.Text ? 1000 : 2000;
  }

  private static boolean isNumber(StorageType shape) {
    return shape instanceof StorageType.Int
        || shape instanceof StorageType.Decimal
        || shape instanceof StorageType.Floating;
  }

  /** Of two types that round, the one that rounds less comes first. */
  private static int fineness(StorageType shape) {
    if (shape instanceof StorageType.Array array) {
      return fineness(array.element().base());
    }
    if (shape instanceof StorageType.DateTime dateTime) {
      return dateTime.scale();
    }
    if (shape instanceof StorageType.Time time) {
      return time.scale();
    }
    return shape instanceof StorageType.Floating floating ? floating.width() : 10;
  }

  @Override
  void writePrefix(OutputStream out) throws IOException {
    Wire.writeLong(out, Wire.VARIANT_BASIC);
    super.writePrefix(out);
  }
}
