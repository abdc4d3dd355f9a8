package io.cdcwriter.internal.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.internal.sql.TableName;
import io.cdcwriter.internal.transport.Connection;
import io.cdcwriter.internal.transport.HttpTransport;
import io.cdcwriter.internal.transport.Row;
import io.cdcwriter.internal.transport.Server;
import io.cdcwriter.internal.transport.Statement;
import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ClickHouseExtension.class)
class CatalogTest {
  @Test
  void whatIsParsedFromTheCreateStatementAgreesWithSystemColumns(TestDatabase db) {
    db.execute(
        """
        CREATE TABLE t (
          id UInt64 COMMENT 'DEFAULT 1, x' CODEC(Delta, ZSTD(3)),
          `TTL` Date,
          `COMMENT` String DEFAULT 'a, ) TTL \\' b' COMMENT 'c' TTL `TTL` + INTERVAL 1 DAY,
          `INDEX` UInt64 MATERIALIZED id + length(`COMMENT`) CODEC(LZ4),
          twice ALIAS `COMMENT`,
          raw String EPHEMERAL,
          seed Int8 EPHEMERAL 3 COMMENT 'x',
          `a\\`b\\\\c` Enum8('x,)\\'' = 1, 'DEFAULT' = 2) DEFAULT 'DEFAULT',
          t Tuple(a Array(Nullable(String)), `b c` Map(String, DateTime64(3, 'Asia/Tokyo'))),
          list Array(Int8) DEFAULT [1, 2] SETTINGS (min_compress_block_size = 1024),
          n Nested(a Int8, b String),
          j JSON(max_dynamic_paths = 4, a.b UInt8, SKIP c),
          INDEX i id TYPE minmax,
          PROJECTION p (SELECT id, `TTL` ORDER BY `TTL`),
          CONSTRAINT `c, 1` CHECK id > 0 AND t.a != [],
          CONSTRAINT hint ASSUME id > 0
        ) ENGINE = MergeTree PARTITION BY toYYYYMM(`TTL`) ORDER BY (id, cityHash64(id, `TTL`))
        TTL `TTL` + INTERVAL 1 YEAR SETTINGS non_replicated_deduplication_window = 7 COMMENT 'TTL x'
        """
            .replaceAll(db.server().isAtLeast("25.3") ? "^" : "j JSON.*", ""));
    Connection connection =
        new Connection(
            List.of(URI.create(db.url())),
            db.user(),
            db.password(),
            null,
            null,
            null,
            false,
            Duration.ofMinutes(1));
    try (Server server = new HttpTransport(connection)) {
      Schema schema = new Catalog(server).load(new TableName(db.name(), "t")).orElseThrow();
      List<Row> expected =
          server.select(
              Statement.of(
                  "test",
                  "SELECT name, type, if(default_kind = '', 'ORDINARY', default_kind), if(name = 'raw', '', default_expression)"
                      + " FROM system.columns WHERE database = '"
                      + db.name()
                      + "' ORDER BY position"));

      assertThat(schema.columns().values())
          .map(
              column ->
                  new Row(
                      List.of(
                          column.name(),
                          column.type().text().replace(" = 4", "=4"),
                          column.kind().name(),
                          column.expression())))
          .containsExactlyElementsOf(expected);
      assertThat(schema.storage().checks()).isEqualTo(Map.of("c, 1", "(id > 0) AND (t.a != [])"));
      assertThat(schema.storage().ttls()).hasSize(2);
      assertThat(schema.storage().sortingColumns()).containsExactly("id", "TTL");
      assertThat(schema.root().window()).isEqualTo(7);
    }
  }
}
