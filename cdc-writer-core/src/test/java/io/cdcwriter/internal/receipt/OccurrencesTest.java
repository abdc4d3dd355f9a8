package io.cdcwriter.internal.receipt;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.Change;
import io.cdcwriter.internal.buffer.ChangeBuffer;
import io.cdcwriter.internal.buffer.ChangeRange;
import io.cdcwriter.internal.codec.value.ValueCopier;
import io.cdcwriter.internal.codec.value.ValueHashes;
import io.cdcwriter.internal.memory.ArrayPool;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OccurrencesTest {
  private final Occurrences occurrences = new Occurrences(UUID.randomUUID());

  private static Change change(long version, int n) {
    return Change.upsert(version, Map.of("n", n));
  }

  private List<Change> number(List<Change> changes, boolean saved) {
    ChangeBuffer buffer = new ChangeBuffer(new ArrayPool(0), new ValueCopier(1 << 20), 1 << 30);
    changes.forEach(buffer::add);
    ChangeRange range = new ChangeRange(buffer, 0, changes.size(), Set.of());
    range.refuseAll(change -> true, "bad");
    List<Change> numbered = occurrences.number(range, false);
    if (saved) {
      occurrences.saved(range);
    }
    return numbered;
  }

  @Test
  void onlyLettersThatWereSavedAreCounted() {
    number(List.of(change(7, 1)), true);
    number(List.of(change(7, 1)), false);

    assertThat(number(List.of(change(7, 1), change(7, 2), change(7, 1)), true))
        .extracting(change -> change.occurrence().number())
        .containsExactly(2, 1, 3);
  }

  @Test
  void aLetterWhoseEqualMayBeForgottenGetsAPositionOfItsOwn() {
    number(IntStream.rangeClosed(0, 10_000).mapToObj(n -> change(7, n)).toList(), true);
    List<Change> later = number(List.of(change(7, 1), change(7, 1), change(8, 1)), true);

    assertThat(later.get(0).position()).isNotNull().isNotEqualTo(later.get(1).position());
    assertThat(later.get(2).position()).isNull();
  }

  @Test
  void aValueHashesAsWhatItsLetterGivesBackElsewhere() throws UnknownHostException {
    LocalDate day = LocalDate.of(2026, 3, 1);
    byte[] address = {10, 0, 0, 1};

    assertThat(ValueHashes.of(ChronoUnit.DAYS)).isEqualTo(ValueHashes.of("DAYS"));
    assertThat(ValueHashes.of(java.sql.Date.valueOf(day))).isEqualTo(ValueHashes.of(day));
    assertThat(ValueHashes.of(InetAddress.getByAddress("named", address)))
        .isEqualTo(ValueHashes.of(InetAddress.getByAddress(address)));
  }
}
