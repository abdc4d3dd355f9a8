package io.cdcwriter.internal.codec.column;

import static io.cdcwriter.internal.codec.column.Columns.pattern;
import static io.cdcwriter.internal.codec.column.Columns.unit;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.cdcwriter.internal.codec.text.ValueRules;
import java.math.BigDecimal;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("JavaUtilDate")
class TimeTypesTest extends Examples {
  private static final String UTC = "DateTime('UTC')";
  private static final String MILLIS = "DateTime64(3, 'UTC')";
  private static final String NANOS = "DateTime64(9, 'UTC')";
  private static final String NEW_YORK = "DateTime('America/New_York')";

  @Test
  void datesNeitherWrapNorClamp() {
    refuses("Date", LocalDate.of(1969, 12, 31), "1970-01-01 to 2149-06-06");
    refuses("Date", "2200-01-01", "range");
    refuses("Date32", LocalDate.of(10000, 1, 1), "range");
    refuses("Date32", LocalDate.MIN.plusDays(1), "range");
    refuses(UTC, "1960-01-01", "range");
    refuses(UTC, "2106-02-07 06:28:16", "2106-02-07T06:28:15Z");
    refuses(NANOS, "2299-01-01", "2262-04-11T23:47:16.854775807Z");
    refuses(NANOS, "2262-04-11 23:47:16.854775808", "range");
    refuses(NANOS, "1600-01-01", "range");
    refuses(MILLIS, Instant.MAX.minusNanos(1), "range");
    refuses(MILLIS, LocalDateTime.MIN.plusNanos(1), "range");
    refuses(MILLIS, "infinity", "range");
    refuses("DateTime64(3, 'Asia/Tokyo')", "9999-12-31T23:59:59Z", "range");
    stores("Date", "2149-06-06", "2149-06-06");
    changes(UTC, "2106-02-07 06:28:15.999", "2106-02-07 06:28:15");
    stores(NANOS, "2262-04-11 23:47:16.854775807", "2262-04-11 23:47:16.854775807");
  }

  @Test
  void theEndsOfTheServersRangeArePrintedAsSent() {
    boolean days = Server.isAtLeast("26.9");
    for (String day :
        days ? List.of("0001-01-01", "9999-12-31") : List.of("1900-01-01", "2299-12-31")) {
      stores("Date32", day, day);
    }
    boolean times = Server.isAtLeast("26.7");
    String first = times ? "1677-09-22" : "1900-01-01";
    String last = times ? "9999-12-31" : "2299-12-31";
    stores(NANOS, first, first + " 00:00:00.000000000");
    for (String type :
        List.of(MILLIS, "DateTime64(3, 'Asia/Tokyo')", "DateTime64(3, 'America/New_York')")) {
      stores(type, first, first + " 00:00:00.000");
      changes(type, last + " 23:59:59.9999", last + " 23:59:59.999");
    }
  }

