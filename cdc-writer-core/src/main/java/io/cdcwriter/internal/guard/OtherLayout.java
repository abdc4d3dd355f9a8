package io.cdcwriter.internal.guard;

import io.cdcwriter.internal.schema.Column;
import io.cdcwriter.internal.schema.Definition;
import io.cdcwriter.internal.schema.Engine;
import io.cdcwriter.internal.sql.Sql;
import java.util.Optional;
import java.util.Set;

/**
 * How another writer keeps versions and deletes in a table. A table that was taken over has no such
 * layout any more, since its version has 128 bits.
 *
 * @param writer its name; empty for a Collapsing engine, which anyone may have written
 * @param version the engine's version column
 * @param marker the column that marks a deleted row
 * @param isSign whether the marker is -1 in a deleted row; otherwise it is 0 in all others
 */
public record OtherLayout(String writer, Optional<String> version, String marker, boolean isSign) {
  private static final String ALTINITY = "Altinity's sink";

  /** The second is for a source that has the first, and the third is an older name. */
  private static final Set<String> ALTINITY_FLAGS = Set.of("is_deleted", "_is_deleted", "_sign");

  public static Optional<OtherLayout> of(Definition table) {
    Engine engine = table.engine();
    if (engine.name().endsWith("CollapsingMergeTree")) {
      return engine.unquoted(0).map(sign -> new OtherLayout("", engine.unquoted(1), sign, true));
    }
    Optional<String> version = engine.versionColumn().filter(name -> isSmallInteger(table, name));
    Optional<String> flag = engine.deleteColumn();
    if (version.equals(Optional.of("_peerdb_version"))) {
      return flag.or(
              () -> Optional.of("_peerdb_is_deleted").filter(name -> isSmallInteger(table, name)))
          .map(name -> new OtherLayout("PeerDB", version, name, false));
    }
    if (!version.equals(Optional.of("_version"))) {
      return Optional.empty();
    }
    return flag.isEmpty() && isSmallInteger(table, "_sign")
        ? Optional.of(new OtherLayout(ALTINITY, version, "_sign", true))
        : flag.filter(ALTINITY_FLAGS::contains)
            .map(name -> new OtherLayout(ALTINITY, version, name, false));
  }

  private static boolean isSmallInteger(Definition table, String name) {
    Column column = table.columns().get(name);
    return column != null
        && column.isStored()
        && column.type().text().matches("U?Int(8|16|32|64)|Bool");
  }

  /** Returns a condition that a row is not deleted. */
  public String live() {
    return Sql.name(marker) + (isSign ? " != -1" : " = 0");
  }

  public boolean collapses() {
    return writer.isEmpty();
  }
}
