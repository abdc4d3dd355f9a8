package io.cdcwriter.connect.internal.mirror;

import io.cdcwriter.connect.internal.event.Event;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Warns, once for each column of a table, where the source is set up so that a NULL and a value may
 * have changed places. No single event shows whether they did.
 */
final class DoubtfulNulls {
  private static final Logger LOG = LoggerFactory.getLogger(DoubtfulNulls.class);
  private static final String PROTOBUF_TAG = "io.confluent.connect.protobuf.Tag";

  private final Set<String> replaced = new HashSet<>();
  private final Set<String> leftOut = new HashSet<>();
  private boolean protobufChecked;

  void warn(Event event) {
    // The source block's own default shows whether a converter has filled defaults in.
    if (event.text("snapshot").equals("false")) {
      List<String> defaulted = event.type().nullableWithDefault();
      if (replaced.addAll(defaulted)) {
        LOG.warn(
            "{}: NULL in {} may arrive as the column's default. On the source's converters, set"
                + " replace.null.with.default=false for JSON, or ignore.default.for.nullables=true"
                + " for Confluent's.",
            event.table(),
            defaulted);
      }
    }
    if (!protobufChecked) {
      protobufChecked = !event.isOfWholeSnapshot(); // Only a change has the mark "false".
      checkProtobuf(event);
    }
    if (event.op() == Event.Op.UPDATE && event.before() == null && event.isPostgres()) {
      for (String array : event.type().arrays()) {
        if (event.after().get(array) == null && leftOut.add(array)) {
          LOG.warn(
              "{}: an update has NULL in the array {}. For most types of array, Debezium also sends"
                  + " that for a large value which did not change. Set REPLICA IDENTITY FULL on"
                  + " the source table.",
              event.table(),
              array);
        }
      }
    }
  }

  /** Protobuf's schemas show neither defaults nor lost NULLs, but the source block suffers too. */
  private void checkProtobuf(Event event) {
    boolean zeroed = "".equals(event.source().get("sequence")) || event.text("xmin").equals("0");
    if ((zeroed || event.text("snapshot").equals("false"))
        && event.type().fields().values().stream()
            .anyMatch(field -> field.parameters().containsKey(PROTOBUF_TAG))) {
      protobufChecked = true;
      LOG.warn(
          "{}: NULL may arrive as zero, as empty text or as the column's default. On the Protobuf"
              + " converters of the source and the sink, set ignore.default.for.nullables=true, and"
              + " optional.for.nullables=true or wrapper.for.nullables=true.",
          event.table());
    }
  }
}
