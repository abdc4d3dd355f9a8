package io.cdcwriter.internal.codec.json;

import io.cdcwriter.internal.codec.BadValueException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;

/**
 * Keeps large integers apart from floats in the arrays of a JSON column. Once the server has met a
 * float in a path's arrays, it reads that path's integers as floats too, in every later row of the
 * block. Paths are known by their hash, so a collision can only cause a refusal.
 */
public final class ArrayNumbers {
  private record FirstFloat(int path, int row) {}

  private final Set<Integer> floatPaths = new HashSet<>();
  private final Deque<FirstFloat> history = new ArrayDeque<>();
  private Set<Integer> longIntegerPaths = new HashSet<>();
  private int row;

  public void startRow(int number) {
    row = number;
    if (!longIntegerPaths.isEmpty()) {
      longIntegerPaths = new HashSet<>();
    }
  }

  public void add(int path, Number storable) throws BadValueException {
    if (storable instanceof Double) {
      if (floatPaths.add(path)) {
        history.push(new FirstFloat(path, row));
      }
    } else if (JsonNumbers.isLongInteger(storable)) {
      longIntegerPaths.add(path);
    } else {
      return;
    }
    if (longIntegerPaths.contains(path) && floatPaths.contains(path)) {
      throw new BadValueException(
          "the JSON type would round a large integer, since this row or another in the batch has a"
              + " float or an array of floats at its path; declare a type for the path, or send it as a string");
    }
  }

  public void truncate(int rows) {
    while (!history.isEmpty() && history.getFirst().row() >= rows) {
      floatPaths.remove(history.pop().path());
    }
  }
}
