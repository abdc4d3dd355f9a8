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
    findings.add(new Finding(table.toString(), code, Severity.ERROR, evidence, fix));
  }

  void warning(TableName table, Code code, String evidence, String fix) {
    findings.add(new Finding(table.toString(), code, Severity.WARNING, evidence, fix));
  }

  List<Finding> errorsFirst() {
    return findings.stream().sorted(Comparator.comparing(Finding::severity)).toList();
  }
}
