/** The sink for Apache Flink. Start at {@link io.cdcwriter.flink.CdcSink}. */
@NullMarked
package io.cdcwriter.flink;

import org.jspecify.annotations.NullMarked;
