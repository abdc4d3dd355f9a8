package io.cdcwriter.bench;

import static io.cdcwriter.bench.Scenario.Trait.ASCENDING;
import static io.cdcwriter.bench.Scenario.Trait.LARGE;
import static io.cdcwriter.bench.Scenario.Trait.LATENCY;
import static io.cdcwriter.bench.Scenario.Trait.MEMORY;
import static io.cdcwriter.bench.Scenario.Trait.MORE_ROUNDS;
import static io.cdcwriter.bench.Scenario.Trait.SMALL_FLUSHES;
import static io.cdcwriter.bench.Scenario.Trait.VERIFIES;
import static io.cdcwriter.bench.Tables.Layout.APPEND_ONLY;
import static io.cdcwriter.bench.Tables.Layout.HUNDRED_TABLES;
import static io.cdcwriter.bench.Tables.Layout.REPLACING;
import static io.cdcwriter.bench.Tables.Layout.REPLACING_10X;
import static io.cdcwriter.bench.Tables.Layout.SORTED_BY_MORE;
import static io.cdcwriter.bench.Tables.Layout.SORTED_BY_MORE_10X;
import static io.cdcwriter.bench.Tables.Layout.WITH_VIEW;

import io.cdcwriter.bench.LibraryFeeder.Input;
import io.cdcwriter.bench.LibraryFeeder.Use;
import io.cdcwriter.bench.Tables.Layout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/**
 * Contenders that take turns at writing the same rows.
 *
 * @param contenders the others are compared with the first
 */
