package io.cdcwriter.connect.internal.evolution;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.Version;
import io.cdcwriter.connect.SourceTable;
import io.cdcwriter.connect.internal.ddl.DdlChange;
import io.cdcwriter.connect.internal.event.Json;
import io.cdcwriter.connect.internal.event.Names;
import io.cdcwriter.connect.internal.event.Scalars;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One thing that happened to a table at some version. Its JSON form is stored in users' databases.
 *
 * @param other a second table that it concerns, or else the same
 * @param rank orders the steps of one version
 */
record Step(
    Kind kind,
    SourceTable table,
    SourceTable other,
    List<String> details,
    Version version,
    int rank) {

  static final Comparator<Step> ORDER =
      Comparator.comparing(Step::version).thenComparingInt(Step::rank);

  enum Kind {
    /** The rows are gone. Details: why a person has to agree first, if so. */
    DROP,
    /** The mirror makes room for the other table's, or for a new one. Details as for DROP. */
    RETIRE,
    /** The table takes the other's name. */
    RENAME,
    /** A copy of the table's mirror stands in for the other's, which cannot be had. */
    STAND_IN,
    /** Later rows, which came ahead of a rename, go back to the other table's mirror. */
    MOVE_LATER_ROWS,
    /** The same, from this table's retired mirror. */
    RESTORE_LATER_ROWS,
    /** A new mirror gets the rows of the retired one. Details: its key. */
    REKEY,
    /** Details: the old and the new name. */
    RENAME_COLUMN,

    // The kinds from here on change no mirror.

    /** Details: the name, a {@link DdlChange.OldRows} and the first label of an enum. */
    ADD_COLUMN,
    /** Details: the name. */
    DROP_COLUMN,
    /** Details: the name. */
    REDEFINE_COLUMN,
    /** Any other statement on the table. */
    ALTER,
    DROP_DATABASE,
    /**
     * A new shape cannot be followed. Details: the cause, the version of the shape before, and a
     * text that is empty if a rebuild needs a snapshot.
     */
    STOP;

    boolean changesMirror() {
      return compareTo(ADD_COLUMN) < 0;
    }
  }

  /** Collects the steps of one version. */
  static final class Builder {
    private final Version version;
    private final int firstRank;
    private final List<Step> steps = new ArrayList<>();

    Builder(Version version, int firstRank) {
      this.version = version;
      this.firstRank = firstRank;
    }

    void add(Kind kind, SourceTable table, String... details) {
      add(kind, table, table, details);
    }

    void add(Kind kind, SourceTable table, SourceTable other, String... details) {
      steps.add(new Step(kind, table, other, List.of(details), version, firstRank + steps.size()));
    }

    /** Gives a column a name of its own for good, so that its field starts empty. */
    void retireColumn(SourceTable table, String column) {
      add(Kind.RENAME_COLUMN, table, column, column + suffix(version));
    }

    List<Step> steps() {
      return steps;
    }
  }

  /** Returns what follows the name of a table or column that was replaced at this version. */
  static String suffix(Version version) {
    return "_old_"
        + UUID.nameUUIDFromBytes(version.toString().getBytes(UTF_8)).toString().substring(0, 8);
  }

  /** MySQL, which has no schemas, lets a statement spell a column in any case. */
  static Comparator<String> columnOrder(SourceTable table) {
    return table.schema().isEmpty() ? String.CASE_INSENSITIVE_ORDER : Comparator.naturalOrder();
  }

  static boolean isRetired(String name) {
    return name.matches("(?s).*_old_[0-9a-f]{8}");
  }

  String column() {
    return detail(0);
  }

  String newName() {
    return detail(1);
  }

  DdlChange.OldRows oldRows() {
    return DdlChange.OldRows.valueOf(detail(1));
  }

  @Nullable String firstLabel() {
    return details.size() > 2 ? details.get(2) : null;
  }

  String cause() {
    return detail(0);
  }

  /** Whether this is a stop at the shape that came after this one. */
  boolean stopsAfter(Shape shape) {
    return kind == Kind.STOP && detail(1).equals(shape.version().toString());
  }

  boolean needsSnapshot() {
    return detail(2).isEmpty();
  }

  private String detail(int index) {
    return index < details.size() ? details.get(index) : "";
  }

  /** Whether the table's older rows leave its mirror for one with the {@link #suffix}. */
  boolean endsRows() {
    return kind == Kind.DROP || kind == Kind.RETIRE;
  }

  /** Whether the mirror cannot be had from the events, so that a person has to agree. */
  boolean needsAgreement() {
    return kind == Kind.STOP || (endsRows() && !details.isEmpty());
  }

  String toJson() {
    return Json.write(
        Map.of(
            "kind", kind.name(),
            "table", Names.parts(table),
            "other", Names.parts(other),
            "details", details,
            "rank", rank));
  }

  static Step parse(String json, Version version) {
    Map<String, @Nullable Object> members = Json.object(json);
    return new Step(
        Kind.valueOf(Scalars.as(String.class, members.get("kind"))),
        Names.source(Scalars.texts(members.get("table"))),
        Names.source(Scalars.texts(members.get("other"))),
        Scalars.texts(members.get("details")),
        version,
        Scalars.as(Integer.class, members.get("rank")));
  }
}
