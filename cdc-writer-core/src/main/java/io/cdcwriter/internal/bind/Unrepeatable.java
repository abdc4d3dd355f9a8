package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Expressions;
import io.cdcwriter.internal.sql.Fragment;
import java.util.regex.Pattern;

/** Tells the computed columns that may come out differently from the same row. */
final class Unrepeatable {
  private static final Pattern READS_SURROUNDINGS =
      Pattern.compile(
          "dict\\w+|joinGet\\w*|region\\w+|current\\w+|(authenticated)?user|(initial)?query\\w+"
              + "|get(Macro|\\w*Setting\\w*)|server\\w+|uptime|version|FQDN|fuzzBits|arrayShuffle",
          Pattern.CASE_INSENSITIVE);

  private Unrepeatable() {}

  /** Another stored column counts as part of the row, and an ALIAS as part of the expression. */
  static boolean test(Definition table, Column column) {
    String expression = column.expression();
    return Expressions.callsUnstable(expression)
        || Fragment.of(expression).calls().stream()
            .anyMatch(call -> READS_SURROUNDINGS.matcher(call.function()).matches())
        || table.columnsIn(expression).stream()
            .map(table.columns()::get)
            .anyMatch(input -> input.kind() == Column.Kind.ALIAS && test(table, input));
  }
}
