package io.cdcwriter;

/** The memory budget stayed full for too long. The change was not accepted; it may be repeated. */
public final class BufferFullException extends CdcException {
  private static final long serialVersionUID = 1;

  public BufferFullException(String message) {
    super(message);
  }

  @Override
  public boolean isRetriable() {
    return true;
  }
}
