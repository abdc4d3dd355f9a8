package io.cdcwriter.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** MariaDB keeps JSON as text, so the live tests do not reach this. */
class SpellingsTest {
  private static final String MYSQL =
      """
      {"t": "2026-01-02 03:04:05.000000", "s": "a \\" \\u001b", "n": [1e20, 0.0001, 1.50, 18446744073709551615]}""";

  private static final String BINLOG =
      """
      {"t":"2026-01-02 03:04:05","s":"a \\" \\u001B","n":[100000000000000000000,\
      0.000100000000000000004792173602385929598312941379845142364501953125,1.50,18446744073709551615]}""";

  @Test
  void mysqlAndItsBinlogSpellOneDocument() {
    assertThat(Spellings.normalJson(MYSQL)).isEqualTo(Spellings.normalJson(BINLOG));
  }

  @Test
  void anotherDocumentStaysAnother() {
    for (String other :
        new String[] {
          MYSQL.replace("a \\", "a\\"),
          MYSQL.replace("615", "614"),
          MYSQL.replace(".000000", ".000001")
        }) {
      assertThat(Spellings.normalJson(other)).isNotEqualTo(Spellings.normalJson(BINLOG));
    }
  }
}
