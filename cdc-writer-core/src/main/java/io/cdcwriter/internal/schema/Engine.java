package io.cdcwriter.internal.schema;

import io.cdcwriter.internal.sql.Fragment;
import io.cdcwriter.internal.sql.Token;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A table engine with its arguments.
 *
 * @param keeperPath the first argument of a Replicated or Shared engine; empty for others
 * @param arguments the other arguments as SQL, without the Keeper path and the replica
 */
public record Engine(String name, Family family, String keeperPath, List<String> arguments) {
  private static final Pattern MERGE_TREE = Pattern.compile("(Replicated|Shared)?(\\w*)MergeTree");

  /** Engines that treat rows alike. */
  public enum Family {
    APPEND_ONLY,
    REPLACING,
    /** Summing, Aggregating, Collapsing and the like. */
    COMBINING,
    DISTRIBUTED,
    NULL,
    MATERIALIZED_VIEW,
    OTHER
  }

  static Engine parse(String name, Fragment engineFull) {
    List<Fragment> arguments = engineFull.has(1, "(") ? engineFull.inside(1).split() : List.of();
    Matcher mergeTree = MERGE_TREE.matcher(name);
    String keeperPath = "";
    if (mergeTree.matches() && mergeTree.group(1) != null && startsWithText(arguments)) {
      keeperPath = arguments.get(0).value(0);
      arguments = arguments.subList(Math.min(2, arguments.size()), arguments.size());
    }
    Family family =
        switch (mergeTree.matches() ? mergeTree.group(2) + "MergeTree" : name) {
          case "MergeTree" -> Family.APPEND_ONLY;
          case "ReplacingMergeTree" -> Family.REPLACING;
          case "Distributed" -> Family.DISTRIBUTED;
          case "Null" -> Family.NULL;
          case "MaterializedView" -> Family.MATERIALIZED_VIEW;
          default -> mergeTree.matches() ? Family.COMBINING : Family.OTHER;
        };
    return new Engine(
        name, family, keeperPath, arguments.stream().map(Fragment::toString).toList());
  }

  private static boolean startsWithText(List<Fragment> arguments) {
    return !arguments.isEmpty() && arguments.get(0).tokens().get(0).kind() == Token.Kind.TEXT;
  }

  /** False for the Shared engines, whose replicas have no rows of their own. */
  public boolean isReplicated() {
    return name.startsWith("Replicated");
  }

  /** True for the Replicated and the Shared engines. */
  public boolean hasReplicas() {
    return hasReplicas(name);
  }

  static boolean hasReplicas(String name) {
    return name.startsWith("Replicated") || name.startsWith("Shared");
  }

  public Optional<String> versionColumn() {
    return family == Family.REPLACING ? unquoted(0) : Optional.empty();
  }

  public Optional<String> deleteColumn() {
    return family == Family.REPLACING ? unquoted(1) : Optional.empty();
  }

  /** Whether a delete column's value is set. One that is neither 0 nor 1 deletes nothing. */
  public static boolean isDeleted(@Nullable Object flag) {
    return flag instanceof Boolean bool ? bool : flag instanceof Long number && number == 1;
  }

  /** Returns the expression by which a Distributed table picks a shard, or an empty text. */
  public String shardingKey() {
    return family == Family.DISTRIBUTED && arguments.size() > 3 ? arguments.get(3) : "";
  }

  /** Returns an argument that is a name or a text. */
  public Optional<String> unquoted(int index) {
    return arguments.stream().skip(index).findFirst().map(sql -> Fragment.of(sql).value(0));
  }
}
