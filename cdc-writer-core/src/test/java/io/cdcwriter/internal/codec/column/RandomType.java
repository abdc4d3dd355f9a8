package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.dryrun.DryRun;
import io.cdcwriter.testkit.TestDatabase;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;

/** A made-up type of any kind, for tests in other packages. */
public record RandomType(String text, Supplier<Value> values) {
  /** A value in one of its spellings, and the server's one way of printing it. */
  public record Value(Object given, String printed) {}

  /** Runs a CREATE TABLE with the settings that such types need. */
  public static void create(TestDatabase db, String sql) {
    Map<String, String> settings = new HashMap<>(DryRun.SETTINGS);
    settings.putAll(new ServerTypes(db.server().version()).settingsFor(sql));
    settings.put("flatten_nested", "0");
    db.insert(sql, settings, new byte[0]);
  }

  public static RandomType of(Random random) {
    Samples.TypeSampler type = new NestedSamples(random).any(random.nextInt(3));
    return new RandomType(
        type.text(),
        () -> {
          Samples.Sample sample = type.samples().get();
          return new Value(sample.value(), sample.literal());
        });
  }
}
