package io.cdcwriter.internal.codec.column;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.text.ValueRules;
import java.util.Collections;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;

/** The base of tests that say, value by value, what the server prints or why it is refused. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("lts")
abstract class Examples {
  final Server server = new Server();

  @AfterAll
  void dropDatabase() {
    server.close();
  }

  void stores(String type, Object value, String printed) {
    stores(server.rules, type, value, printed, 0);
  }

  void changes(String type, Object value, String printed) {
    stores(server.rules, type, value, printed, 1);
  }

  void stores(ValueRules rules, String type, Object value, String printed) {
    stores(rules, type, value, printed, 0);
  }

  void stores(ValueRules rules, String type, Object value, String printed, int changes) {
    NativeBlock.Column column = Columns.of(type, rules, Collections.singletonList(value));
    if (Server.has(type)) {
      assertThat(String.join("\n", server.store(column).print("v")))
          .as("%s given %s", type, value)
          .isEqualTo(printed);
    }
    assertThat(column.data().changedValues()).as("changes to %s", value).isEqualTo(changes);
  }

  void refuses(String type, Object value, String cause) {
    refuses(server.rules, type, value, cause);
  }

  void refuses(ValueRules rules, String type, Object value, String cause) {
    NativeBlock.Column column = Columns.empty(type, rules);
    column.data().appendDefault();
    byte[] before = Columns.bytes(column);
    assertThatThrownBy(() -> column.data().append(value), "%s should refuse (%s)", type, cause)
        .isInstanceOf(BadValueException.class)
        .hasMessageContaining(cause);
    assertThat(Columns.bytes(column)).isEqualTo(before);
    assertThat(column.data().changedValues()).isZero();
  }
}
