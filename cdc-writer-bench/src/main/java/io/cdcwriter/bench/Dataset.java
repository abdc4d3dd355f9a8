package io.cdcwriter.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.clickhouse.client.api.Client;
import com.clickhouse.client.api.query.QuerySettings;
import com.clickhouse.data.ClickHouseFormat;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A source's rows in memory, in each form that a contender starts from. None of it is timed. */
final class Dataset {
  private interface Select {
    String between(int start, int end);
  }

  private final Source source;
  private final Client client;
  private final List<@Nullable Object[]> arrays = new ArrayList<>();
  private final Map<Integer, List<Map<String, @Nullable Object>>> maps = new HashMap<>();

  Dataset(Source source, Client client) {
    this.source = source;
    this.client = client;
  }

  Source source() {
    return source;
  }

  Dataset first(int rows) {
    return new Dataset(
        new Source(source.columns(), source.changes(), rows, source.batch()), client);
  }

  List<@Nullable Object[]> arrays() {
    if (arrays.isEmpty()) {
      arrays.addAll(read(source::select));
    }
    return arrays;
  }

  private List<@Nullable Object[]> read(Select select) {
    List<@Nullable Object[]> rows = new ArrayList<>();
    for (int start = 0; start < source.rows(); start += source.batch()) {
      new String(fetch(select.between(start, end(start)), ClickHouseFormat.TabSeparated), UTF_8)
          .lines()
          .forEach(line -> rows.add(parse(line.split("\t", -1))));
    }
    return rows;
  }

  private @Nullable Object[] parse(String[] cells) {
    @Nullable Object[] row = new Object[cells.length];
    for (int i = 0; i < cells.length; i++) {
      row[i] = cells[i].equals("\\N") ? null : source.columns().get(i).kind().parse.apply(cells[i]);
    }
    return row;
  }

  /** Returns a map of the first so many fields of each row, or of a patch's fields. */
  List<Map<String, @Nullable Object>> maps(int fields) {
    return maps.computeIfAbsent(
        fields, n -> IntStream.range(0, source.rows()).mapToObj(row -> change(row, n)).toList());
  }

  private Map<String, @Nullable Object> change(int row, int fields) {
    Map<String, @Nullable Object> map = map(arrays().get(row), fields);
    if (!source.changes().isPatch(row)) {
      return map;
    }
    map.keySet().retainAll(Source.PATCHED);
    return new LinkedHashMap<>(map);
  }

  List<Map<String, @Nullable Object>> oldImages(int fields) {
    return read(source::selectOldImages).stream().map(row -> map(row, fields)).toList();
  }

  private Map<String, @Nullable Object> map(@Nullable Object[] row, int fields) {
    Map<String, @Nullable Object> map = new LinkedHashMap<>();
    for (int i = 0; i < fields; i++) {
      map.put(source.columns().get(i).name(), row[i]);
    }
    return map;
  }

  /** Returns one Native block for each batch. */
  List<byte[]> nativeBlocks() {
    List<byte[]> blocks = new ArrayList<>();
    for (int start = 0; start < source.rows(); start += source.batch()) {
      blocks.add(fetch(source.select(start, end(start)), ClickHouseFormat.Native));
    }
    return blocks;
  }

  <T> List<List<T>> batches(List<T> rows) {
    List<List<T>> batches = new ArrayList<>();
    for (int start = 0; start < rows.size(); start += source.batch()) {
      batches.add(rows.subList(start, Math.min(rows.size(), end(start))));
    }
    return batches;
  }

  private int end(int start) {
    return Math.min(source.rows(), start + source.batch());
  }

  private byte[] fetch(String sql, ClickHouseFormat format) {
    QuerySettings settings =
        new QuerySettings()
            .setFormat(format)
            .serverSetting("max_threads", "1")
            .serverSetting("max_block_size", String.valueOf(source.batch()))
            .serverSetting("date_time_output_format", "iso");
    try (InputStream in = client.query(sql, settings).join().getInputStream()) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