  @Test
  void olderServersHaveFewerDates() {
    ValueRules old = ValueRules.strict(ZoneOffset.UTC, "25.8.3.66");
    refuses(old, "Date32", "1899-12-31", "1900-01-01 to 2299-12-31");
    refuses(old, MILLIS, "2300-01-01", "range");
    refuses(ValueRules.strict(ZoneOffset.UTC, "26.7.2.1"), "Date32", "9999-12-31", "range");
    refuses(ValueRules.strict(ZoneOffset.UTC, "unknown"), "Date32", "9999-12-31", "range");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2023-02-30",
        "0000-00-00",
        "0000-00-00 00:00:00",
        "2024-05-06 25:00:00",
        "2016-12-31T23:59:60Z",
        "2024-05-06T01:00:00+19:00",
        "May 6, 2024 13:00 PM",
        "Tue, 06 May 2024 07:08:09 GMT"
      })
  void anImpossibleDateIsNeverInvented(String text) {
    refuses("Nullable(Date32)", text, "does not exist");
    refuses(MILLIS, text, "does not exist");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2024-05-06T19:08:09Z",
        "2024-05-06t19:08:09z",
        "2024-05-06 19:08:09",
        "2024-05-06T19:08:09.0000000000000Z",
        "2024-05-06 19:08:09,000",
        "2024-05-06 21:08:09+02",
        "2024-05-06T21:08:09+0200",
        "2024-05-06T21:08:09+02:00",
        "2024-05-06 13:38:09 -05:30",
        "2024-05-06T21:08:09+02:00[Europe/Berlin]",
        "2024-05-06 19:08:09 UTC",
        "2024-05-06 19:08:09 +0000 UTC",
        "2024/05/06 19:08:09",
        "2024/5/6 7:08:09 PM",
        "20240506T190809Z",
        "Mon, 06 May 2024 19:08:09 GMT",
        "Mon, 6 May 2024 21:08:09 +0200",
        "6 May 2024 19:08:09",
        "06-MAY-2024 19:08:09",
        "06/May/2024:19:08:09 +0000",
        "May 6, 2024, 7:08:09 pm",
        "Monday, May 6th, 2024 at 7:08:09 PM",
        "Mon May  6 19:08:09 2024",
        "Mon May 06 19:08:09 UTC 2024",
        "Mon May 06 2024 21:08:09 GMT+0200",
        "1715022489",
        "1715022489.000",
        "1715022489000"
      })
  void timestampsAreReadAsSourcesSpellThem(String text) {
    stores(NANOS, text, "2024-05-06 19:08:09.000000000");
  }

  @Test
  void monthNamesAreEnglishInAnyLocale() {
    stores("Date", "APRIL 3, 2026", "2026-04-03");
    stores("Date", "Fri, 3 april 2026", "2026-04-03");
    stores("Date", "Sept. 3, 2026", "2026-09-03");
    refuses("Date", "3 Mai 2026", "timePattern");
  }

  @Test
  void anAmbiguousSpellingNeedsAPattern() {
    refuses("Date", "03/04/2026", "which number is the day");
    refuses(UTC, "03.04.2026 10:00", "timePattern");
    refuses(UTC, "2024-05-06 19:08:09 CST", "timePattern");
    refuses(UTC, "", "timePattern");
    stores(pattern("dd/MM/yyyy"), "Date", "03/04/2026", "2026-04-03");
    stores(pattern("MM/dd/yyyy"), "Date", "03/04/2026", "2026-03-04");
    stores(pattern("MM/dd/yyyy"), "Date", "2026-03-04", "2026-03-04");
    stores(pattern("yyyyMMddHH"), UTC, 2026030405L, "2026-03-04 05:00:00");
    stores(pattern("d.M.yy H:mm VV"), UTC, "4.3.26 9:00 Asia/Tokyo", "2026-03-04 00:00:00");
    refuses(pattern("dd/MM/yyyy"), "Date", "30/02/2026", "does not exist");
    refuses(pattern("yyyy/dd/MM"), "Date", "2026/01/13", "does not exist");
    refuses(pattern("yyyy-dd-MM HH:mm"), UTC, "2026-03-04", "neither the column's pattern");
    refuses(pattern("yyyyMMddHHmm"), UTC, 2026030405L, "neither the column's pattern");
    refuses(pattern("dd/MM/yyyy hh:mm"), UTC, "03/04/2026 05:00", "only part");
    refuses(pattern("dd/MM/YYYY"), "Date", "03/04/2026", "only part");
    assertThatIllegalArgumentException().isThrownBy(() -> pattern("yyyy-bb"));
  }

  @Test
  void otherNumbersNeedAUnit() {
    for (Object number : List.of(0, 19849, "20240506", 1715022489000000L, -1715022489L, 1e11)) {
      refuses(UTC, number, "epochUnit");
      refuses("Date", number, "epochUnit");
    }
    stores(MILLIS, 1715022489, "2024-05-06 19:08:09.000");
    stores(MILLIS, 1715022489.123, "2024-05-06 19:08:09.123");
    stores(NANOS, new BigDecimal("1715022489.123456789"), "2024-05-06 19:08:09.123456789");
    stores(unit(DAYS), "Date32", -1, "1969-12-31");
    stores(unit(DAYS), NEW_YORK, 19849L, "2024-05-06 00:00:00");
    stores(unit(MILLISECONDS), MILLIS, -1L, "1969-12-31 23:59:59.999");
    stores(unit(MILLISECONDS), MILLIS, 1715022489L, "1970-01-20 20:23:42.489");
    refuses(unit(SECONDS), MILLIS, Long.MAX_VALUE, "range");
    refuses(unit(DAYS), MILLIS, Long.MIN_VALUE, "range");
    refuses(unit(DAYS), "Date", 1.5, "time of day");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
  void anEpochMeansTheSameAtEveryScale(int scale) {
    String type = "DateTime64(" + scale + ", 'UTC')";
    String printed = "2023-11-14 22:13:20.123000000".substring(0, scale == 0 ? 19 : 20 + scale);
    int changes = scale < 3 ? 1 : 0;
    stores(server.rules, type, 1700000000123L, printed, changes);
    stores(unit(MICROSECONDS), type, 1700000000123000L, printed, changes);
    stores(unit(NANOSECONDS), type, "1700000000123000000", printed, changes);
  }

  @Test
  void fractionsOfASecondRoundDown() {
    changes(UTC, "2024-12-31 23:59:59.999", "2024-12-31 23:59:59");
    changes(MILLIS, "2024-05-06 07:08:09.123999", "2024-05-06 07:08:09.123");
    changes(MILLIS, "1969-12-31 23:59:59.9999", "1969-12-31 23:59:59.999");
    changes(NANOS, "2024-05-06T19:08:09.0000000000001Z", "2024-05-06 19:08:09.000000000");
    changes(NANOS, "1715022489.0000000001", "2024-05-06 19:08:09.000000000");
    changes("Time64(9)", "07:08:09.0000000011", "07:08:09.000000001");
  }

  @Test
  void aTimeWithoutAZoneKeepsItsDigits() {
    changes(NEW_YORK, LocalDateTime.of(2024, 11, 3, 1, 30), "2024-11-03 01:30:00");
    assertThat(server.print("toTimeZone(v, 'UTC')")).containsExactly("2024-11-03 05:30:00");
    stores(NEW_YORK, "2024-05-06", "2024-05-06 00:00:00");
    stores(UTC, "2024-05-06T24:00:00", "2024-05-07 00:00:00");
    stores("DateTime('Fixed/UTC+05:30:00')", "2024-05-06 07:08:09", "2024-05-06 07:08:09");
    stores("DateTime('EST')", "2024-07-06 07:08:09", "2024-07-06 07:08:09");
    refuses(NEW_YORK, LocalDateTime.of(2024, 3, 10, 2, 30), "does not exist in America/New_York");
  }

  @Test
  void aColumnWithoutAZoneHasTheServers() {
    ValueRules tokyo = ValueRules.strict(ZoneId.of("Asia/Tokyo"), "26.11");
    server.store(Columns.of("DateTime", tokyo, List.of("2024-05-06 09:00:00")));
    assertThat(server.print("toTimeZone(v, 'UTC')")).containsExactly("2024-05-06 00:00:00");
  }

  @Test
  void legacyClassesDoNotDependOnTheJvmsZone() {
    Instant noon = Instant.parse("2024-06-01T12:00:00.000000005Z");
    long midnight = Instant.parse("2024-06-01T00:00:00Z").toEpochMilli();
    stores(NANOS, Timestamp.from(noon), "2024-06-01 12:00:00.000000005");
    stores(UTC, Date.from(noon), "2024-06-01 12:00:00");
    stores("Date", new Date(midnight), "2024-06-01");
    stores("Date", java.sql.Date.valueOf("2024-06-01"), "2024-06-01");
    stores("Date", new java.sql.Date(midnight), "2024-06-01");
    stores("Time64(3)", new Time(Time.valueOf("07:08:09").getTime() + 5), "07:08:09.005");
    stores("Time", new Date(3_600_000), "01:00:00");
    refuses("Date", new java.sql.Date(midnight + 1), "not at midnight");
    refuses(UTC, Time.valueOf("07:08:09"), "LocalTime");
  }

  @Test
  void aDateLosesNoTimeOfDay() {
    refuses("Date", OffsetDateTime.parse("2024-06-01T01:00+09:00"), "time of day");
    refuses("Date", Instant.parse("2024-06-01T00:00:00.001Z"), "time of day");
    stores("Date", OffsetDateTime.parse("2024-06-01T00:00+09:00"), "2024-06-01");
    stores("Date", "2024-06-01 00:00:00", "2024-06-01");
  }

  @Test
  void aTimeIsASignedLength() {
    changes("Time64(3)", LocalTime.of(7, 8, 9, 123_999_000), "07:08:09.123");
    stores("Time", Duration.ofMinutes(-90), "-01:30:00");
    changes("Time64(1)", "-00:00:00.59", "-00:00:00.5");
    stores("Time", "999:59:59", "999:59:59");
    stores("Time", "PT30H", "30:00:00");
    stores(unit(MICROSECONDS), "Time", 108000000000L, "30:00:00");
    stores(pattern("h:mm a"), "Time", "7:08 PM", "19:08:00");
    refuses("Time", "1000:00:00", "range");
    refuses("Time", Duration.ofSeconds(Long.MIN_VALUE), "range");
    refuses("Time", "07:61:00", "not a time");
    refuses("Time", "07:08:09+02:00", "not a time");
    refuses("Time", 5, "epochUnit");
  }
}
