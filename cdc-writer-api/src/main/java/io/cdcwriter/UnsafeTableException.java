package io.cdcwriter;

import java.util.List;
import java.util.stream.Collectors;

/** A table was not opened, because writes to it could lose, change or duplicate data. */
public final class UnsafeTableException extends CdcException {
  private static final long serialVersionUID = 1;

  private final transient List<Finding> findings;

  public UnsafeTableException(String table, List<Finding> findings) {
    super(
        table
            + " is not safe to write. Mend it, or take the risk by giving the code to the accept option.\n"
            + findings.stream().map(Finding::toString).collect(Collectors.joining("\n")));
    this.findings = List.copyOf(findings);
  }

  /** Returns the errors that the caller has not accepted. */
  public List<Finding> findings() {
    return findings;
  }
}
