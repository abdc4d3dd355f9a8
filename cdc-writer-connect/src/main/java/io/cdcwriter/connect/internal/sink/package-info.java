/** The Kafka Connect task: its settings, records, offsets and failures. */
@NullMarked
package io.cdcwriter.connect.internal.sink;

import org.jspecify.annotations.NullMarked;
