package io.cdcwriter.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.cdcwriter.CdcWriter;
import io.cdcwriter.Change;
import io.cdcwriter.clickhouse.ClickHouseCdc;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecordBuilder;
import org.junit.jupiter.api.Test;
import org.postgresql.geometric.PGpoint;

/** The writer needs none of the libraries whose objects it reads, and reads any copy of them. */
class OptionalLibrariesTest extends WriterTestBase {
  private static final Pattern LIBRARY =
      Pattern.compile("(jackson-databind|avro|protobuf-java|postgresql)-\\d.*\\.jar");

  /** Writes each value to a row of its own. */
  public static final class Pipeline implements BiConsumer<List<String>, List<?>> {
    @Override
    public void accept(List<String> target, List<?> foreign) {
      List<Object> values = new ArrayList<>(List.of(Optional.of(new JavaObjectsTest.Money())));
      values.addAll(foreign);
      try (CdcWriter cdc =
          ClickHouseCdc.builder()
              .url(target.get(0))
              .credentials(target.get(1), target.get(2))
              .build()) {
        for (int id = 0; id < values.size(); id++) {
          cdc.table(target.get(3)).write(Change.upsert(1, Map.of("id", id, "s", values.get(id))));
        }
      }
    }
  }

  public static final class Samples implements Supplier<List<?>> {
    @Override
    public List<?> get() {
      Schema schema = SchemaBuilder.record("R").fields().optionalInt("avro").endRecord();
      return List.of(
          com.fasterxml.jackson.databind.node.JsonNodeFactory.instance.arrayNode().add(2),
          tools.jackson.databind.node.JsonNodeFactory.instance.arrayNode().add(3),
          new GenericRecordBuilder(schema).set("avro", 1).build(),
          com.google.protobuf.UInt32Value.of(-1),
          new PGpoint(1, 2));
    }
  }

  private static URLClassLoader loader(boolean withLibraries) throws IOException {
    List<URL> path = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      File file = new File(entry);
      if (!entry.isEmpty() && (withLibraries || !LIBRARY.matcher(file.getName()).matches())) {
        path.add(file.toURI().toURL());
      }
    }
    return new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  @SuppressWarnings("unchecked")
  private static <T> T create(Class<? extends T> type, ClassLoader loader, Class<? super T> as)
      throws Exception {
    return (T) as.cast(loader.loadClass(type.getName()).getConstructor().newInstance());
  }

  private List<String> target() {
    return List.of(proxy.url().toString(), db.user(), db.password(), t());
  }

  private void assertSamplesAreStored() {
    assertThat(finalRows("id, s"))
        .containsExactly(
            "0 {\"amount\":1.50}",
            "1 [2]",
            "2 [3]",
            "3 {\"avro\":1}",
            "4 4294967295",
            "5 (1.0,2.0)");
  }

  @Test
  void aWriterWithoutTheLibrariesRunsAndReadsAnotherLoadersObjects() throws Exception {
    createVersioned("s String");
    try (URLClassLoader bare = loader(false)) {
      for (Object sample : new Samples().get()) {
        assertThatExceptionOfType(ClassNotFoundException.class)
            .isThrownBy(() -> bare.loadClass(sample.getClass().getName()));
      }
      BiConsumer<List<String>, List<?>> pipeline = create(Pipeline.class, bare, BiConsumer.class);
      pipeline.accept(target(), new Samples().get());
    }
    assertSamplesAreStored();
  }

  @Test
  void anotherCopyOfALibraryIsReadToo() throws Exception {
    createVersioned("s String");
    try (URLClassLoader other = loader(true)) {
      Supplier<List<?>> samples = create(Samples.class, other, Supplier.class);
      new Pipeline().accept(target(), samples.get());
    }
    assertSamplesAreStored();
  }
}
