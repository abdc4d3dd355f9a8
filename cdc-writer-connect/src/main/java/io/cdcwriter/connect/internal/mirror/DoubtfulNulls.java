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

  private final Set<String> replaced = new HashSet<>();
  private final Set<String> leftOut = new HashSet<>();

  void warn(Event event) {
    // The source block's own default shows whether a converter has filled defaults in.
    List<String> defaulted = event.type().nullableWithDefault();
    if (event.text("snapshot").equals("false") && replaced.addAll(defaulted)) {
      LOG.warn(
          "{}: NULL in {} may arrive as the column's default. Set replace.null.with.default=false"
              + " on the source's converters.",
          event.table(),
          defaulted);
    }
    if (event.op() == Event.Op.UPDATE
        && event.before() == null
        && event.connector().equals(Event.POSTGRES)) {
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
}
