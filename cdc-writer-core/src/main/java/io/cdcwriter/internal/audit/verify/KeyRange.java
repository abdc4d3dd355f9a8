package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.CdcException;
import io.cdcwriter.internal.audit.table.AuditedTable;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.sql.Sql;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Writes a key range as SQL, which the server applies to the source and the table alike. */
final class KeyRange {
  private KeyRange() {}

  static String condition(AuditedTable audited, Column column) {
    List<String> conditions = new ArrayList<>(List.of("1"));
    Object first = audited.scope().first();
    Object last = audited.scope().last();
    String from = first == null ? null : literal(column, audited.asStored(column, first));
    String to = last == null ? null : literal(column, audited.asStored(column, last));
    if (from != null) {
      conditions.add(Sql.name(column.name()) + " >= " + from);
    }
    if (to != null) {
      conditions.add(Sql.name(column.name()) + " <= " + to);
    }
    if (from != null
        && to != null
        && audited.select("SELECT 1 WHERE " + from + " <= " + to).isEmpty()) {
      throw new CdcException("the key range ends before it starts");
    }
    return String.join(" AND ", conditions);
  }

  private static String literal(Column column, Object value) {
    String sql;
    if (value instanceof Instant time) {
      String utc = time.toString().replace('T', ' ').replace("Z", "");
      sql = "toDateTime64(%s, %s, 'UTC')".formatted(Sql.text(utc), column.type().fractionDigits());
    } else if (value instanceof ByteBuffer bytes) {
      sql = "unhex('" + HexFormat.of().formatHex(Values.bytesOf(bytes)) + "')";
    } else if (value instanceof Comparable && !(value instanceof Duration)) {
      sql =
          Sql.text(value instanceof BigDecimal number ? number.toPlainString() : value.toString());
    } else {
      throw new CdcException("a key of type " + column.type() + " cannot be limited to a range");
    }
    return "CAST(" + sql + ", " + Sql.text(column.type().text()) + ")";
  }
}
