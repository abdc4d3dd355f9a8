package io.cdcwriter.internal.state;

import io.cdcwriter.Version;
import io.cdcwriter.internal.schema.Schema;
import io.cdcwriter.internal.sql.Sql;
import io.cdcwriter.internal.transport.Row;
import java.math.BigInteger;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A row of the state table about a truncate. Users store these, so fields may be added to a value
 * but never changed.
 *
 * @param table the table's name at the time, a space, and its identity
 * @param value the version, and for {@link Kind#MARKED} these after it, with spaces between: three
 *     fields of {@link KeeperMarks}, the {@link PartMarks}, the way of writing, and a random id
 */
record TruncateEntry(Kind kind, String table, String value) {
  private static final String DISTRIBUTED = "distributed";
  private static final String DIRECT = "direct";

  /** The fence finds these entries by the word "truncate" in their keys. */
  enum Kind {
    /** Only the version, which is all that the first release writes and reads. */
    PLAIN("truncate "),
    /** Also what shows that the table is still the one that was truncated. */
    MARKED("marks of truncate "),
    /** The entry with the same value does not hold for this table any more. */
    END("end of truncate ");

    private final String prefix;

    Kind(String prefix) {
      this.prefix = prefix;
    }
  }

  static TruncateEntry parse(Row row) {
    String key = row.text(0);
    Kind kind =
        Stream.of(Kind.values()).filter(k -> key.startsWith(k.prefix)).findAny().orElseThrow();
    return new TruncateEntry(kind, key.substring(kind.prefix.length()), row.text(1));
  }

  /** Selects the entries of this table under any name, and of any table under its name. */
  static String conditionFor(Schema schema) {
    return Stream.of(Kind.values())
        .map(
            kind ->
                "(startsWith(key, %s) AND endsWith(key, %s)) OR startsWith(key, %s)"
                    .formatted(
                        Sql.text(kind.prefix),
                        Sql.text(" " + schema.identity()),
                        Sql.text(kind.prefix + schema.name() + " ")))
        .collect(Collectors.joining(" OR "));
  }

  static TruncateEntry of(Kind kind, Schema schema, String value) {
    return new TruncateEntry(kind, schema.name() + " " + schema.identity(), value);
  }

  static TruncateEntry marked(Schema schema, Version version, KeeperMarks keeper, PartMarks parts) {
    return of(Kind.MARKED, schema, marks(version, keeper, parts, way(schema)));
  }

  /** The id keeps the end of one truncate from ending its replay. */
  private static String marks(Version version, KeeperMarks keeper, PartMarks parts, String way) {
    return String.join(
        " ", version.toString(), keeper.text(), parts.text(), way, UUID.randomUUID().toString());
  }

  private static String way(Schema schema) {
    return schema.isDistributed() ? DISTRIBUTED : DIRECT;
  }

  Row row() {
    return new Row(List.of(kind.prefix + table, value));
  }

  Version version() {
    return Version.of(new BigInteger(field(0)));
  }

  KeeperMarks keeper() {
    return KeeperMarks.parse(field(1), field(2), field(3));
  }

  PartMarks parts() {
    return PartMarks.parse(field(4));
  }

  private String field(int index) {
    String[] fields = value.split(" ", -1);
    return index < fields.length ? fields[index] : "";
  }

  /** Whether it was stored for this very table. Where identities repeat, the name counts too. */
  boolean isFor(Schema schema) {
    return table.endsWith(" " + schema.identity())
        && (!schema.sharesIdentity() || hasNameOf(schema));
  }

  /** A Distributed table has the identity of its shards, but sees other parts than any one does. */
  boolean isWrittenLike(Schema schema) {
    return field(5).isEmpty() || field(5).equals(way(schema));
  }

  boolean hasNameOf(Schema schema) {
    return table.startsWith(schema.name() + " ");
  }

  /** Returns the identity of a table that {@linkplain #hasNameOf had this one's name}. */
  String identity(Schema schema) {
    return table.substring(schema.name().toString().length() + 1);
  }

  /** Returns it for a copy of its table, under the same name and without marks. */
  TruncateEntry forCopy(Schema original, Schema copy) {
    String name = table.substring(0, table.length() - original.identity().length());
    return new TruncateEntry(
        kind,
        name + copy.identity(),
        kind == Kind.PLAIN ? value : marks(version(), KeeperMarks.NONE, PartMarks.NONE, field(5)));
  }
}
