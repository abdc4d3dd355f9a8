package io.cdcwriter.connect.internal.evolution;

import io.cdcwriter.Version;

/**
 * What is known of an event from the stream that it came in.
 *
 * @param ordered false for a Kafka partition, since others may be ahead or behind
 * @param oneTable false if the event's table is one of several that share a mirror
 * @param replacesRows whether the event is of a snapshot that takes the place of all older rows
 */
public record EventContext(
    Version version, boolean ordered, boolean oneTable, boolean replacesRows) {}
