package io.cdcwriter.connect.internal.position;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.connect.JsonEvent;
import io.cdcwriter.connect.internal.event.EventReader;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SequenceTest {
  private static Sequence of(String text) {
    String value =
        "{'op':'t','source':{'table':'t','sequence':'%s'}}".formatted(text.replace("'", "\\'"));
    return Sequence.of(
        new EventReader().read(new JsonEvent(null, value.replace('\'', '"'), Map.of())));
  }

  @Test
  void eachConvertersSpellingIsRead() {
    assertThat(of("['0','999999999999999999']")).isEqualTo(new Sequence(0, 999999999999999999L));
    assertThat(of("[ 12, 34 ]")).isEqualTo(new Sequence(12, 34));
    assertThat(of("['0','1']").hasCommit()).isTrue();
    assertThat(of("[null,'34']").hasCommit()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "[,]",
        "[1]",
        "[1,2",
        "1,2]",
        "[1,2,3]",
        "[1,null]",
        "['null',2]",
        "[',2]",
        "['',2]",
        "[-1,2]",
        "[1,2 3]",
        "[1,18446744073709551617]"
      })
  void anyOtherIsRefused(String text) {
    assertThatThrownBy(() -> of(text)).hasMessageContaining("source.sequence is missing");
  }
}
