package io.cdcwriter.internal.guard;

import io.cdcwriter.Finding;
import io.cdcwriter.Finding.Code;
import io.cdcwriter.Finding.Severity;
import io.cdcwriter.internal.sql.TableName;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects findings. */
final class Report {
  private final Set<Finding> findings = new LinkedHashSet<>();

  void error(TableName table, Code code, String evidence, String fix) {
    add(table, code, Severity.ERROR, evidence, fix);
  }

  void warning(TableName table, Code code, String evidence, String fix) {
    add(table, code, Severity.WARNING, evidence, fix);
  }

  void add(TableName table, Code code, Severity severity, String evidence, String fix) {
    // As it is shown, a call such as HMAC would run, and with the wrong key.
    String unrunnable = fix.replaceAll("'[^']*\\[HIDDEN][^']*'", "<the hidden arguments>");
    findings.add(new Finding(table.toString(), code, severity, evidence, unrunnable));
  }

  /** Adds a finding whose fix is a command, in which no quote may be touched. */
  void command(TableName table, Code code, Severity severity, String evidence, String command) {
    findings.add(new Finding(table.toString(), code, severity, evidence, command));
  }

  List<Finding> errorsFirst() {
    return findings.stream().sorted(Comparator.comparing(Finding::severity)).toList();
  }
}
