package io.cdcwriter.internal.codec.column;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.Samples.Sample;
import io.cdcwriter.internal.codec.column.Samples.TypeSampler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterProperty;

class JsonPropertyTest {
  private final Server server = new Server();

  @AfterProperty
  void dropDatabase() {
    server.close();
  }

  /** The documents are spelled as the server spells them, so exact means the same text. */
  @Property(tries = 60, seed = "4")
  void aDocumentIsPrintedAsItWasSentOrRefused(@ForAll Random random) {
    if (!Server.has("JSON")) {
      return;
    }
    Samples samples = new Samples(random);
    Object type =
        samples.any(
            "JSON", "JSON(max_dynamic_paths=0)", "JSON(max_dynamic_types=1, max_dynamic_paths=2)");
    NativeBlock.Column column = Columns.empty((String) type, server.rules);
    List<String> accepted = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      String document =
          "{\"a%d\":%s,\"b%d\":%s}"
              .formatted(
                  random.nextInt(40), array(samples, 3), random.nextInt(40), array(samples, 1));
      try {
        column.data().append(document);
        accepted.add(document);
      } catch (BadValueException refused) {
        assertThat(refused).hasMessageContaining("array of");
      }
    }

    assertThat(accepted).hasSizeGreaterThan(50);
    assertThat(server.store(column).print("v")).as("%s", type).containsExactlyElementsOf(accepted);
    server.assertRoundTrip(column);
  }

  private static String array(Samples samples, int depth) {
    return Stream.generate(() -> element(samples, depth - 1))
        .limit(samples.random.nextInt(4))
        .collect(joining(",", "[", "]"));
  }

  private static String element(Samples samples, int depth) {
    int kind = samples.random.nextInt(depth == 0 ? 4 : 9);
    if (kind >= 4) {
      return kind == 4 ? "{\"b\":" + array(samples, depth) + "}" : array(samples, depth);
    }
    return (String)
        switch (kind) {
          case 0 -> samples.any("null", "true", "\"1\"", "\"2020-01-01\"", "{}");
          case 1 -> samples.any("9007199254740993", "18446744073709551615", "-9223372036854775808");
          case 2 -> samples.any("0.1", "-0", "1e21", "5e-324", "100000000000000000000");
          default -> samples.any("0", "-1", "1", "300");
        };
  }

  @Property(tries = 80, seed = "5")
  void aTypedPathHoldsWhatAColumnWould(@ForAll Random random) {
    if (!Server.has("JSON")) {
      return;
    }
    Samples samples = new Samples(random);
    // The server has no BFloat16 in JSON.
    TypeSampler type =
        Stream.generate(samples::scalar)
            .filter(each -> !each.text().equals("BFloat16"))
            .filter(each -> Server.has("JSON(p " + each.text() + ")"))
            .findFirst()
            .orElseThrow();
    NativeBlock.Column column = Columns.empty("JSON(p " + type.text() + ")", server.rules);
    List<String> literals = new ArrayList<>();
    for (Sample sample : Stream.generate(type.samples()).limit(100).toList()) {
      try {
        column.data().append(Collections.singletonMap("p", sample.value()));
        literals.add(sample.literal());
      } catch (BadValueException refused) {
        assertThat(refused).hasMessageContaining("column of its own");
      }
    }

    assertThat(server.store(column).literals("v.p"))
        .as(type.text())
        .containsExactlyElementsOf(literals);
    server.assertRoundTrip(column);
  }
}
