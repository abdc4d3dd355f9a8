/**
 * Mirrors databases through Debezium. Start at {@link io.cdcwriter.connect.DebeziumWriter} in a
 * program of your own, or at {@link io.cdcwriter.connect.ClickHouseSinkConnector} in Kafka Connect.
 */
@NullMarked
package io.cdcwriter.connect;

import org.jspecify.annotations.NullMarked;