record Scenario(
    String name, int width, Changes changes, List<Contender> contenders, Set<Trait> traits) {
  enum Trait {
    /** Inserts of 2,048 rows, and a quarter as many rows in all. */
    SMALL_FLUSHES,
    /** A quarter of the rows, as each takes some kilobytes. */
    JSON,
    /** Each request takes 20 ms longer, in a proxy whose CPU counts as the contender's. */
    LATENCY,
    /** Keys come from a sequence, so that the newest rows lie together. */
    ASCENDING,
    /** The memory of each contender is measured too. */
    MEMORY,
    /** Three times the rounds, for a difference that is smaller than a round's noise. */
    MORE_ROUNDS,
    /** Each sample waits until the machine has taken back the memory that the last one freed. */
    PAUSES,
    /** It says nothing of a small size, so it runs only at the largest. */
    LARGE,
    /** Nothing is written. There are 2.5 times the rows, a third of the rounds, and no warm-up. */
    VERIFIES
  }

  static List<Scenario> all() {
    return List.of(
        againstAll(10),
        againstAll(100),
        againstPeer("hot", Changes.HOT, REPLACING),
        againstPeer("view", Changes.NEW, WITH_VIEW),
        updates(),
        debezium(true),
        debezium(false),
        againstPeer("mixed-recent", Changes.MIXED_RECENT, REPLACING),
        againstPeer("mixed-scattered", Changes.MIXED_SCATTERED, REPLACING),
        againstPeer("patches-recent", Changes.PATCHES_RECENT, REPLACING),
        againstPeer("patches-scattered", Changes.PATCHES_SCATTERED, REPLACING),
        againstPeer("key-new", Changes.NEW_BESIDE_STORED, SORTED_BY_MORE),
        againstPeer("key-stored", Changes.EACH_STORED, SORTED_BY_MORE),
        againstPeer("tables-100", Changes.NEW, HUNDRED_TABLES),
        againstPeer("flush", Changes.NEW, REPLACING, SMALL_FLUSHES),
        againstPeer("latency-maps", Changes.NEW, REPLACING, LATENCY),
        againstPeer("latency-flush", Changes.NEW, REPLACING, LATENCY, SMALL_FLUSHES),
        scale(),
        largeTable("large-patches", Changes.PATCHES_RECENT, REPLACING, REPLACING_10X),
        largeTable("large-key", Changes.NEW_BESIDE_STORED, SORTED_BY_MORE, SORTED_BY_MORE_10X),
        exactlyOnce("once-10", 10, APPEND_ONLY, Input.MAP, 20),
        exactlyOnce("once-positions", 10, APPEND_ONLY, Input.POSITIONS, 20),
        exactlyOnce("once-merging", 10, Layout.APPEND_ONLY_MERGING, Input.MAP, 20),
        exactlyOnce("once-burst", 10, APPEND_ONLY, Input.MAP, 2),
        exactlyOnce("once-100", 100, APPEND_ONLY, Input.MAP, 2),
        exactlyOnce("once-view", 10, WITH_VIEW, Input.MAP, 4),
        exactlyOnce("once-field", 10, WITH_VIEW, Input.VERSION_FIELD, 1),
        verify());
  }

  private static Scenario againstAll(int width) {
    List<Contender> contenders = new ArrayList<>();
    contenders.add(peer(REPLACING));
    contenders.add(library("map", REPLACING, Input.MAP));
    if (width == 10) {
      contenders.add(library("record", REPLACING, Input.RECORD));
    }
    contenders.add(library("typed", REPLACING, Input.TYPED));
    contenders.add(new Contender("native", REPLACING, 1, ClientFeeder::preEncoded));
    contenders.add(new Contender("tuned", REPLACING, 1, ClientFeeder::tunedRowBinary));
    contenders.add(new Contender("pojo", REPLACING, 1, ClientFeeder::pojo));
    contenders.add(new Contender("json", REPLACING, 1, ClientFeeder::json));
    contenders.add(new Contender("jdbc", REPLACING, 1, JdbcFeeder::new));
    return new Scenario("maps-" + width, width, Changes.NEW, contenders, Set.of());
  }

  private static Scenario againstPeer(String name, Changes changes, Layout layout, Trait... with) {
    Set<Trait> traits = Set.of(with);
    Use use = new Use(Input.MAP, 1, 1, traits.contains(SMALL_FLUSHES), true);
    return new Scenario(
        name, 10, changes, List.of(peer(layout), library("map", layout, use)), traits);
  }

  private static Scenario updates() {
    List<Contender> contenders =
        List.of(peer(REPLACING), library("map", REPLACING, Input.OLD_IMAGE));
    return new Scenario("updates", 10, Changes.EACH_STORED, contenders, Set.of());
  }

  private static Scenario debezium(boolean json) {
    Layout mirror = Layout.MIRROR;
    List<Contender> contenders = new ArrayList<>();
    contenders.add(
        new Contender(
            "rowbinary", mirror, 1, (data, to) -> new DebeziumFeeders.Peer(data, to, json)));
    contenders.add(
        new Contender("sink", mirror, 1, (data, to) -> new DebeziumFeeders.Task(data, to, json)));
    if (json) {
      contenders.add(new Contender("writer", mirror, 1, DebeziumFeeders.Writer::new));
    }
    return new Scenario(
        json ? "debezium-json" : "debezium-structs",
        10,
        Changes.HALF_UPDATES,
        contenders,
        json ? Set.of(Trait.JSON) : Set.of());
  }

  private static Scenario scale() {
    List<Contender> contenders =
        List.of(
            library("map", REPLACING, Input.MAP),
            library("map-8-threads", REPLACING, new Use(Input.MAP, 8, 1, false, true)),
            library("map-10x-rows", REPLACING, new Use(Input.MAP, 1, 10, false, true)));
    return new Scenario("scale", 10, Changes.NEW, contenders, Set.of(LARGE, MEMORY));
  }

  private static Scenario largeTable(String name, Changes changes, Layout usual, Layout large) {
    List<Contender> contenders =
        List.of(library("map", usual, Input.MAP), library("map-10x-table", large, Input.MAP));
    return new Scenario(name, 10, changes, contenders, Set.of(LARGE, ASCENDING));
  }

  private static Scenario exactlyOnce(
      String name, int width, Layout layout, Input input, int passes) {
    List<Contender> contenders =
        List.of(
            library("map-no-receipts", layout, new Use(input, 1, passes, false, false)),
            library("map", layout, new Use(input, 1, passes, false, true)));
    return new Scenario(
        name, width, Changes.NEW, contenders, Set.of(LARGE, MORE_ROUNDS, Trait.PAUSES));
  }

  private static Scenario verify() {
    List<Contender> contenders =
        List.of(
            new Contender("equal", REPLACING, 1, (data, tables) -> new Verifier(data, tables, 0)),
            new Contender(
                "differing", REPLACING, 1, (data, tables) -> new Verifier(data, tables, 13)));
    return new Scenario("verify", 100, Changes.REPEATED, contenders, Set.of(VERIFIES));
  }

  private static Contender peer(Layout layout) {
    return new Contender("rowbinary", layout, 1, ClientFeeder::rowBinary);
  }

  private static Contender library(String name, Layout layout, Input input) {
    return library(name, layout, new Use(input, 1, 1, false, true));
  }

  private static Contender library(String name, Layout layout, Use use) {
    return new Contender(
        name, layout, use.passes(), (data, tables) -> new LibraryFeeder(data, tables, use));
  }

  boolean has(Trait trait) {
    return traits.contains(trait);
  }

  /** A source of 100 columns has a fifth of the rows, in all and in each batch. */
  Source source(int rows, int batch, boolean ascending) {
    int divisor = width > 10 ? 5 : 1;
    int count =
        has(VERIFIES)
            ? rows * 5 / 2
            : rows / divisor / (has(SMALL_FLUSHES) || has(Trait.JSON) ? 4 : 1);
    return Source.of(
        width,
        changes,
        ascending || has(ASCENDING),
        Math.max(1, count),
        has(SMALL_FLUSHES) ? 2048 : Math.max(1, batch / divisor));
  }

  int rounds(int usual) {
    return has(MORE_ROUNDS) ? 3 * usual : has(VERIFIES) ? (usual + 2) / 3 : usual;
  }

  int warmups(int usual) {
    return has(VERIFIES) ? 0 : usual;
  }

  List<Integer> sizes(List<Integer> all) {
    return has(LARGE) ? List.of(Collections.max(all)) : all;
  }

  Scenario with(List<Contender> chosen) {
    return new Scenario(name, width, changes, chosen, traits);
  }
}
