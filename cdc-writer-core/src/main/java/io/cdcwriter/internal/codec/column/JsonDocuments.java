package io.cdcwriter.internal.codec.column;

import io.cdcwriter.internal.codec.BadValueException;
import io.cdcwriter.internal.codec.Limits;
import io.cdcwriter.internal.codec.Numbers;
import io.cdcwriter.internal.codec.Utf8;
import io.cdcwriter.internal.codec.json.ArrayNumbers;
import io.cdcwriter.internal.codec.json.JsonNumbers;
import io.cdcwriter.internal.codec.json.JsonText;
import io.cdcwriter.internal.codec.type.ColumnType;
import io.cdcwriter.internal.codec.type.ServerTypes;
import io.cdcwriter.internal.codec.type.StorageType;
import io.cdcwriter.internal.codec.type.TypedValue;
import io.cdcwriter.internal.codec.value.Containers;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Brings one document into the form in which the JSON type holds it: a value for each dotted path,
 * with no null or empty members. The result is either to be sent, and spelled so that the server
 * reads each value exactly, or canonical, to be compared.
 */
final class JsonDocuments {
  private static final StorageType.Json UNTYPED =
      new StorageType.Json(Map.of(), List.of(), List.of());

  /** Where a value lies: how deep, and the hash of the paths that lead to it. */
  private record Place(int depth, int path) {
    Place below(int levels, String name) throws BadValueException {
      Limits.checkNesting(depth + levels);
      return new Place(depth + levels, name.isEmpty() ? path : 1_000_003 * path + name.hashCode());
    }

    Place element() throws BadValueException {
      return below(1, "");
    }
  }

  private final EncodeContext context;
  private final ArrayNumbers arrayNumbers;
  private final boolean sending;
  private final boolean misread;
  private long pathCharacters;

  private JsonDocuments(EncodeContext context, ArrayNumbers arrayNumbers, boolean sending) {
    this.context = context;
    this.arrayNumbers = arrayNumbers;
    this.sending = sending;
    misread = sending && new ServerTypes(context.rules.serverVersion()).misreadsJson();
  }

  /** Takes JSON text, its bytes, a map or a record. */
  static Map<String, Object> toSend(
      @Nullable Object document, StorageType.Json type, EncodeContext context, ArrayNumbers numbers)
      throws BadValueException {
    return new JsonDocuments(context, numbers, true)
        .object(parsed(document), type, new Place(0, 0));
  }

  static Map<String, Object> canonical(
      @Nullable Object text, StorageType.Json type, EncodeContext context)
      throws BadValueException {
    return new JsonDocuments(context, new ArrayNumbers(), false)
        .object(parsed(text), type, new Place(0, 0));
  }

  private static @Nullable Object parsed(@Nullable Object document) throws BadValueException {
    byte[] bytes = Utf8.bytesOf(document);
    if (bytes == null && !(document instanceof CharSequence)) {
      return document;
    }
    String text = bytes != null ? Utf8.decode(bytes) : String.valueOf(document);
    if (text == null) {
      throw JsonText.notJson();
    }
    if (JsonText.parse(text) instanceof Map<?, ?> members) {
      return members;
    }
    throw new BadValueException(
        "the JSON type holds only objects; wrap the value in one, or use a String column");
  }

  private Map<String, Object> object(@Nullable Object value, StorageType.Json type, Place place)
      throws BadValueException {
    Map<?, ?> members = Containers.fields(value);
    if (members == null) {
      throw BadValueException.wrongClass(value, "a JSON object as text, a Map or a record");
    }
    SortedMap<String, @Nullable Object> paths = new TreeMap<>();
    collect("", members, type, paths, place);
    for (Map.Entry<String, ColumnType> typed : type.typedPaths().entrySet()) {
      if (!sending && !paths.containsKey(typed.getKey())) {
        paths.put(typed.getKey(), TypedPaths.absent(typed.getValue(), context));
      }
    }
    return nest(paths, type);
  }

