package io.cdcwriter.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cdcwriter.internal.codec.Utf8;
import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Row;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code system.tables}. It is hashed here, since planning the expressions that would do
 * so costs the server more than a small insert does.
 *
 * @param stateRows 0 unless it is a state table
 * @param definition null unless the server has printed it
 */
record Listed(
    TableName name,
    String uuid,
    String engine,
    List<String> views,
    long stateRows,
    long stamp,
    @Nullable Object definition) {
  /** The stamp and the definition follow these. */
  static final String COLUMNS =
      "database, name, uuid, engine, dependencies_database, dependencies_table, total_rows";

  static Listed endOf(Row longer) {
    int end = longer.values().size();
    Row row = new Row(longer.values().subList(end - 9, end));
    TableName name = new TableName(row.text(0), row.text(1));
    List<String> databases = row.texts(4);
    List<String> views = row.texts(5);
    return new Listed(
        name,
        row.text(2),
        row.text(3),
        IntStream.range(0, views.size())
            .mapToObj(i -> new TableName(databases.get(i), views.get(i)).sql())
            .sorted()
            .toList(),
        Catalog.isState(name) && row.values().get(6) != null ? row.number(6) : 0,
        row.number(7),
        row.values().get(8));
  }

  /** Hashes all but the definition. Unless the stamp is 0, this changes with the fingerprint. */
  String key() {
    return hash(List.of(name.sql(), uuid, views, stateRows, stamp), new byte[0]);
  }

  /**
   * The uuid is left out where {@link Definition#identity()} leaves it out. A replica's own size of
   * a state table proves nothing, so there its engine stands in, and {@link Fence} counts its rows.
   */
  String fingerprint() {
    boolean hasReplicas = Engine.hasReplicas(engine);
    if (hasReplicas && Catalog.isState(name)) {
      return engine;
    }
    byte[] bytes =
        definition instanceof String text
            ? text.getBytes(UTF_8)
            : Objects.requireNonNull(Utf8.bytesOf(definition));
    boolean uuidsMayDiffer =
        engine.equals("Distributed")
            || engine.equals("MaterializedView")
            || (hasReplicas && !new String(bytes, UTF_8).contains("{uuid}"));
    return hash(List.of(uuidsMayDiffer ? "" : uuid, views, stateRows), bytes);
  }

  /** Returns the engine of a state table with replicas, which is what its fingerprint holds. */
  static Optional<String> engineToCount(String fingerprint) {
    return Optional.of(fingerprint).filter(Engine::hasReplicas);
  }

  private static String hash(List<Object> fields, byte[] rest) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      digest.update(fields.toString().getBytes(UTF_8));
      return HexFormat.of().formatHex(digest.digest(rest), 0, 16);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }
}
