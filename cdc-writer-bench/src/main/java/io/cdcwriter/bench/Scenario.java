package io.cdcwriter.bench;

import io.cdcwriter.bench.LibraryFeeder.Input;
import io.cdcwriter.bench.Source.Keys;
import io.cdcwriter.bench.Tables.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Contenders that take turns at writing the same rows. */
record Scenario(String name, int width, Keys keys, List<Contender> contenders, Extra extra) {
  /** What is measured besides the writing. */
  enum Extra {
    NOTHING,
    MEMORY,
    READS_AND_MERGE
  }

  private interface Peer {
    Feeder open(Dataset data, Tables tables, Map<String, String> settings) throws Exception;
  }

  static List<Scenario> all() {
    return List.of(
        againstPeers("rmt-10-distinct", Layout.REPLACING, 10, Keys.DISTINCT),
        againstPeers("rmt-10-hot", Layout.REPLACING, 10, Keys.HOT),
        againstPeers("rmt-100-distinct", Layout.REPLACING, 100, Keys.DISTINCT),
        againstPeers("rmt-100-hot", Layout.REPLACING, 100, Keys.HOT),
        againstPeers("null-10", Layout.NULL, 10, Keys.DISTINCT),
        againstPeers("null-100", Layout.NULL, 100, Keys.DISTINCT),
        view(),
        exactlyOnce(10),
        exactlyOnce(100),
        scale(),
        merges("merges-random", Keys.DISTINCT),
        merges("merges-ascending", Keys.ASCENDING));
  }

  private static Scenario againstPeers(String name, Layout layout, int width, Keys keys) {
    // The library's own rule: the server need not look for repeated keys where there are none.
    Map<String, String> tuned = settings(keys == Keys.HOT);
    List<Contender> contenders = new ArrayList<>();
    contenders.add(library("map", layout, Input.MAP, 1, 1));
    contenders.add(library("typed", layout, Input.TYPED, 1, 1));
    contenders.addAll(bothWays("rowbinary", layout, ClientFeeder::rowBinary, tuned));
    contenders.addAll(bothWays("pojo", layout, ClientFeeder::pojo, tuned));
    contenders.addAll(bothWays("json", layout, ClientFeeder::json, tuned));
    contenders.addAll(bothWays("jdbc", layout, JdbcFeeder::new, tuned));
    contenders.add(peer("native", layout, ClientFeeder::preEncoded, tuned));
    return new Scenario(name, width, keys, contenders, Extra.NOTHING);
  }

  private static Scenario view() {
    List<Contender> contenders =
        List.of(
            library("map", Layout.REPLACING, Input.MAP, 1, 1),
            library("map-view", Layout.WITH_VIEW, Input.MAP, 1, 1),
            peer("native", Layout.REPLACING, ClientFeeder::preEncoded, settings(false)),
            peer("native-view", Layout.WITH_VIEW, ClientFeeder::preEncoded, settings(false)));
    return new Scenario("view", 10, Keys.DISTINCT, contenders, Extra.NOTHING);
  }

  /** A writer that may run no DDL has no table for receipts. */
  private static Scenario exactlyOnce(int width) {
    List<Contender> contenders =
        List.of(
            appending("map", Input.MAP, true),
            appending("map-no-receipts", Input.MAP, false),
            appending("typed", Input.TYPED, true),
            appending("typed-no-receipts", Input.TYPED, false));
    return new Scenario("once-" + width, width, Keys.DISTINCT, contenders, Extra.NOTHING);
  }

  private static Scenario scale() {
    List<Contender> contenders =
        List.of(
            library("map", Layout.REPLACING, Input.MAP, 1, 1),
            library("map-8-threads", Layout.REPLACING, Input.MAP, 8, 1),
            library("map-100-tables", Layout.HUNDRED_TABLES, Input.MAP, 1, 1),
            library("map-10x-rows", Layout.REPLACING, Input.MAP, 1, 10),
            library("typed", Layout.REPLACING, Input.TYPED, 1, 1),
            library("typed-8-threads", Layout.REPLACING, Input.TYPED, 8, 1));
    return new Scenario("scale", 10, Keys.DISTINCT, contenders, Extra.MEMORY);
  }

  /** The bytes are the same, so the setting is the only difference. */
  private static Scenario merges(String name, Keys keys) {
    List<Contender> contenders =
        List.of(
            peer("native-optimize-0", Layout.REPLACING, ClientFeeder::preEncoded, settings(false)),
            peer("native-optimize-1", Layout.REPLACING, ClientFeeder::preEncoded, settings(true)));
    return new Scenario(name, 10, keys, contenders, Extra.READS_AND_MERGE);
  }

  /** Those of the library's settings that bear on speed. */
  private static Map<String, String> settings(boolean optimizeOnInsert) {
    return Map.of("async_insert", "0", "optimize_on_insert", optimizeOnInsert ? "1" : "0");
  }

  private static Contender library(
      String name, Layout layout, Input input, int threads, int passes) {
    return new Contender(
        name,
        layout,
        passes,
        (data, tables) -> new LibraryFeeder(data, tables, input, true, threads, passes));
  }

  private static Contender appending(String name, Input input, boolean receipts) {
    int passes = 10;
    return new Contender(
        name,
        Layout.APPEND_ONLY,
        passes,
        (data, tables) -> new LibraryFeeder(data, tables, input, receipts, 1, passes));
  }

  private static List<Contender> bothWays(
      String name, Layout layout, Peer peer, Map<String, String> tuned) {
    return List.of(
        peer(name + "-default", layout, peer, Map.of()),
        peer(name + "-tuned", layout, peer, tuned));
  }

  private static Contender peer(
      String name, Layout layout, Peer peer, Map<String, String> settings) {
    return new Contender(name, layout, 1, (data, tables) -> peer.open(data, tables, settings));
  }

  Scenario with(List<Contender> chosen) {
    return new Scenario(name, width, keys, chosen, extra);
  }
}
