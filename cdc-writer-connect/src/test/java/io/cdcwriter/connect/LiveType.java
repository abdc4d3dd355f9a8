package io.cdcwriter.connect;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A source's column type, and what a migration may make of it.
 *
 * @param key makes a key's value of a row's number; empty if the type is not used in keys
 * @param values the first one also serves as a default
 * @param wider types that a mirror must follow
 * @param others types at which it may stop
 */
record LiveType(
    String name, String key, List<String> values, List<String> wider, List<String> others) {

  static final Map<String, LiveType> POSTGRES =
      parse(
          """
          smallint | %d | 7; 0; -32768 | integer; bigint; numeric(8,2); real | text
          integer | 100000 + %d | 0; 7; 2147483647; -2147483648 | bigint; numeric(20,4); numeric; double precision | text; smallint
          bigint | 5000000000 + %d | -7; 0; 9223372036854775807 | numeric | text; integer; double precision
          real | | 1.5; 0.1; -3e30 | double precision | text
          double precision | | 2.5; 0.1; 19.999; 7 | | numeric(8,2); real; text
          numeric(8,2) | %d.25 | 7.50; 0; -999999.99 | numeric(20,4); numeric | integer; text; double precision
          numeric(20,4) | %d.0625 | 0; 19.9995; 1234567890123456.7891 | numeric | numeric(8,2); text
          numeric | %d.03125 | 7.5; 0.000001; 123456789012345678901234567890 | | numeric(20,4); text
          boolean | | false; true | | integer; text
          date | date '2024-01-01' + %d | '2024-02-29'; '1969-12-31' | timestamp(3); timestamp | text
          timestamp(3) | date '2024-01-01' + %d + time '01:02:03.4' | '2024-02-29 01:02:03.456'; '1969-12-31 23:59:59' | timestamp | date
          timestamp | date '2024-01-01' + %d + time '01:02:03.4567' | '2024-02-29 01:02:03.456789'; '1969-12-31 23:59:59' | | timestamp(3); timestamptz; date
          timestamptz | | '2024-02-29 01:02:03.456789+02' | | timestamp
          uuid | md5('%d')::uuid | 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'; '00000000-0000-0000-0000-000000000000' | text |
          varchar(9) | 'k%d' | ''; '007'; '7.50'; 'é''s' | varchar(40); text | integer
          varchar(40) | 'K%d' | 'eu'; ''; '007'; 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11' | text | integer
          text | '0%d k' | 'on request'; ''; '007'; '7.50'; 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11' | | integer
          smallint[] | | '{1,2}'; '{}'; '{NULL,-32768}' | integer[]; bigint[] | text
          integer[] | | '{1,2}'; '{}'; '{NULL,2147483647}' | bigint[]; double precision[] | text[]
          bigint[] | | '{1,2}'; '{}'; '{NULL,9223372036854775807}' | | text[]
          double precision[] | | '{0.1}'; '{}' | | integer[]
          varchar(9)[] | | '{a,""}'; '{}'; '{NULL}' | text[] | text
          text[] | | '{007,"a b"}'; '{}'; '{NULL}' | | text
          """);

  static final Map<String, LiveType> MARIADB =
      parse(
          """
          tinyint | %d | 7; 0; -128 | smallint; int; decimal(8,2) | varchar(40)
          smallint | 1000 + %d | 0; 7; -32768 | int; bigint; double | varchar(40); tinyint
          int | 100000 + %d | 0; 7; 2147483647; -2147483648 | bigint; decimal(20,4); double | varchar(40); smallint
          int unsigned | 3000000000 + %d | 7; 0; 4294967295 | bigint; decimal(20,4) | varchar(40)
          bigint | 5000000000 + %d | -7; 0; 9223372036854775807 | decimal(30,4) | varchar(40); int
          float | | 1.5; 0; -1024.5 | double | decimal(8,2)
          double | | 2.5; 0.1; 19.999; 7 | | decimal(8,2); varchar(40)
          decimal(8,2) | %d.25 | 7.50; 0; -999999.99 | decimal(20,4) | int; varchar(40); double
          decimal(20,4) | %d.0625 | 0; 19.9995; 1234567890123456.7891 | decimal(30,4) | decimal(8,2); varchar(40)
          decimal(30,4) | %d.0125 | 7.5; 12345678901234567890123456.7891 | | decimal(8,2)
          date | date '2024-01-01' + INTERVAL %d DAY | '2024-02-29'; '1969-12-31' | datetime; datetime(6) | varchar(40)
          datetime | timestamp '2024-01-01 01:02:03' + INTERVAL %d DAY | '2024-02-29 01:02:03'; '1969-12-31 23:59:59' | datetime(6) | date
          datetime(6) | timestamp '2024-01-01 01:02:03.4567' + INTERVAL %d DAY | '2024-02-29 01:02:03.456789'; '1969-12-31 23:59:59' | | datetime; date
          enum('flat','cut') | | 'cut'; 'flat' | enum('free','flat','cut'); varchar(9) | int
          enum('free','flat','cut') | | 'flat'; 'free'; 'cut' | varchar(9) | int
          varchar(9) | 'k%d' | ''; '007'; '12'; 'é''s' | varchar(40); text | int
          varchar(40) | 'Key %d' | 'eu'; ''; '007'; '7.50' | text | int
          text | | 'on request'; ''; '007' | | int
          """);

  private static Map<String, LiveType> parse(String table) {
    return table
        .lines()
        .map(line -> line.split("\\|", -1))
        .map(c -> new LiveType(c[0].strip(), c[1].strip(), list(c[2]), list(c[3]), list(c[4])))
        .collect(toMap(LiveType::name, type -> type));
  }

  private static List<String> list(String cell) {
    return Stream.of(cell.split(";")).map(String::strip).filter(item -> !item.isEmpty()).toList();
  }
}
