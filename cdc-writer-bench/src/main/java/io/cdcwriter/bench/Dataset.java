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
import org.jspecify.annotations.Nullable;

/** A source's rows in memory, in each form that a contender starts from. None of it is timed. */
final class Dataset {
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

  List<@Nullable Object[]> arrays() {
    for (int start = arrays.size(); start < source.rows(); start += source.batch()) {
      new String(fetch(start, ClickHouseFormat.TabSeparated), UTF_8)
          .lines()
          .forEach(line -> arrays.add(parse(line.split("\t", -1))));
    }
    return arrays;
  }

  private @Nullable Object[] parse(String[] cells) {
    @Nullable Object[] row = new Object[cells.length];
    for (int i = 0; i < cells.length; i++) {
      row[i] = cells[i].equals("\\N") ? null : source.columns().get(i).kind().parse.apply(cells[i]);
    }
    return row;
  }

  /** Returns a map of the first so many fields of each row. */
  List<Map<String, @Nullable Object>> maps(int fields) {
    return maps.computeIfAbsent(fields, n -> arrays().stream().map(row -> map(row, n)).toList());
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
      blocks.add(fetch(start, ClickHouseFormat.Native));
    }
    return blocks;
  }

  <T> List<List<T>> batches(List<T> rows) {
    List<List<T>> batches = new ArrayList<>();
    for (int start = 0; start < source.rows(); start += source.batch()) {
      batches.add(rows.subList(start, end(start)));
    }
    return batches;
  }

  private int end(int start) {
    return Math.min(source.rows(), start + source.batch());
  }

  private byte[] fetch(int start, ClickHouseFormat format) {
    QuerySettings settings =
        new QuerySettings()
            .setFormat(format)
            .serverSetting("max_threads", "1")
            .serverSetting("max_block_size", String.valueOf(source.batch()))
            .serverSetting("date_time_output_format", "iso");
    try (InputStream in =
        client.query(source.select(start, end(start)), settings).join().getInputStream()) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
