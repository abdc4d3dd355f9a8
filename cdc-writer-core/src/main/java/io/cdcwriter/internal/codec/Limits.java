package io.cdcwriter.internal.codec;

/** Bounds on input, far above real data, that keep time, memory and the stack in check. */
public final class Limits {
  public static final int NESTING = 100;

  /** The longest exact spelling of a double has about 1,100 characters. */
  public static final int NUMBER_LENGTH = 2000;

  public static final int JSON_PATH_CHARACTERS = 1 << 25;

  public static final int COLUMN_BYTES = 1 << 30;

  private Limits() {}

  public static void checkNesting(int depth) throws BadValueException {
    if (depth > NESTING) {
      throw tooDeep();
    }
  }

  public static BadValueException tooDeep() {
    return new BadValueException(
        "the value is nested more than " + NESTING + " levels deep, or contains itself");
  }

  public static BadValueException columnFull() {
    return new BadValueException("the value would take the column past 1 GiB in one batch");
  }
}