  private void collect(
      String prefix,
      Map<?, ?> members,
      StorageType.Json type,
      Map<String, @Nullable Object> paths,
      Place object)
      throws BadValueException {
    for (Map.Entry<?, ?> member : members.entrySet()) {
      String key = JsonWriter.text(member.getKey());
      String path = prefix + key;
      Place place = object.below(levels(path), path);
      Object value = member.getValue();
      ColumnType declared = type.typedPaths().get(path);
      Map<?, ?> nested = Containers.fields(value);
      if (declared == null && isSkipped(path, type, nested == null)) {
        continue;
      }
      boolean vanishes =
          declared == null && (value == null || (nested != null && nested.isEmpty()));
      // A key with a dot comes back as nested objects.
      if (vanishes || key.contains(".")) {
        context.changes++;
      }
      // The server prints a path that has both a value and paths below it as two members.
      if (nested != null && (declared == null || (paths.containsKey(path) && !sending))) {
        collect(path + ".", nested, type, paths, object);
      } else if (paths.containsKey(path)) {
        throw new BadValueException("the JSON has two members with one path; send only one");
      } else if (declared == null) {
        paths.put(
            path, value instanceof Number number ? lone(number, place) : untyped(value, place));
      } else {
        try {
          paths.put(path, typed(value, declared, place));
        } catch (BadValueException e) {
          throw e.within("path " + path);
        }
      }
    }
  }

  /** Each path repeats the keys above it, so a small document can have huge paths. */
  private int levels(String path) throws BadValueException {
    pathCharacters += path.length();
    if (pathCharacters > Limits.JSON_PATH_CHARACTERS) {
      throw new BadValueException(
          "the JSON's paths have more than "
              + Limits.JSON_PATH_CHARACTERS
              + " characters in all; use a String column");
    }
    int levels = 1;
    for (int dot = path.indexOf('.'); dot >= 0; dot = path.indexOf('.', dot + 1)) {
      levels++;
    }
    return levels;
  }

  /** Patterns are the server's to apply, since its dialect differs from Java's. */
  private boolean isSkipped(String path, StorageType.Json type, boolean leaf)
      throws BadValueException {
    for (String skipped : type.skipped()) {
      if (path.equals(skipped) || path.startsWith(skipped + ".")) {
        return true;
      }
    }
    if (misread && type.skipped().stream().anyMatch(path::startsWith)) {
      throw new BadValueException(
          "this server would drop a path that only begins like a SKIP path; use SKIP REGEXP");
    }
    return !sending && leaf && type.skipPatterns().stream().anyMatch(p -> p.matcher(path).find());
  }

  /** Below a path that has a value of its own, the rest of a path stays in one dotted key. */
  @SuppressWarnings("unchecked")
  private static Map<String, Object> nest(
      SortedMap<String, @Nullable Object> paths, StorageType.Json type) {
    Predicate<String> isLeaf =
        path -> paths.get(path) != null || type.typedPaths().containsKey(path);
    Map<String, Object> root = new LinkedHashMap<>();
    paths.forEach(
        (path, value) -> {
          if (value == null) {
            return;
          }
          Map<String, Object> parent = root;
          int start = 0;
          for (int dot = path.indexOf('.');
              dot >= 0 && !isLeaf.test(path.substring(0, dot));
              dot = path.indexOf('.', start)) {
            parent =
                (Map<String, Object>)
                    parent.computeIfAbsent(
                        path.substring(start, dot), unused -> new LinkedHashMap<String, Object>());
            start = dot + 1;
          }
          parent.put(path.substring(start), value);
        });
    return Collections.unmodifiableMap(root);
  }

