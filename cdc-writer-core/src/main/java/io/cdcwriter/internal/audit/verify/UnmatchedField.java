package io.cdcwriter.internal.audit.verify;

import io.cdcwriter.CdcException;

/** No column takes one of the source's fields. An audit that excludes the field can go on. */
public final class UnmatchedField extends CdcException {
  private static final long serialVersionUID = 1;

  UnmatchedField(String reason) {
    super(reason);
  }
}
