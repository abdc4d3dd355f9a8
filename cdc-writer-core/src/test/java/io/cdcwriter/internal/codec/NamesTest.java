package io.cdcwriter.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
  @ParameterizedTest
  @CsvSource({
    "customerName, customer_name, true",
    "CustomerName, CUSTOMER_NAME, true",
    "customerID, customer_id, true",
    "userIDs, user_ids, true",
    "httpURL, http_url, true",
    "XMLHttpRequest, xml_http_request, true",
    "address2, address_2, true",
    "addressLine2, address_line2, true",
    "s3Bucket, s3_bucket, true",
    "_sourceId, _source_id, true",
    "größeÄnderung, größe_änderung, true",
    "username, user_name, false",
    "USERNAME, user_name, false",
    "nowHere, no_where, false",
    "a12, a1_2, false",
    "Version, _version, false",
    "id, id_, false",
    "fooBar, foo__bar, false",
    "foo_Bar, foo__bar, false",
    "fooBar, foo_bar_baz, false"
  })
  void camelCaseMatchesSnakeCaseWordForWord(String one, String other, boolean matches) {
    assertThat(Names.match(one, List.of(other))).hasSize(matches ? 1 : 0);
    assertThat(Names.match(other, List.of(one))).hasSize(matches ? 1 : 0);
  }

  @Test
  void theClosestSpellingWins() {
    assertThat(Names.match("aB", List.of("a_b", "ab", "aB"))).containsExactly("aB");
    assertThat(Names.match("aB", List.of("a_b", "ab"))).containsExactly("ab");
    assertThat(Names.match("aB", List.of("a_b", "A_B"))).containsExactly("a_b", "A_B");
  }
}
