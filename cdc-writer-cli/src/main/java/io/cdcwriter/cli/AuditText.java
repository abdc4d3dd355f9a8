package io.cdcwriter.cli;

import io.cdcwriter.audit.Explanation;
import io.cdcwriter.audit.Explanation.StoredRow;
import io.cdcwriter.audit.Explanation.Verdict;
import io.cdcwriter.audit.MergeTest;
import io.cdcwriter.audit.TableAudit;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Prints what an audit does and finds. */
public final class AuditText {
  private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

  private AuditText() {}

  static <T> T withProgress(Shell shell, TableAudit audit, Function<TableAudit, T> work) {
    try (Progress progress = new Progress(shell)) {
      return work.apply(audit.onProgress(progress::show));
    }
  }

  /** Escapes control characters, so that a stored value cannot break a line or drive a terminal. */
  static String oneLine(Object value) {
    return CONTROL
        .matcher(value.toString())
        .replaceAll(match -> "\\\\x" + HexFormat.of().toHexDigits((byte) match.group().charAt(0)));
  }

  public static List<String> lines(Explanation found) {
    List<String> lines = new ArrayList<>(List.of("Key " + values(found.key())));
    if (found.visible().isEmpty()) {
      lines.add("  FINAL: no row");
    }
    found.visible().forEach(row -> lines.add("  FINAL: " + values(row)));
    for (StoredRow row : found.stored()) {
      lines.add(
          "  Part %s%s%s: %s"
              .formatted(
                  row.part(),
                  row.version() == null ? "" : ", version " + row.version(),
                  row.deleted() ? ", deleted" : "",
                  values(row.values())));
    }
    for (Verdict verdict : found.verdicts()) {
      lines.add(
          ("  Verdict " + verdict.cause() + " " + String.join(", ", verdict.columns()))
              .stripTrailing());
      lines.add("    Seen:     " + verdict.evidence());
      if (!verdict.inference().isEmpty()) {
        lines.add("    Inferred: " + verdict.inference());
      }
    }
    return lines.stream().map(AuditText::oneLine).toList();
  }

  static String values(Map<String, ?> row) {
    return row.entrySet().stream()
        .map(cell -> cell.getKey() + "=" + value(cell.getValue()))
        .collect(Collectors.joining(", "));
  }

  static String value(@Nullable Object value) {
    if (value instanceof byte[] bytes) {
      return "0x" + HexFormat.of().formatHex(bytes);
    }
    if (value instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[buffer.remaining()];
      buffer.duplicate().get(bytes);
      return value(bytes);
    }
    if (value != null && value.getClass().isArray()) {
      return IntStream.range(0, Array.getLength(value))
          .mapToObj(i -> value(Array.get(value, i)))
          .toList()
          .toString();
    }
    return value instanceof String text ? "'" + text + "'" : Objects.toString(value, "NULL");
  }

  public static String outcome(MergeTest test) {
    if (test.sentinelWon()) {
      return "the sentinel won";
    }
    return test.winners().isEmpty()
        ? "a tombstone won"
        : "the row of part " + String.join(", ", test.winners()) + " won";
  }
}
