package io.cdcwriter.internal.bind;

import io.cdcwriter.internal.codec.Names;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A choice that is made for some columns by name, and perhaps for all the others. */
record PerColumn<T>(Optional<T> others, Map<String, T> named) {
  static <T> PerColumn<T> none() {
    return new PerColumn<>(Optional.empty(), Map.of());
  }

  PerColumn<T> with(T choice, String... names) {
    Map<String, T> all = new LinkedHashMap<>(named);
    for (String name : names) {
      all.put(name, choice);
    }
    return new PerColumn<>(others, all);
  }

  /** With no names, the choice is for the whole table. */
  PerColumn<T> withOrForAll(T choice, String... names) {
    return names.length == 0 ? new PerColumn<>(Optional.of(choice), named) : with(choice, names);
  }

  /** A choice for {@code a} does not apply to {@code A}, if both are among the known names. */
  Optional<T> get(String name, Set<String> known) {
    return Names.match(name, named.keySet()).stream()
        .filter(chosen -> chosen.equals(name) || isNoOthers(chosen, name, known))
        .findFirst()
        .map(named::get)
        .or(() -> others);
  }

  private static boolean isNoOthers(String chosen, String name, Set<String> known) {
    List<String> closest = Names.match(chosen, known);
    return closest.isEmpty()
        || closest.contains(name)
        || (!known.contains(name) && !known.contains(chosen));
  }
}
