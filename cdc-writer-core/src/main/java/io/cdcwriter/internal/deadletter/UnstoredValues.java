package io.cdcwriter.internal.deadletter;

import java.util.List;

/** Makes and reads the public objects that stand in for what a letter could only describe. */
public interface UnstoredValues {
  Object of(String className, String text);

  /** Returns the class name and the text of such an object, and nothing for any other. */
  List<String> partsOf(Object value);
}
