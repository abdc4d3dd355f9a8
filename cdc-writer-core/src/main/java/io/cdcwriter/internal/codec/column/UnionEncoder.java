package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.ByteSink;
import io.cdcwriter.internal.codec.Wire;
import io.cdcwriter.internal.codec.type.ColumnType;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** What Variant and Dynamic share: each row names a member, and each member is a column. */
abstract class UnionEncoder extends Encoder {
  static final class Member {
    final int index;
    final ColumnType type;
    final Encoder values;
    int rows;

    Member(int index, ColumnType type, Encoder values) {
      this.index = index;
      this.type = type;
      this.values = values;
    }
  }

  final EncodeContext context;
  final List<Member> members = new ArrayList<>();

  /** A member's index for each row, or -1 for NULL. */
  private final ByteSink indexes;

  UnionEncoder(EncodeContext context, int expectedRows) {
    this.context = context;
    this.indexes = context.sink(4L * expectedRows);
  }

  /** Returns what stands for NULL on the wire, which is also the highest index there. */
  abstract int nullIndex();

  final Member addMember(ColumnType type) {
    Member member = new Member(members.size(), type, Encoders.create(type, context, 1));
    members.add(member);
    return member;
  }

  final void appendTo(Member member, Object value) throws BadValueException {
    member.values.append(value);
    indexes.putInt(member.index);
    member.rows++;
  }

  @Override
  final void appendDefault() throws BadValueException {
    indexes.putInt(-1);
  }

  @Override
  void truncate(int rows) {
    for (int row = rows; row < indexes.size() / 4; row++) {
      if (indexes.intAt(row) >= 0) {
        members.get(indexes.intAt(row)).rows--;
      }
    }
    indexes.resize(4 * rows);
    members.forEach(member -> member.values.truncate(member.rows));
  }

  @Override
  long size() {
    long size = Long.BYTES + (long) indexes.size() / 4 * Wire.indexWidth(nullIndex() + 1);
    for (Member member : members) {
      size += member.values.size();
    }
    return size;
  }

  @Override
  void writePrefix(OutputStream out) throws IOException {
    for (Member member : members) {
      member.values.writePrefix(out);
    }
  }

  @Override
  final void writeData(OutputStream out) throws IOException {
    Wire.writeIndexes(out, indexes, Wire.indexWidth(nullIndex() + 1), nullIndex());
    for (Member member : members) {
      member.values.writeData(out);
    }
  }

  @Override
  final void release() {
    indexes.release();
    members.forEach(member -> member.values.release());
  }
}
