package io.cdcwriter.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PasswordsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "--source jdbc:postgresql://127.0.0.1:x/shop?user=u&password=s3cret",
        "--source=postgres://u:s3cret@127.0.0.1:x/shop",
        "--sauce jdbc:mysql://127.0.0.1:x/shop?PASSWORD=s3cret",
        "--password s3cret",
        "--source-password=s3cret"
      })
  void anArgumentWithAPasswordIsRefusedAndNotRepeated(String arguments) {
    Run run = Run.of(("verify --database d " + arguments).split(" ", -1));

    assertThat(run.exitCode()).isEqualTo(2);
    assertThat(run.err()).contains("An argument holds a password").doesNotContain("s3cret");
  }

  /** No driver can read these, and they answer by quoting the URL. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "jdbc:postgresql://127.0.0.1:x/shop?password=s3cret",
        "jdbc:postgresql://127.0.0.1:x/shop?password=s3cret%zz",
        "jdbc:postgresql://127.0.0.1:x/shop?user=u;password=s3cret",
        "jdbc:mariadb:shop?trustStorePassword=s3cret",
        "mysql://u:s3cret@127.0.0.1:x/shop",
        "postgres://u:s3cret?x@127.0.0.1:x/shop",
        "jdbc:oracle:thin:u/s3cret@127.0.0.1"
      })
  void aPasswordInTheEnvironmentStaysOutOfErrors(String url) {
    Map<String, String> env = new HashMap<>(Run.env());
    env.put("SOURCE_URL", url);

    Run run = Run.with(env, new byte[0], "verify", "--database", "d");

    assertThat(run.exitCode()).isEqualTo(2);
    assertThat(run.err()).contains("SOURCE_").doesNotContain("s3cret");
  }
}
