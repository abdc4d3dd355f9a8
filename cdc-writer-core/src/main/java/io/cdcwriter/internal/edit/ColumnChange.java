package io.cdcwriter.internal.edit;

import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Rebuild;
import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.sql.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A column's new name, type and comment. */
record ColumnChange(Column old, String name, ColumnType type, String comment) {
  private static final Set<String> BEFORE_OPERAND =
      Set.of(
          "BY",
          "KEY",
          "TTL",
          "DEFAULT",
          "MATERIALIZED",
          "ALIAS",
          "EPHEMERAL",
          "CHECK",
          "ASSUME",
          "SELECT",
          "WHERE",
          "SET",
          "AND",
          "OR",
          "NOT",
          "IN",
          "LIKE",
          "ILIKE");

  boolean renames() {
    return !name.equals(old.name());
  }

  boolean changesComment() {
    return !comment.equals(old.comment());
  }

  Column column() {
    return new Column(name, type, old.kind(), expression(), comment);
  }

  /** Returns SQL for the new value of a row. */
  String value() {
    return Conversion.sql(Sql.name(old.name()), old.type(), type);
  }

  /**
   * Returns the column's new expression. Parts that are older than the column compute it when they
   * are read, so it has to give what the old one gave, converted.
   */
  private String expression() {
    boolean same =
        type.bare().equals(old.type().bare()) || (type.isInteger() && old.type().isInteger());
    String before = Sql.cast(old.expression(), old.type().text());
    return same || !old.isComputed() ? old.expression() : Conversion.sql(before, old.type(), type);
  }

  /** Returns the change as a part of an ALTER. */
  String clause() {
    if (renames()) {
      return "RENAME COLUMN %s TO %s".formatted(Sql.name(old.name()), Sql.name(name));
    }
    boolean typeAlone = expression().equals(old.expression()) && !changesComment();
    return "MODIFY COLUMN " + (typeAlone ? Sql.name(name) + " " + type : column().definition());
  }

  /** Returns the text that the change makes of a {@link Rebuild#definition}. */
  String applyTo(String definition) {
    Fragment sql = Fragment.of(renames() ? renameInExpressions(definition) : definition);
    List<String> elements = new ArrayList<>();
    for (Fragment element : sql.inside(0).split()) {
      if (element.tokens().get(0).kind() == Token.Kind.QUOTED_NAME
          && element.value(0).equals(old.name())) {
        int end =
            endOfType(element)
                + Fragment.of(old.expression()).size()
                + (old.isComputed() ? 1 : 0)
                + (old.comment().isEmpty() ? 0 : 2);
        elements.add(column().definition() + " " + element.slice(end, element.size()));
      } else {
        elements.add(element.toString());
      }
    }
    return "(%s) %s"
        .formatted(String.join(", ", elements), sql.slice(sql.inside(0).size() + 2, sql.size()));
  }

  private static int endOfType(Fragment column) {
    return column.has(2, "(") ? column.inside(2).size() + 4 : 2;
  }

  private String renameInExpressions(String definition) {
    Fragment sql = Fragment.of(definition);
    List<Fragment> places = new ArrayList<>();
    for (Fragment element : sql.inside(0).split()) {
      boolean isColumn = element.tokens().get(0).kind() == Token.Kind.QUOTED_NAME;
      places.add(element.slice(isColumn ? endOfType(element) : 0, element.size()));
    }
    int engine = sql.inside(0).size() + 2;
    places.add(sql.slice(engine, sql.find(engine, Set.of("SETTINGS"))));
    StringBuilder renamed = new StringBuilder();
    int copied = 0;
    for (Fragment place : places) {
      for (int i = 1; i < place.size(); i++) {
        Token token = place.tokens().get(i);
        if (token.isName() && token.value().equals(old.name()) && isOperand(place, i)) {
          renamed.append(definition, copied, token.start()).append(Sql.name(name));
          copied = token.end();
        }
      }
    }
    return renamed.append(definition, copied, definition.length()).toString();
  }

  /** A column may be called like a function, a codec or a keyword. */
  private static boolean isOperand(Fragment sql, int at) {
    Token before = sql.tokens().get(at - 1);
    if (sql.has(at + 1, "(") || sql.has(at - 2, "CODEC") || sql.has(at - 2, "ENGINE")) {
      return false;
    }
    return before.kind() == Token.Kind.SYMBOL
        ? !")].".contains(before.value())
        : (at == 2 && sql.has(0, "INDEX"))
            || (before.is(before.value()) && BEFORE_OPERAND.contains(before.value()));
  }
}
