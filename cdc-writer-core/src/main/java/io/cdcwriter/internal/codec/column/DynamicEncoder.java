package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Wire;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.TypedValue;
import io.cdcwriter.internal.codec.value.NaturalTypes;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Dynamic. A value is stored under the type that follows from its Java class. */
final class DynamicEncoder extends UnionEncoder {
  private final Map<String, Member> byType = new HashMap<>();

  DynamicEncoder(EncodeContext context, int expectedRows) {
    super(context, expectedRows);
  }

  @Override
  int nullIndex() {
    return members.size();
  }

  @Override
  void append(@Nullable Object value) throws BadValueException {
    if (value == null) {
      appendDefault();
      return;
    }
    String type = NaturalTypes.of(value);
    Member member = byType.get(type);
    if (member == null) {
      member = addMember(ColumnType.parse(type));
      byType.put(type, member);
    }
    appendTo(member, value instanceof TypedValue typed ? typed.value() : value);
  }

  @Override
  void truncate(int rows) {
    super.truncate(rows);
    while (!members.isEmpty() && members.get(members.size() - 1).rows == 0) {
      Member unused = members.remove(members.size() - 1);
      byType.remove(unused.type.text());
      unused.values.release();
    }
  }

  @Override
  long size() {
    long size = super.size() + Wire.varIntSize(members.size());
    for (Member member : members) {
      size += Wire.stringSize(member.type.text());
    }
    return size;
  }

  @Override
  void writePrefix(OutputStream out) throws IOException {
    Wire.writeLong(out, Wire.DYNAMIC_FLATTENED);
    Wire.writeVarInt(out, members.size());
    for (Member member : members) {
      Wire.writeString(out, member.type.text());
    }
    super.writePrefix(out);
  }
}
