package io.cdcwriter.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.testkit.ClickHouseExtension;
import io.cdcwriter.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each capture of a change at the source ends as the source's rows, or stops before any damage. */
@ExtendWith(ClickHouseExtension.class)
class SourceChangesTest {

  /**
   * @param dumps for each mirror, what follows the capture's name in that of the source's dump
   * @param unknown the cells that no event holds, which have to be NULL
   * @param stop part of the message, if the mirror is to stop
   */
  private record Case(String name, Map<String, String> dumps, Set<String> unknown, String stop) {
    @Override
    public String toString() {
      return name;
    }
  }

  private static Case equal(String name, String mirror, String... unknown) {
    return new Case(name, Map.of(mirror, ""), Set.of(unknown), "");
  }

  private static Case equal(String name, Map<String, String> dumps) {
    return new Case(name, dumps, Set.of(), "");
  }

  private static Case stops(String name, String mirror, String cause) {
    return new Case(name, Map.of(mirror, ".before"), Set.of(), cause);
  }

  static Stream<Case> captures() {
    return Stream.of(
        stops("pg-number-to-text", "prices", "ratio has changed from double to text,"),
        equal("pg-uuid-to-text", "devices"),
        stops("pg-text-to-number", "rooms", "floor has changed from text"),
        stops("pg-float-to-numeric", "fees", "amount has changed from double"),
        equal("pg-int-to-double", "weights"),
        equal("pg-date-to-timestamp", "visits"),
        equal("pg-numeric-grows", "rates"),
        equal("pg-array-widens", "baskets"),
        equal("pg-key-widens", "tickets"),
        equal("pg-column-named-deleted", "notes"),
        equal("pg-column-named-version", "drafts"),
        equal("pg-generated-column", "lines", "1.total", "3.total"),
        equal("pg-column-dropped", "shelves"),
        equal("pg-column-readded", "members"),
        equal("pg-default-keyword", "edits", "1.author", "2.author"),
        equal("pg-key-renamed", "clients"),
        stops("pg-key-changed", "stock", "the key has changed from [sku] to [sku, depot]"),
        equal("pg-infinity", "contracts"),
        equal("pg-two-schemas", Map.of("accounts", ".eu.accounts", "us_accounts", ".us.accounts")),
        equal("pg-keyless-truncate", "history"),
        equal("pg-partitions-routed", "clicks"),
        equal("pg-dotted-arrays", "posts"),
        equal("pg-router", Map.of("sales_1", ".sales_1", "sales_2", ".sales_2")),
        equal("pg-flattened", "carts"),
        equal("pg-schemaless", "flags"),
        equal("mysql-blocking-snapshot", Map.of("items", ".items", "bins", ".bins")),
        equal("mysql-drop-create", "sessions"),
        equal("mysql-rename-swap", "invoices"),
        stops("mysql-swap-uncaptured", "bills", "none of its rows has come"),
        stops("mysql-drop-partition", "logs", "DROP PARTITION"),
        equal("mysql-column-renamed", "parcels"),
        equal("mysql-zero-defaults", "coupons"),
        equal("mariadb-orders", "orders"));
  }

  @Tag("lts")
  @ParameterizedTest
  @MethodSource("captures")
  void onceAndAgain(Case test, TestDatabase db) {
    List<JsonEvent> events = prepare(test, db);
    check(test, db, run(db, events));
    check(test, db, run(db, events));
  }

  /** Each writer takes the last event of the one before it again. */
  @ParameterizedTest
  @MethodSource("captures")
  void restarted(Case test, TestDatabase db) {
    List<JsonEvent> events = prepare(test, db);
    List<Integer> cuts = Cuts.of(test.name, events.size(), 2);
    List<String> stops = new ArrayList<>();
    for (int i = 1; i < cuts.size(); i++) {
      // Equal rows of a keyless snapshot differ only by their place in it.
      int from = test.name.contains("keyless") ? 0 : Math.max(cuts.get(i - 1) - 1, 0);
      stops.addAll(run(db, events.subList(from, cuts.get(i))));
    }
    check(test, db, stops);
  }

  private static List<JsonEvent> prepare(Case test, TestDatabase db) {
    if (test.name.equals("pg-schemaless")) {
      db.execute(
          "CREATE TABLE flags (id Int32, name String, enabled Nullable(Bool), hits Nullable(Int64),"
              + " v UInt128, gone UInt8) ENGINE = ReplacingMergeTree(v, gone) ORDER BY id");
    }
    return new Capture(test.name, "").events();
  }

  private static List<String> run(TestDatabase db, List<JsonEvent> events) {
    Pipeline pipeline = new Pipeline(db, builder -> builder.appendKeyless(true));
    List<String> stops = pipeline.runPastStops(events);
    assertThat(pipeline.reasons()).isEmpty();
    return stops;
  }

  private static void check(Case test, TestDatabase db, List<String> stops) {
    if (test.stop.isEmpty()) {
      assertThat(stops).isEmpty();
    } else {
      assertThat(stops)
          .isNotEmpty()
          .allMatch(stop -> stop.contains(test.stop) && stop.contains("rebuild"));
    }
    test.dumps.forEach(
        (mirror, dump) ->
            Dump.of(test.name + dump).withNull(test.unknown).assertStored(db, mirror));
  }
}
