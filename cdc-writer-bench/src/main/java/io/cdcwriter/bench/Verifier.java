package io.cdcwriter.bench;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.audit.Comparison;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Verifies a table in place of writing it. The source gives the same 10,000 maps again and again
 * under new keys, so that it needs little heap and no time.
 */
final class Verifier implements Feeder {
  static final int MAPS = 10_000;

  private final List<Map<String, @Nullable Object>> maps;
  private final int rows;
  private final int differing;
  private final String table;
  private final CdcWriter cdc;

  /** Fills the table, with a wrong value in so many rows. */
  Verifier(Dataset data, Tables tables, int differing) {
    rows = data.source().rows();
    this.differing = Math.min(rows, differing);
    maps = data.first(Math.min(rows, MAPS)).maps(data.source().columns().size() - 1);
    table = tables.first();
    tables
        .db()
        .execute(
            """
            INSERT INTO %s SETTINGS optimize_on_insert = 0
            SELECT * REPLACE (version - 1 AS pk, if(version <= %s, 'wrong', note) AS note) FROM (%s)
            """
                .formatted(table, differing, data.source().select(0, rows)));
    cdc = tables.login().writer().build();
  }

  private void read(Consumer<Map<String, ? extends @Nullable Object>> out) {
    for (int row = 0; row < rows; row++) {
      Map<String, @Nullable Object> map = maps.get(row % MAPS);
      map.put("pk", (long) row);
      out.accept(map);
    }
  }

  @Override
  public void write() {
    Comparison found = cdc.audit(table).verify(this::read);
    if (found.sourceRows() != rows
        || found.missing() + found.extra() > 0
        || found.differing() != differing) {
      throw new IllegalStateException(differing + " rows differ, but verify found: " + found);
    }
  }

  @Override
  public void close() {
    cdc.close();
  }
}
