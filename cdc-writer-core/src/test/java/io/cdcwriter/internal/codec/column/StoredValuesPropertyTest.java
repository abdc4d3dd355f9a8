package io.cdcwriter.internal.codec.column;

import static org.assertj.core.api.Assertions.assertThat;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.column.Samples.Sample;
import io.cdcwriter.internal.codec.column.Samples.TypeSampler;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterProperty;

class StoredValuesPropertyTest {
  private final Server server = new Server();

  @AfterProperty
  void dropDatabase() {
    server.close();
  }

  @Property(tries = 120, seed = "1")
  void theServerPrintsWhatWasSent(@ForAll Random random) {
    TypeSampler type = new NestedSamples(random).any(random.nextInt(4));
    List<Sample> samples = Stream.generate(type.samples()).limit(1 + random.nextInt(80)).toList();
    NativeBlock.Column column =
        Columns.of(type.text(), server.rules, samples.stream().map(Sample::value).toList());

    server.store(column, random.nextInt(5) == 0 ? "MergeTree ORDER BY n" : "Memory");

    assertThat(server.literals())
        .as(type.text())
        .containsExactlyElementsOf(samples.stream().map(Sample::literal).toList());
    server.assertRoundTrip(column);
  }

  @Property(tries = 60, seed = "6")
  void aWidenedColumnKeepsItsValues(@ForAll Random random) {
    NestedSamples types = new NestedSamples(random);
    TypeSampler old;
    TypeSampler declared;
    ColumnType wider;
    do {
      old = types.any(0);
      declared = types.any(0);
      wider =
          ColumnType.parse(old.text()).widenedFor(ColumnType.parse(declared.text())).orElse(null);
    } while (wider == null
        || !new ServerTypes(server.rules.serverVersion()).widensExactly(wider)
        || !wider.holdsAllOf(ColumnType.parse(declared.text())));
    List<Object> values = Stream.generate(old.samples()).limit(50).map(Sample::value).toList();
    List<Object> before = server.store(Columns.of(old.text(), server.rules, values)).readBack();

    List<Object> converted = server.readBack("CAST(v AS " + wider + ")");

    assertThat(converted)
        .as("%s to %s", old.text(), wider)
        .isEqualTo(Columns.decode(Columns.of(wider.text(), server.rules, before)));
  }

  @Property(tries = 50, seed = "2")
  void theServerHoldsWhateverIsAccepted(@ForAll Random random) {
    NestedSamples types = new NestedSamples(random);
    TypeSampler type = types.any(2);
    NativeBlock.Column column = Columns.empty(type.text(), server.rules);
    List<Object> accepted = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      Object value = (i % 3 == 0 ? type : types.any(2)).samples().get().value();
      // A good start with a bad end is what leaves part of a value behind.
      if (value instanceof List<?> list && random.nextBoolean()) {
        value = Stream.concat(list.stream(), Stream.of(new Object())).toList();
      }
      try {
        column.data().append(value);
        accepted.add(value);
      } catch (BadValueException refused) {
        assertThat(refused).message().isNotBlank().doesNotContain("threw");
      }
    }

    assertThat(Columns.bytes(column))
        .as("%s, with no trace of the refused values", type.text())
        .isEqualTo(Columns.bytes(Columns.of(type.text(), server.rules, accepted)));
    server.store(column).assertRoundTrip(column);
  }
}
