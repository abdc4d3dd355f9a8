package io.cdcwriter.internal.transport;

import java.io.IOException;
import java.io.InputStream;
import java.time.ZoneId;

/** Reads a result in the Native format. */
@FunctionalInterface
interface ResultReader {
  void read(InputStream body, ZoneId serverZone) throws IOException;
}
