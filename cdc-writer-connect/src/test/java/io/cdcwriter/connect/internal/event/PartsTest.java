package io.cdcwriter.connect.internal.event;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.connect.RefusedEventException;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a reader has seen before must make no difference to what it reads or refuses. */
class PartsTest {
  private static final String SCHEMA =
      "{'type':'struct','fields':[{'field':'after','type':'struct','fields':["
          + "{'field':'a','type':'int32'},{'field':'é','type':'string'}]},"
          + "{'field':'op','type':'string'}]}";
  private static final String PAYLOAD = "{'after':{'a':1,'é':'€'},'op':'c'}";
  private static final String GOOD = wrap(PAYLOAD);

  private static String wrap(String payload) {
    return ("{'schema':" + SCHEMA + ",'payload':" + payload + "}").replace('\'', '"');
  }

  /** Returns the text with each character left out, doubled or replaced, and cut at each. */
  private static List<String> damaged(String text, String replacements) {
    List<String> texts = new ArrayList<>();
    for (int at = 0; at < text.length(); at++) {
      String head = text.substring(0, at);
      String tail = text.substring(at + 1);
      texts.addAll(List.of(head, head + tail, head + text.charAt(at) + text.substring(at)));
      replacements.chars().forEach(other -> texts.add(head + (char) other + tail));
    }
    return texts;
  }

  private static String outcome(Parts parts, Function<Parts, Object> read) {
    try {
      return String.valueOf(read.apply(parts));
    } catch (RefusedEventException e) {
      return e.getMessage();
    }
  }

  private static void assertReadAlike(Parts seasoned, Object record) {
    Function<Parts, Object> value =
        parts -> {
          Parts.Part part = parts.read(record);
          return part.fields() + " of " + part.type().fields();
        };
    assertThat(outcome(seasoned, value)).isEqualTo(outcome(new Parts(), value));
    assertThat(outcome(seasoned, parts -> parts.key(record)))
        .isEqualTo(outcome(seasoned, parts -> Parts.keyFields(record)));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void knownSchemaChangesNoOutcome(boolean asBytes) {
    Function<String, Object> record = text -> asBytes ? text.getBytes(UTF_8) : text;
    Parts seasoned = new Parts();
    seasoned.read(record.apply(GOOD));
    assertThat(seasoned.read(record.apply(GOOD)).fields()).isInstanceOf(FieldMap.class);

    List<String> texts = damaged(GOOD, "a}\u2003");
    texts.addAll(List.of(GOOD, GOOD + " \n", GOOD + GOOD, GOOD + "}}"));
    for (String payload :
        List.of(
            "null",
            "{}",
            "[{}]",
            "{'op':'c','after':{'é':'€','a':1}}",
            "{'after':{'a':1,'a':2,'é':''},'op':'c'}",
            "{'after':{'a':1,'é':'','a':2},'op':'c'}",
            "{'after':{'a':1},'op':{'x':1}}",
            "{'after':{'\\u0061':NaN,'é':'','b':2},'op':'c'}",
            PAYLOAD + "\u2003",
            PAYLOAD + ",'payload':{}",
            PAYLOAD + ",'schema':{}",
            PAYLOAD + ",'more':{}")) {
      texts.add(wrap(payload));
    }
    texts.forEach(text -> assertReadAlike(seasoned, record.apply(text)));
  }

  @Test
  void badUtf8IsRefusedAfterAKnownSchemaButItsStandInIsNot() {
    Parts parts = new Parts();
    parts.read(GOOD.getBytes(UTF_8));
    String bytes = new String(GOOD.replace("€", "@").getBytes(UTF_8), ISO_8859_1);
    for (String bad : List.of("\377", "\300\200", "\355\240\200", "\342\202", "\360\237\230")) {
      byte[] record = bytes.replace("@", bad).getBytes(ISO_8859_1);
      assertThat(outcome(parts, unused -> parts.read(record))).contains("not valid UTF-8");
    }
    assertThat(parts.read(GOOD.replace("€", "\uFFFD").getBytes(UTF_8)).fields())
        .hasToString("{after={a=1, é=\uFFFD}, op=c}");
  }

  @Test
  void timestampsAreReadAsTheJdkReadsThem() {
    List<String> texts = damaged("2024-02-29T23:59:59.123456789Z", "036Z.: ");
    texts.addAll(damaged("0000-12-31T00:00:00.5Z", "036Z.: "));
    texts.addAll(damaged("1969-01-01T20:00:00Z", "046Z.: "));
    for (String text : texts) {
      Object expected;
      try {
        expected = OffsetDateTime.parse(text).toInstant();
      } catch (DateTimeParseException e) {
        expected = text;
      }
      assertThat(Times.zoned(text)).isEqualTo(expected);
    }
  }
}
