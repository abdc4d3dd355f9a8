package io.cdcwriter.internal.codec.column;

import static java.util.stream.Collectors.joining;

import io.cdcwriter.internal.codec.column.Samples.Sample;
import io.cdcwriter.internal.codec.column.Samples.TypeSampler;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.TypedValue;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Nests the types of {@link Samples} in one another. */
final class NestedSamples {
  private static final Sample NULL = new Sample(null, "NULL");

  private final Samples scalars;
  private final Random random;

  NestedSamples(Random random) {
    this.scalars = new Samples(random);
    this.random = random;
  }

  TypeSampler any(int depth) {
    return switch (random.nextInt(depth == 0 ? 5 : 11)) {
      case 0, 1 -> scalars.scalar();
      case 2, 3 -> nullable(scalars.scalar());
      case 4 -> dictionary();
      case 5, 6 -> array(any(depth - 1));
      case 7 -> map(key(), any(depth - 1));
      case 8 -> tuple(Stream.generate(() -> any(depth - 1)).limit(1 + random.nextInt(3)).toList());
      case 9 -> union(List.of(scalars.scalar(), array(any(depth - 1))), true);
      default ->
          union(
              List.of(scalars.scalar(), array(nullable(scalars.scalar()))), !Server.has("Dynamic"));
    };
  }

  private TypeSampler key() {
    return (TypeSampler) scalars.any(scalars.string(), scalars.integer(), scalars.date());
  }

  private TypeSampler dictionary() {
    TypeSampler inner = random.nextBoolean() ? key() : nullable(key());
    return new TypeSampler("LowCardinality(" + inner.text() + ")", inner.samples());
  }

  private TypeSampler nullable(TypeSampler inner) {
    return new TypeSampler(
        "Nullable(" + inner.text() + ")",
        () -> random.nextInt(3) == 0 ? NULL : inner.samples().get());
  }

  private TypeSampler array(TypeSampler element) {
    return new TypeSampler("Array(" + element.text() + ")", () -> join(several(element), "[", "]"));
  }

  private TypeSampler map(TypeSampler key, TypeSampler value) {
    TypeSampler pair =
        new TypeSampler(
            "",
            () -> {
              Sample k = key.samples().get();
              Sample v = value.samples().get();
              return new Sample(
                  new AbstractMap.SimpleEntry<>(k.value(), v.value()),
                  k.literal() + ":" + v.literal());
            });
    return new TypeSampler(
        "Map(" + key.text() + ", " + value.text() + ")", () -> join(several(pair), "{", "}"));
  }

  private TypeSampler tuple(List<TypeSampler> elements) {
    boolean named = random.nextBoolean();
    return new TypeSampler(
        IntStream.range(0, elements.size())
            .mapToObj(i -> (named ? "`f " + i + "` " : "") + elements.get(i).text())
            .collect(joining(", ", "Tuple(", ")")),
        () -> join(elements.stream().map(type -> type.samples().get()).toList(), "(", ")"));
  }

  private TypeSampler union(List<TypeSampler> members, boolean variant) {
    String names =
        members.stream()
            .map(TypeSampler::text)
            .sorted(Comparator.naturalOrder())
            .collect(joining(", "));
    if (variant && (names.contains("Variant") || names.contains("Dynamic"))) {
      return members.get(1);
    }
    if (variant && !Server.has("Variant(" + names + ")")) {
      return members.get(1);
    }
    return new TypeSampler(
        variant ? "Variant(" + names + ")" : "Dynamic",
        () -> {
          TypeSampler member = members.get(random.nextInt(members.size()));
          Sample sample = member.samples().get();
          return random.nextInt(4) == 0
              ? NULL
              : new Sample(
                  new TypedValue(ColumnType.parse(member.text()), sample.value()),
                  sample.literal());
        });
  }

  private List<Sample> several(TypeSampler type) {
    return Stream.generate(type.samples()).limit(random.nextInt(4)).toList();
  }

  private Sample join(List<Sample> parts, String open, String close) {
    List<Object> values = parts.stream().map(Sample::value).toList();
    return new Sample(
        scalars.any(values, new ArrayList<>(values), values.toArray()),
        parts.stream().map(Sample::literal).collect(joining(",", open, close)));
  }
}