  private @Nullable Object untyped(@Nullable Object value, Place place) throws BadValueException {
    if (value == null || value instanceof String || value instanceof Boolean) {
      return value;
    }
    if (value instanceof Number given) {
      Number number = number(given);
      if (sending && number != null) {
        arrayNumbers.add(place.path(), number);
      }
      return number;
    }
    if (value instanceof TypedValue typed) {
      return untyped(typed.value(), place.element());
    }
    if (!Containers.isList(value)) {
      Map<?, ?> members = Containers.fields(value);
      return members != null ? object(members, UNTYPED, place) : JsonWriter.text(value);
    }
    List<@Nullable Object> elements = new ArrayList<>();
    for (Object element : Containers.elements(value, "a list")) {
      elements.add(untyped(element, place.element()));
    }
    if (sending) {
      checkArrayOfArrays(elements);
    }
    return Collections.unmodifiableList(elements);
  }

  /** An older server treats a path's lone numbers as it does those of its arrays. */
  private @Nullable Number lone(Number given, Place place) throws BadValueException {
    Number number = number(given);
    if (misread && number != null) {
      arrayNumbers.add(~place.path(), number);
    }
    return number;
  }

  private @Nullable Number number(Number number) throws BadValueException {
    if (Numbers.isNonFinite(number)) {
      context.changes++;
      return null;
    }
    Number storable = JsonNumbers.storable(number);
    if (storable == null && sending) {
      throw new BadValueException(
          "the JSON type would change a number that fits neither a 64-bit integer nor a Float64;"
              + " declare a type for its path, send it as a string, or use a String column");
    }
    return storable == null ? number : sending ? storable : JsonNumbers.canonical(storable);
  }

  /** The server would find one type for these arrays, and then fail the whole insert on it. */
  private static void checkArrayOfArrays(List<?> elements) throws BadValueException {
    if (elements.stream().noneMatch(List.class::isInstance)
        || !elements.stream().allMatch(each -> each == null || each instanceof List)) {
      return;
    }
    if (elements.contains(null)) {
      throw new BadValueException(
          "the JSON type cannot hold null in an array of arrays; use a String column");
    }
    List<?> inner = elements.stream().flatMap(each -> ((List<?>) each).stream()).toList();
    if (inner.stream().anyMatch(BigInteger.class::isInstance)
        && inner.stream().anyMatch(each -> each instanceof Long integer && integer < 0)) {
      throw new BadValueException(
          "the JSON type cannot mix negative and UInt64 numbers in an array of arrays; use a String column");
    }
    checkArrayOfArrays(inner);
  }

  private @Nullable Object typed(@Nullable Object value, ColumnType type, Place place)
      throws BadValueException {
    StorageType shape = type.base();
    if (value == null && type.acceptsNull()) {
      return null;
    }
    if (shape instanceof StorageType.Dynamic) {
      return untyped(value, place);
    }
    if (shape instanceof StorageType.Json json) {
      return object(value, json, place);
    }
    if (shape instanceof StorageType.Array array && Containers.isList(value)) {
      List<@Nullable Object> elements = new ArrayList<>();
      for (Object element : Containers.elements(value, "a list")) {
        elements.add(typed(element, array.element(), place.element()));
      }
      return Collections.unmodifiableList(elements);
    }
    Map<?, ?> entries = Containers.fields(value);
    if (shape instanceof StorageType.Mapping map && entries != null) {
      Map<String, @Nullable Object> members = new LinkedHashMap<>();
      for (Map.Entry<?, ?> entry : entries.entrySet()) {
        members.put(
            JsonWriter.text(entry.getKey()), typed(entry.getValue(), map.value(), place.element()));
      }
      if (members.size() < entries.size()) {
        throw new BadValueException("the JSON has two members with one key; send only one");
      }
      return Collections.unmodifiableMap(members);
    }
    if (Numbers.isNonFinite(value)
        && type.acceptsNull()
        && !(shape instanceof StorageType.Floating)) {
      context.changes++;
      return null;
    }
    Object stored = TypedPaths.stored(value, type, context);
    return sending ? TypedPaths.spell(stored, context) : stored;
  }
}
