package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The server prints a definition with {@code '[HIDDEN]'} in place of a secret. */
@Tag("lts")
class SecretsTest extends WriterTestBase {
  private static final String ENCRYPTED = "encrypt('aes-128-ecb', s, '0123456789abcdef')";
  private static final String DECRYPTED = "decrypt('aes-128-ecb', c, '0123456789abcdef')";

  /** Creates {@code o}, which refuses any stand-in for the encrypted value. */
  private void createTarget(String select) {
    db.execute(
        "CREATE TABLE o (id UInt64, c String, f Float64, size UInt8 MATERIALIZED intDiv(16, length(c)),"
            + " CONSTRAINT whole CHECK length(c) = 16) ENGINE = MergeTree PARTITION BY intDiv(1, size) ORDER BY id"
            + WINDOW,
        "CREATE MATERIALIZED VIEW v TO o AS " + select.replace("$", ENCRYPTED));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id, $ AS c FROM t",
        "SELECT id, $ AS c, intDiv(1, length(c)) AS f FROM t",
        "SELECT id, $ AS c FROM t WHERE intDiv(16, length(c)) = 1",
        "SELECT id, c FROM (SELECT id, $ AS c FROM t)",
        "WITH $ AS secret SELECT id, secret AS c FROM t",
        "SELECT id, any($) AS c FROM t GROUP BY id"
      })
  void aViewWithASecretIsWritten(String select) {
    createAppendOnly("s String");
    createTarget(select);

    write(writerWithSink(), upsert(1, "id", 1, "s", "a"), upsert(2, "id", 2, "s", "b"));

    assertThat(rows("id, " + DECRYPTED, "o")).containsExactly("1 a", "2 b");
    assertThat(letters).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"$ AS c", "m AS c"})
  void theRestOfTheViewIsStillTried(String secret) {
    createAppendOnly("s String, n String, m String MATERIALIZED " + ENCRYPTED);
    createTarget("SELECT id, " + secret + ", toFloat64(n) AS f FROM t");

    write(
        writerWithSink(),
        upsert(1, "id", 1, "s", "a", "n", "1.5"),
        upsert(2, "id", 2, "s", "b", "n", "x"));

    assertThat(rows("id", "t")).containsExactly("1");
    assertThat(rows("id, f, " + DECRYPTED, "o")).containsExactly("1 1.5 a");
    assertThat(letterVersions()).containsExactly(2L);
  }

  @Test
  void aStarPassesAHiddenColumnOn() {
    createAppendOnly("s String, c String DEFAULT " + ENCRYPTED);
    createTarget("SELECT * EXCEPT s FROM t");

    write(writerWithSink(), upsert(1, "id", 1, "s", "a"));

    assertThat(rows("id, " + DECRYPTED, "o")).containsExactly("1 a");
  }

  @Test
  void aTombstoneKeepsWhatAHiddenCallReads() {
    createVersioned("s String");
    db.execute(
        "CREATE TABLE o (c String, _del UInt8) ENGINE = MergeTree ORDER BY c" + WINDOW,
        "CREATE MATERIALIZED VIEW v TO o AS SELECT " + ENCRYPTED + " AS c, _del FROM t");
    CdcWriter cdc = writer();

    write(cdc, upsert(1, "id", 1, "s", "a"));
    write(cdc, Change.delete(2, row("id", 1)));

    assertThat(rows("_del, " + DECRYPTED, "o")).containsExactly("0 a", "1 a");
  }

  @Test
  void aPatchWithoutTheEphemeralInputOfAHiddenCallIsBad() {
    createVersioned("n UInt8, s String EPHEMERAL, c String MATERIALIZED " + ENCRYPTED);
    CdcWriter cdc = writerWithSink();

    write(cdc, upsert(1, "id", 1, "n", 1, "s", "a"));
    write(cdc, Change.patch(2, row("id", 1, "n", 2)));

    assertThat(finalRows("n, " + DECRYPTED)).containsExactly("1 a");
    assertThat(letterVersions()).containsExactly(2L);
  }

  @Test
  void rowsWhoseKeyIsComputedOutOfSightAreAllKept() {
    createVersioned("s String, c String MATERIALIZED " + ENCRYPTED, "ORDER BY (id, c)");
    CdcWriter cdc = writer();

    write(cdc, upsert(1, "id", 1, "s", "a"), upsert(2, "id", 1, "s", "b"));

    assertThat(stopOn(cdc, Change.delete(3, row("id", 1, "s", "a")))).hasMessageContaining("hides");
    assertThat(finalRows(DECRYPTED)).containsExactly("a", "b");
  }
}
