package io.cdcwriter.connect;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table in the source, as the {@code source} block of its events names it.
 *
 * @param server the connector's {@code topic.prefix}
 * @param schema empty where the database has no schemas, as in MySQL
 */
public record SourceTable(String server, String database, String schema, String table) {
  @Override
  public String toString() {
    return Stream.of(server, database, schema, table)
        .filter(part -> !part.isEmpty())
        .collect(Collectors.joining("."));
  }
}
