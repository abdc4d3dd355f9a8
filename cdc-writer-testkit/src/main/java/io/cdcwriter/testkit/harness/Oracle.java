package io.cdcwriter.testkit.harness;

import static java.util.stream.Collectors.toMap;

import io.cdcwriter.DeadLetter;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;

/** Says how the outcome of a script differs from what the promises allow. */
final class Oracle {
  private record Copies(int least, int most) {
    static final Copies NONE = new Copies(0, 0);

    Copies plus(Copies other) {
      return new Copies(least + other.least, most + other.most);
    }

    @Override
    public String toString() {
      return least == most ? Integer.toString(least) : least + " to " + most;
    }
  }

  private final Script script;
  private final int[] spareCopies;

  Oracle(Script script) {
    this.script = script;
    spareCopies = new int[script.deliveries.size()];
  }

  /** Notes that an append-only table may hold this many more copies of a replayed row. */
  void allowCopies(int offset, int copies) {
    spareCopies[offset - 1] += script.shape.countsOnce() ? 0 : copies;
  }

  void allowNoCopies() {
    Arrays.fill(spareCopies, 0);
  }

  List<String> judge(Servers servers, Table table, List<DeadLetter> letters) {
    List<String> problems = new ArrayList<>();
    List<TestDatabase> databases = servers.databases();
    for (int i = 0; i < databases.size(); i++) {
      judgeRows(table, databases.get(i), servers.areReplicas() ? " at r" + i : "", problems);
    }
    judgeLetters(letters, problems);
    return problems;
  }

  private void judgeRows(Table table, TestDatabase db, String place, List<String> problems) {
    if (script.shape.isAppendOnly()) {
      compare("the table" + place, table.rows(db), appended(Row::literal), problems);
    } else {
      compare("the table" + place, table.rows(db), once(Row::literal), problems);
    }
    if (script.shape == Shape.DECLARED) {
      Map<String, Copies> expected = once(script.source::initialAmount);
      compare("the DEFAULT column" + place, table.select("id, initial", db), expected, problems);
    }
    if (script.shape.hasView()) {
      Map<String, Copies> expected = appended(row -> "(" + row.id() + "," + row.amount() + ")");
      compare("the view" + place, table.counted(db), expected, problems);
    }
  }

  private Map<String, Copies> once(Function<Row, String> text) {
    Source source = script.source;
    return source.rows().stream()
        .collect(toMap(text, row -> new Copies(source.mayBeGone(row) ? 0 : 1, 1)));
  }

  private Map<String, Copies> appended(Function<Row, String> text) {
    Map<String, Copies> expected = new TreeMap<>();
    for (int i = 0; i < spareCopies.length; i++) {
      Event event = script.deliveries.get(i);
      Row row = event.row();
      if (row != null && !event.bad()) {
        expected.merge(text.apply(row), new Copies(1, 1 + spareCopies[i]), Copies::plus);
      }
    }
    return expected;
  }

  private static void compare(
      String place, List<String> stored, Map<String, Copies> expected, List<String> problems) {
    Set<String> rows = new TreeSet<>(stored);
    rows.addAll(expected.keySet());
    for (String row : rows) {
      Copies allowed = expected.getOrDefault(row, Copies.NONE);
      int found = Collections.frequency(stored, row);
      if (found == 0 && allowed.least() > 0) {
        problems.add(place + " lacks " + row);
      } else if (allowed.most() == 0) {
        problems.add(place + " wrongly holds " + row);
      } else if (found < allowed.least() || found > allowed.most()) {
        problems.add("copies of " + row + " in " + place + ": " + found + ", not " + allowed);
      }
    }
  }

  private void judgeLetters(List<DeadLetter> letters, List<String> problems) {
    Map<String, String> reasons = new TreeMap<>();
    letters.forEach(letter -> reasons.put(Event.describe(letter.change()), letter.reason()));
    Set<String> bad = new HashSet<>();
    List<Event> log = script.source.log();
    for (int i = 0; i < log.size(); i++) {
      Event event = log.get(i);
      if (event.bad()) {
        String change = Event.describe(event.change());
        bad.add(change);
        if (!reasons.containsKey(change) && !isSuperseded(event, log.subList(i, log.size()))) {
          problems.add("no dead letter holds " + change);
        }
      }
    }
    reasons.keySet().removeAll(bad);
    reasons.forEach(
        (change, reason) -> problems.add("a dead letter wrongly holds " + change + ": " + reason));
  }

  /** A pipeline need not look at a change that a newer one replaces. */
  private boolean isSuperseded(Event event, List<Event> later) {
    return !script.shape.isAppendOnly()
        && later.stream()
            .anyMatch(newer -> !newer.bad() && event.ids().stream().anyMatch(newer::touches));
  }
}
